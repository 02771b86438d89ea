# Needs review: a new or changed blind spot that reads personal data.

a new model cannot be parsed:
  edit: &unparsable
    models/analytics/scores.sql: score each (((row of {{ ref('customers') }} by 1
  job: stale catalog
  exit: 1
  changes: [review blind_spot scores]

an existing model stops being parsable:
  edit:
    invoices.sql: {(append): score each (((row}
  job: stale catalog
  exit: 1
  changes: [review blind_spot invoices]

a model that cannot be parsed changes:
  before: *unparsable
  base_job: no catalog
  edit:
    scores.sql: {by 1: by email}
  job: no catalog
  exit: 1
  changes: [review blind_spot scores]

a model that cannot be parsed stays as it is on another target:
  before: *unparsable
  base_job: no catalog
  job: catalog of sources
  exit: 0
  changes: []

a model that cannot be parsed reads nothing personal:
  edit:
    models/analytics/scores.sql: score each (((row of {{ ref('products') }} by 1
  job: stale catalog
  exit: 0

a new Python model reads personal data:
  edit: &python_model
    models/analytics/churn.py: |
      def model(dbt, session):
          return dbt.ref("customers").select("country, order_count")
  exit: 1
  changes: [review blind_spot churn]

a Python model changes:
  before: *python_model
  edit:
    churn.py: {order_count: email as order_count}
  exit: 1
  changes: [review blind_spot churn]

a Python model stays as it is on another target:
  before: *python_model
  job: another everything
  exit: 0
  changes: []

a Python model's input gains a category:
  before: *python_model
  edit:
    customers.sql: {"accounts.phone,": "accounts.phone,\n    accounts.street_address,"}
  exit: 1
  changes: [review flow_added customers.street_address, review flow_added support_contacts, review any churn]

a Python model is deleted:
  before: *python_model
  edit:
    churn.py: null
  exit: 0

a new Python model reads nothing personal:
  edit:
    models/analytics/forecast.py: |
      def model(dbt, session):
          return dbt.ref("products")
  exit: 0

a new hook copies personal data away:
  edit: &copying_hook
    invoices.sql: {(append): "{{ config(post_hook='create or replace table main.backup as select * from {{ this }}') }}"}
  exit: 1
  changes: [review blind_spot invoices]

a hook that moves data changes:
  before: *copying_hook
  edit:
    invoices.sql: {main.backup: main.shared_with_everyone}
  exit: 1
  changes: [review blind_spot invoices]

a hook that moves data stays as it is on another target:
  before: *copying_hook
  job: another schema
  exit: 0
  changes: []

a hook exports personal data through a macro:
  edit:
    macros/export.sql: "{% macro export(relation) %}copy {{ relation }} to 'export.csv'{% endmacro %}"
    invoices.sql: {(append): "{{ config(post_hook='{{ export(this) }}') }}"}
  exit: 1
  changes: [review blind_spot invoices]

a hook on a clean model reads personal data from another:
  edit:
    daily_sales.sql:
      (append): |
        {{ config(post_hook="create or replace table main.backup as select email from {{ ref('customers') }}") }}
  exit: 1
  changes: [review blind_spot daily_sales]

a hook at the end of the run copies personal data away:
  edit:
    dbt_project.yml: {(append): "on-run-end: create or replace table main.backup as select email from shop.customers"}
  job: production
  exit: 1
  changes: [review blind_spot]

a hook moves no data:
  edit:
    invoices.sql: {(append): "{{ config(post_hook='analyze {{ this }}') }}"}
  exit: 0
  changes: []

# A flow that stops being assumed is judged as new, unless only the catalog changed.

a Python model is rewritten in SQL that copies an e-mail address:
  before: *python_model
  edit:
    churn.py: null
    models/analytics/churn.sql: select country, email as order_count from {{ ref('customers') }}
  exit: 1
  changes: [review flow_added churn.order_count]

a Python model is rewritten in SQL that copies nothing personal:
  before: *python_model
  edit:
    churn.py: null
    models/analytics/churn.sql: select country, order_count from {{ ref('customers') }}
  exit: 0

a catalog arrives and explains a union by position:
  before: &union_by_position
    models/web/all_visits.sql: |
      select 0 as a, '' as b, '' as c, null as d, null as e
      union all select * from {{ source('shop', 'page_views') }}
  base_job: no catalog
  job: production
  exit: 0
  changes: []

the catalog that explained a union by position is missing:
  before: *union_by_position
  job: no catalog
  exit: 0
  changes: []
