select
    cast(ordered_at as date) as sold_on,
    department,
    sum(amount) as revenue
from {{ ref('orders') }}
where status != 'cancelled'
group by 1, 2
