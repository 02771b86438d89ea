select
    id as customer_id,
    full_name,
    email,
    phone,
    birth_date,
    street_address,
    country,
    marketing_consent,
    created_at,
    updated_at
from {{ source('shop', 'customers') }}
