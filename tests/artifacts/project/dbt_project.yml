name: shop
version: "1.0.0"
config-version: 2
profile: shop
on-run-start:
  - create schema if not exists raw
  - >
    create table if not exists raw.customers as
    select 1 as id, 'planted-row-value@example.com' as email, timestamp '2020-01-01' as loaded_at
  - >
    create table if not exists raw.orders as
    select 1 as id, 1 as customer_id, timestamp '2100-01-01' as loaded_at
  - create table if not exists raw.mended (id integer)
