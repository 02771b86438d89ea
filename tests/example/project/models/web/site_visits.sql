select
    id as visit_id,
    ip_address,
    page,
    viewed_at
from {{ source('shop', 'page_views') }}
