# No change at all: formatting, comments, names of CTEs and table aliases, column order.

nothing is edited:
  exit: 0
  changes: []

SQL is reformatted and commented:
  edit:
    customer_profiles.sql:
      "left(full_name, 1) as initial": "LEFT(\n  FULL_NAME ,1\n) AS INITIAL /* not the 'email' */"
      "date_trunc('year', birth_date)": '(DATE_TRUNC( ''year'', "birth_date" ))'
    refill_reminders.sql: {"in ('asthma', 'diabetes')": "IN (\n'asthma', -- and\n'diabetes')", inner join: JOIN}
    newsletter_audience.sql: {where marketing_consent: "WHERE (marketing_consent) {# Keep this. #}"}
  exit: 0
  changes: []

CTEs and table aliases are renamed:
  edit:
    customers.sql: |
      with a as (select * from {{ ref('stg_customers') }}), b as (select * from {{ ref('int_customer_orders') }})
      select
          c.customer_id, c.full_name, c.email, c.phone, c.country, c.marketing_consent,
          date_diff('year', c.birth_date, {{ run_date() }}) as age,
          coalesce(h.order_count, 0) as order_count, h.last_ordered_at
      from a as c left join b as h on c.customer_id = h.customer_id
    refill_reminders.sql: |
      select c.customer_id, c.phone, p.dispensed_on + cast(p.days_supplied as integer) as runs_out_on
      from {{ ref('stg_prescriptions') }} p inner join {{ ref('customers') }} c on p.customer_id = c.customer_id
      where p.diagnosis in ('asthma', 'diabetes')
  exit: 0
  changes: []

columns are reordered:
  edit:
    customers.sql: {"accounts.email,\n    accounts.phone,": "accounts.phone,\n    accounts.email,"}
  exit: 0
  changes: []

a query is split into CTEs:
  edit:
    newsletter_audience.sql: |
      with everyone as (select * from {{ ref('customers') }}),
      willing as (select *, email as mailbox from everyone where marketing_consent),
      final as (select {{ pseudonymise('mailbox') }} as subscriber_key, country, order_count, last_ordered_at from willing)
      select * from final
  exit: 0
  changes: []

an expression is split over two steps:
  edit:
    customer_profiles.sql:
      "left(full_name, 1) as initial": initial
      "{{ ref('stg_customers') }}": "(select *, left(full_name, 1) as initial from {{ ref('stg_customers') }}) as named"
  exit: 0
  changes: []

a star is spelled out:
  edit:
    support_contacts.sql:
      "select *": select customer_id, full_name, email, phone, country, marketing_consent, age, order_count, last_ordered_at
  exit: 0
  changes: []

a model reads the same column from another parent:
  edit:
    invoices.sql:
      accounts.full_name: names.full_name
      "\nwhere": "\ninner join {{ ref('customers') }} as names on orders.customer_id = names.customer_id\nwhere"
  exit: 0
  changes: []

a model moves within its activity's folder:
  edit:
    invoices.sql: {(move to): models/finance/billing/invoices.sql}
  exit: 0
  changes: []

a model is given another alias and schema:
  edit:
    invoices.sql: {(append): "{{ config(alias='bills', schema='finance') }}"}
  exit: 0

# No change at all: macros are judged by what they compile to.

an expression moves into a macro:
  edit:
    macros/year_of.sql: "{% macro year_of(column) %}date_trunc('year', {{ column }}){% endmacro %}"
    customer_profiles.sql: {"date_trunc('year', birth_date)": "{{ year_of('birth_date') }}"}
  exit: 0
  changes: []

a string becomes a macro's argument:
  edit:
    macros/coarsen.sql: "{% macro coarsen(column, grain) %}date_trunc('{{ grain }}', {{ column }}){% endmacro %}"
    customer_profiles.sql: {"date_trunc('year', birth_date)": "{{ coarsen('birth_date', \"year\") }}"}
  exit: 0
  changes: []

a macro is reformatted:
  edit:
    pseudonymise.sql: {"sha256(lower(": "{# Lower case first. #} SHA256(\n LOWER("}
  exit: 0
  changes: []

# No change at all: logic moved into or out of an ephemeral model.

a hash and a consent filter move into an ephemeral model:
  edit:
    models/intermediate/int_audience.sql: |
      select {{ pseudonymise('email') }} as subscriber_key, email, country, order_count, last_ordered_at
      from {{ ref('customers') }} where marketing_consent
    newsletter_audience.sql: select subscriber_key, country, order_count, last_ordered_at from {{ ref('int_audience') }}
  exit: 0
  changes: []

strings move into ephemeral models:
  edit:
    models/intermediate/int_births.sql: select *, date_trunc('year', birth_date) as born from {{ ref('stg_customers') }}
    models/intermediate/int_long_term.sql: |
      select * from {{ ref('stg_prescriptions') }} where diagnosis in ('asthma', 'diabetes')
    customer_profiles.sql: {"date_trunc('year', birth_date)": born, stg_customers: int_births}
    refill_reminders.sql: {stg_prescriptions: int_long_term, "where prescriptions.diagnosis in ('asthma', 'diabetes')": ""}
  exit: 0
  changes: []

logic moves out of an ephemeral model:
  before:
    models/intermediate/int_initials.sql: select left(full_name, 1) as initial from {{ ref('stg_customers') }}
    models/analytics/initials.sql: select initial from {{ ref('int_initials') }}
  edit:
    int_initials.sql: null
    initials.sql: select left(full_name, 1) as initial from {{ ref('stg_customers') }}
  exit: 0
  changes: []

an ephemeral model gains a personal column that nothing selects:
  edit:
    int_customer_orders.sql: {"    count(*)": "    max(delivery_address) as place,\n    count(*)"}
  exit: 0
  changes: []

# No change at all: descriptions, ordinary tests, and work that touches no personal data.

descriptions and tests are added:
  edit:
    models.yml:
      "email\n        data_tests: [unique]": "email\n        description: Where we write.\n        data_tests: [unique, not_null]"
    sources.yml: {One row for each account.: The accounts.}
    exposures.yml: {every night: every week}
    tests/short_phones.sql: select phone from {{ ref('customers') }} where length(phone) < 4
  exit: 0
  changes: []

an analysis that is never built reads personal data:
  edit:
    analyses/callers.sql: select phone from {{ ref('customers') }}
  exit: 0
  changes: []

a clean column joins a table with personal data:
  edit:
    customers.sql: {"accounts.phone,": "accounts.phone,\n    accounts.created_at,"}
  exit: 0
  changes: []

a new model takes only clean columns from a table with personal data:
  edit:
    models/analytics/sign_ups.sql: |
      with accounts as (select * from {{ ref('stg_customers') }})
      select country, count(*) as email_sign_ups from accounts group by country
  exit: 0
  changes: []

a condition on clean data changes upstream of personal data:
  edit:
    int_customer_orders.sql: {"!= 'cancelled'": "= 'delivered'"}
  exit: 0
  changes: []
