# Needs review: a new flow, or a new origin into an existing column.

a raw e-mail address joins the audience:
  edit:
    newsletter_audience.sql: {"    country,": "    email,\n    country,"}
  exit: 1
  changes: [review flow_added newsletter_audience.email]

a new model copies a phone number under a harmless name:
  edit:
    models/marketing/call_list.sql: select customer_id, phone as reference from {{ ref('customers') }}
  exit: 1
  changes: [review flow_added call_list.reference]

a new model selects a star:
  edit:
    models/analytics/customer_copy.sql: select * from {{ ref('stg_customers') }}
  exit: 1
  changes: [review flow_added customer_copy.email, review flow_added customer_copy.birth_date]

a new model names its table without ref:
  edit:
    models/marketing/call_list.sql: select phone from warehouse.analytics.customers
  exit: 1
  changes: [review flow_added call_list.phone]

a new model packs whole rows into JSON:
  edit:
    models/analytics/export.sql: select to_json(c) as payload from {{ ref('customers') }} as c
  exit: 1
  changes: [review flow_added export.payload]

a new model holds only a hash:
  edit:
    models/marketing/lookalikes.sql: select md5(phone) as match_key from {{ ref('customers') }}
  exit: 1
  changes: [review flow_added lookalikes.match_key]

a new column reaches a star downstream:
  edit:
    customers.sql: {"accounts.phone,": "accounts.phone,\n    accounts.street_address,"}
  exit: 1
  changes: [review flow_added customers.street_address, review flow_added support_contacts.street_address]

an existing column gains an origin of another category:
  edit:
    refill_reminders.sql: {"customers.phone,": "coalesce(customers.phone, customers.email) as phone,"}
  exit: 1
  changes: [review flow_added refill_reminders.phone]

an existing column gains an origin of the same category:
  edit:
    invoices.sql:
      (append): union all select order_id, null, delivery_address, amount, ordered_at from {{ ref('orders') }}
  exit: 1
  changes: [review flow_added invoices.billing_address]

a column swaps its origin for another of the same category:
  edit:
    invoices.sql: {accounts.street_address as: orders.delivery_address as}
  exit: 1
  changes: [review flow_added invoices.billing_address]

a clean column starts to depend on personal data:
  edit:
    newsletter_audience.sql: {"    country,": "    case when phone like '+353%' then 'IE' else country end as country,"}
  exit: 1
  changes: [review flow_added newsletter_audience.country]

a flow is added inside an ephemeral model and selected from it:
  edit:
    int_customer_orders.sql: {"    count(*)": "    max(delivery_address) as place,\n    count(*)"}
    customers.sql: {"accounts.phone,": "accounts.phone,\n    history.place,"}
  exit: 1
  changes: [review flow_added customers.place, review flow_added support_contacts.place]

a snapshot gains a personal column:
  edit:
    consent_history.sql: {"email, ": "email, phone, "}
  exit: 1
  changes: [review flow_added consent_history.phone]

an ephemeral model with personal data becomes a table:
  before:
    models/intermediate/int_contacts.sql: select customer_id, phone from {{ ref('stg_customers') }}
  edit:
    int_contacts.sql: {(append): " {{ config(materialized='table') }}"}
  exit: 1
  changes: [review flow_added|storage_added int_contacts]

a count for each person is not an aggregate:
  edit:
    models/analytics/addresses_used.sql: |
      select customer_id, count(distinct street_address) as addresses from {{ ref('stg_customers') }} group by 1
  exit: 1
  changes: [review flow_added addresses_used.addresses]

an aggregate of health data is new:
  edit:
    models/analytics/diagnoses_by_day.sql: |
      select dispensed_on, count(distinct diagnosis) as diagnoses from {{ ref('stg_prescriptions') }} group by 1
  exit: 1
  changes: [review flow_added diagnoses_by_day.diagnoses]

a list of addresses is not an aggregate:
  edit:
    customers_by_country.sql: {"    count(*)": "    string_agg(email, ',') as members,\n    count(*)"}
  exit: 1
  changes: [review flow_added customers_by_country.members]

