select * from {{ ref('pharmacy', 'patients') }}
