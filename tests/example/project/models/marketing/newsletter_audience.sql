select
    {{ pseudonymise('email') }} as subscriber_key,
    country,
    order_count,
    last_ordered_at
from {{ ref('customers') }}
where marketing_consent