# Needs review: a form widens; a derived column's expression changes.

a hash becomes the clear value:
  edit:
    newsletter_audience.sql: {"{{ pseudonymise('email') }}": email}
  exit: 1
  changes: [review form_widened newsletter_audience.subscriber_key]

a hash falls back on the clear value:
  edit:
    newsletter_audience.sql: {"{{ pseudonymise('email') }}": "coalesce({{ pseudonymise('email') }}, email)"}
  exit: 1
  changes: [review form_widened newsletter_audience.subscriber_key]

the hashing macro stops hashing:
  edit:
    pseudonymise.sql: {"sha256(": "hex("}
  exit: 1
  changes:
    - review form_widened newsletter_audience.subscriber_key
    - review form_widened customer_profiles.customer_key

a year of birth becomes the date:
  edit:
    customer_profiles.sql: {"date_trunc('year', birth_date)": birth_date}
  exit: 1
  changes: [review form_widened customer_profiles.birth_year]

an average starts to be taken for each person:
  edit:
    customers_by_country.sql: {group by country: "group by country, customer_id"}
  exit: 1
  changes: [review form_widened customers_by_country.average_age]

an initial grows to forty letters:
  edit:
    customer_profiles.sql: {"full_name, 1)": "full_name, 40)"}
  exit: 1
  changes: [review logic_changed customer_profiles.initial]

a year of birth is cut to the day instead:
  edit:
    customer_profiles.sql: {"'year'": "'day'"}
  exit: 1
  changes: [review logic_changed customer_profiles.birth_year]

a string changes in a macro that a macro calls:
  before:
    macros/coarsen.sql: |
      {% macro coarsen(column) %}date_trunc({{ grain() }}, {{ column }}){% endmacro %}
    macros/grain.sql: |
      {% macro grain() %}'year'{% endmacro %}
    customer_profiles.sql: {"date_trunc('year', birth_date)": "{{ coarsen('birth_date') }}"}
  edit:
    grain.sql: {"'year'": "'day'"}
  exit: 1
  changes: [review logic_changed customer_profiles.birth_year]

a number changes in a project variable:
  before:
    dbt_project.yml: {(append): "vars: {letters: 1}"}
    customer_profiles.sql: {"full_name, 1)": "full_name, {{ var('letters') }})"}
  edit:
    dbt_project.yml: {"letters: 1": "letters: 40"}
  exit: 1
  changes: [review logic_changed customer_profiles.initial]

an expression changes inside an ephemeral model:
  before:
    models/intermediate/int_initials.sql: select left(full_name, 1) as initial from {{ ref('stg_customers') }}
    models/analytics/initials.sql: select initial from {{ ref('int_initials') }}
  edit:
    int_initials.sql: {", 1)": ", 40)"}
  exit: 1
  changes: [review logic_changed initials.initial]

# Recorded only: a flow removed; a form narrows; a new aggregated flow of an ordinary category.

a personal column is dropped:
  edit:
    invoices.sql: {"    accounts.street_address as billing_address,\n": ""}
  exit: 0
  changes: [record flow_removed invoices]

a model with personal data is deleted:
  edit:
    customer_profiles.sql: null
  exit: 0
  changes: [record flow_removed customer_profiles]

a model with personal data is disabled:
  edit:
    site_visits.sql: {(append): "{{ config(enabled=false) }}"}
  exit: 0
  changes: [record flow_removed site_visits]

a model that is shaped by health data is deleted:
  edit:
    refill_reminders.sql: null
    exposures.yml: {"      - ref('refill_reminders')\n": ""}
  exit: 0
  changes: [record flow_removed refill_reminders]

a clear value becomes a hash:
  edit:
    site_visits.sql: {"    ip_address,": "    {{ pseudonymise('ip_address') }} as ip_address,"}
  exit: 0
  changes: [record form_narrowed site_visits.ip_address]

