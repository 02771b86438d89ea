select email from {{ source('pharmacy', 'contact_log') }}
