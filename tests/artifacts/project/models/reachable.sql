{{ config(materialized="ephemeral") }}
select id, email from {{ ref("customers") }} where email is not null
