{{ config(materialized='view', grants={'select': ['support_team']}) }}

select * from {{ ref('customers') }}
