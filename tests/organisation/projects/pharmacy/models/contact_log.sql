{{ config(materialized='incremental') }}
select id as patient_id, email from {{ source('raw', 'patients') }}
