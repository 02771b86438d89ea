with accounts as (
    select * from {{ ref('stg_customers') }}
),

history as (
    select * from {{ ref('int_customer_orders') }}
)

select
    accounts.customer_id,
    accounts.full_name,
    accounts.email,
    accounts.phone,
    accounts.country,
    accounts.marketing_consent,
    date_diff('year', accounts.birth_date, {{ run_date() }}) as age,
    coalesce(history.order_count, 0) as order_count,
    history.last_ordered_at
from accounts
left join history on accounts.customer_id = history.customer_id