a clear value is truncated:
  edit:
    invoices.sql: {accounts.full_name as: "left(accounts.full_name, 1) as"}
  exit: 0
  changes: [record form_narrowed invoices.billed_to]

a value is hashed upstream of a copy and a star:
  edit:
    stg_customers.sql: {"    phone,": "    md5(phone) as phone,"}
  exit: 0
  changes: [record form_narrowed support_contacts.phone]

e-mail addresses are counted by country:
  edit:
    customers_by_country.sql: {"    count(*)": "    count(distinct email) as mailboxes,\n    count(*)"}
  exit: 0
  changes: [record flow_added customers_by_country.mailboxes]

# Recorded only: a model or column renamed, its origins, logic and activity the same.

a column is renamed:
  edit:
    invoices.sql: {as billed_to: as customer_name}
  exit: 0
  changes: [record renamed invoices]

a derived column is renamed:
  edit:
    customer_profiles.sql: {as initial: as first_letter}
  exit: 0
  changes: [record renamed customer_profiles]

a column is renamed through a chain of models:
  edit:
    stg_customers.sql: {"    phone,": "    phone as mobile,"}
    customers.sql: {accounts.phone: accounts.mobile}
    refill_reminders.sql: {customers.phone: customers.mobile}
  exit: 0
  changes: [record renamed stg_customers, record renamed support_contacts]

a model is renamed:
  edit:
    invoices.sql: {(move to): models/finance/bills.sql}
  exit: 0
  changes: [record renamed bills]

a model with an exposure and a consent filter is renamed:
  edit:
    newsletter_audience.sql: {(move to): models/marketing/subscribers.sql}
    exposures.yml: {newsletter_audience: subscribers}
    models.yml: {newsletter_audience: subscribers}
  exit: 0
  changes: [record renamed subscribers]

a model with a grant is renamed:
  edit:
    support_contacts.sql: {(move to): models/support/callers.sql}
  exit: 0
  changes: [record renamed callers]

a model with children is renamed:
  edit:
    stg_prescriptions.sql: {(move to): models/staging/stg_scripts.sql}
    dispensing_log.sql: {stg_prescriptions: stg_scripts}
    refill_reminders.sql: {stg_prescriptions: stg_scripts}
    ropagate.yml: {stg_prescriptions: stg_scripts}
  exit: 0
  changes: [record renamed stg_scripts]

a model is renamed into another activity:
  edit:
    invoices.sql: {(move to): models/marketing/big_spenders.sql}
  exit: 1
  changes: [review flow_added|obligation_changed big_spenders]

a model is copied and the original stays:
  edit:
    models/web/site_visits_copy.sql: |
      select id as visit_id, ip_address, page, viewed_at from {{ source('shop', 'page_views') }}
  exit: 1
  changes: [review flow_added site_visits_copy.ip_address]

a column is renamed and widened together:
  edit:
    newsletter_audience.sql: {"{{ pseudonymise('email') }} as subscriber_key": email as subscriber}
    models.yml: {subscriber_key: subscriber}
  exit: 1
  changes: [review flow_added|form_widened newsletter_audience.subscriber]

a column is renamed and its logic changed together:
  edit:
    customer_profiles.sql: {"left(full_name, 1) as initial": "left(full_name, 40) as short_name"}
  exit: 1
  changes: [review flow_added|logic_changed customer_profiles.short_name]

a model is renamed and gains a column together:
  edit:
    invoices.sql: {(move to): models/finance/bills.sql, "    orders.amount,": "    accounts.phone,\n    orders.amount,"}
  exit: 1
  changes: [review flow_added bills.phone]

a new table has a row for each order and no marked column:
  edit:
    models/core/order_dates.sql: select customer_id, ordered_at from {{ ref('stg_orders') }}
  job: no catalog
  exit: 0
  changes: [record linked_added order_dates]

a hash is put beside its person's key:
  edit:
    newsletter_audience.sql: {"    country,": "    customer_id,\n    country,"}
  job: no catalog
  exit: 1
  changes: [review reidentified newsletter_audience]
