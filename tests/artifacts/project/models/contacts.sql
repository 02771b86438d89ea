{{ config(materialized="table", alias="contact_list", post_hook="select 1") }}
with chosen as (select * from {{ ref("reachable") }})
select id, email from chosen
