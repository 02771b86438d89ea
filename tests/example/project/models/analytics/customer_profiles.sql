{{ config(materialized='view') }}

select
    {{ pseudonymise('email') }} as customer_key,
    left(full_name, 1) as initial,
    date_trunc('year', birth_date) as birth_year,
    country
from {{ ref('stg_customers') }}
