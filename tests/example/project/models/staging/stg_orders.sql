select
    id as order_id,
    customer_id,
    product_id,
    quantity,
    status,
    delivery_address,
    ordered_at
from {{ source('shop', 'orders') }}
