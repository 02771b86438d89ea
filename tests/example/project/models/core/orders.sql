{{ config(materialized='incremental', unique_key='order_id', on_schema_change='append_new_columns') }}

select
    placed.order_id,
    placed.customer_id,
    placed.status,
    placed.delivery_address,
    products.department,
    placed.quantity * products.unit_price as amount,
    placed.ordered_at
from {{ ref('stg_orders') }} as placed
inner join {{ ref('products') }} as products on placed.product_id = products.product_id
{% if is_incremental() %}
where placed.ordered_at > (select max(ordered_at) from {{ this }})
{% endif %}
