select
    orders.order_id,
    accounts.full_name as billed_to,
    accounts.street_address as billing_address,
    orders.amount,
    orders.ordered_at as issued_at
from {{ ref('orders') }} as orders
inner join {{ ref('stg_customers') }} as accounts on orders.customer_id = accounts.customer_id
where orders.status != 'cancelled'
