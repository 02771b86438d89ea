# Needs review: a new exposure or grant on a relation with personal data.

a new exposure reads personal data:
  edit:
    exposures.yml: {(append): "  - {name: crm, type: application, owner: {name: Sales}, depends_on: [ref('invoices')]}"}
  exit: 1
  changes: [review recipient_added]

a new exposure reads a source:
  edit:
    exposures.yml:
      (append): "  - {name: crm, type: application, owner: {name: Sales}, depends_on: [\"source('shop', 'customers')\"]}"
  exit: 1
  changes: [review recipient_added]

an existing exposure starts to read personal data:
  edit:
    exposures.yml: {(append): "      - ref('dispensing_log')"}
  exit: 1
  changes: [review recipient_added]

a new exposure reads a table that is only shaped by health data:
  before:
    models/analytics/cohort.sql: select customer_id from {{ ref('stg_prescriptions') }} where diagnosis = 'asthma'
  edit:
    exposures.yml: {(append): "  - {name: adverts, type: application, owner: {name: Sales}, depends_on: [ref('cohort')]}"}
  exit: 1
  changes: [review recipient_added]

a table with personal data is granted:
  edit:
    invoices.sql: {(append): "{{ config(grants={'select': ['interns']}) }}"}
  exit: 1
  changes: [review recipient_added invoices]

a grant gains a grantee:
  edit:
    support_contacts.sql: {"'support_team'": "'support_team', 'call_centre'"}
  exit: 1
  changes: [review recipient_added support_contacts]

a whole folder is granted in the project file:
  edit:
    dbt_project.yml: {(append): "    dispensing:\n      +grants: {select: [interns]}"}
  exit: 1
  changes: [review recipient_added dispensing_log, review recipient_added refill_reminders]

a table without personal data gains an exposure and a grant:
  edit:
    daily_sales.sql: {(append): "{{ config(grants={'select': ['interns']}) }}"}
    exposures.yml: {(append): "  - {name: board, type: dashboard, owner: {name: Sales}, depends_on: [ref('daily_sales')]}"}
  exit: 0
  changes: []

# Recorded only: an exposure removed.

an exposure is removed:
  before:
    models/finance/exposures.yml: |
      exposures: [{name: ledger, type: application, owner: {name: Finance}, depends_on: [ref('invoices')]}]
  edit:
    models/finance/exposures.yml: null
  exit: 0
  changes: [record recipient_removed]

a grant is removed:
  edit:
    support_contacts.sql: {", grants={'select': ['support_team']}": ""}
  exit: 0
  changes: [record recipient_removed support_contacts]

# Needs review: a view with personal data becomes stored; a new snapshot or stored test failures.

a view with personal data becomes a table:
  edit:
    support_contacts.sql: {"'view'": "'table'"}
  exit: 1
  changes: [review storage_added support_contacts]

a view with personal data becomes incremental:
  edit:
    customer_profiles.sql: {"'view'": "'incremental'"}
  exit: 1
  changes: [review storage_added customer_profiles]

a folder of views becomes tables in the project file:
  edit:
    dbt_project.yml: {"+materialized: view": "+materialized: table"}
  exit: 1
  changes:
    - review storage_added stg_customers
    - review storage_added stg_orders
    - review storage_added stg_prescriptions

a view is renamed and stored together:
  edit:
    customer_profiles.sql: {(move to): models/analytics/profiles.sql, "'view'": "'table'"}
  exit: 1
  changes: [review storage_added|flow_added profiles]

a new snapshot keeps personal data:
  edit:
    snapshots/addresses.yml: |
      snapshots:
        - name: address_history
          relation: ref('stg_orders')
          config: {unique_key: order_id, strategy: check, check_cols: all}
  exit: 1
  changes: [review storage_added|flow_added address_history]

a test of e-mail addresses starts to store its failures:
  edit:
    models.yml: {"email\n        data_tests: [unique]": "email\n        data_tests: [{unique: {config: {store_failures: true}}}]"}
  job: production
  exit: 1
  changes: [review storage_added|flow_added]

a test of a clean column stores whole rows:
  edit:
    models.yml: {"[unique, not_null]": "[unique, {not_null: {config: {store_failures: true}}}]"}
  job: production
  exit: 1
  changes: [review storage_added|flow_added]

a new singular test stores its failures:
  edit:
    tests/short_phones.sql: |
      {{ config(store_failures_as='table') }}
      select phone from {{ ref('customers') }} where length(phone) < 4
  exit: 1
  changes: [review storage_added|flow_added]

a test stores failures that hold only the keys of orders:
  edit:
    models.yml: {"order_id\n        data_tests: [unique]": "order_id\n        data_tests: [{unique: {config: {store_failures: true}}}]"}
  exit: 0
  changes: [record linked_added]

a table with personal data becomes a view:
  edit:
    invoices.sql: {(append): "{{ config(materialized='view') }}"}
  exit: 0

a table with personal data becomes incremental:
  edit:
    invoices.sql:
      (append): |
        {{ config(materialized='incremental') }}
        {% if is_incremental() %} and orders.ordered_at > (select max(issued_at) from {{ this }}) {% endif %}
  exit: 1
  changes: [review storage_added invoices]

a snapshot keeps nothing personal:
  edit:
    snapshots/prices.yml: |
      snapshots:
        - {name: price_history, relation: ref('products'), config: {unique_key: product_id, strategy: check, check_cols: all}}
  exit: 0
  changes: []
