select full_name, diagnosis from {{ source('pharmacy', 'conditions') }}
