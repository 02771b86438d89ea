version: 2

sources:
  - name: raw
    meta: {owner: crm}
    loaded_at_field: loaded_at
    freshness:
      error_after: {count: 1, period: day}
    tables:
      - name: customers
        columns:
          - name: id
            tests: [unique]
          - name: email
            meta: {gdpr_category: email}
      - name: orders
      - name: missing

models:
  - name: customers
    columns:
      - name: id
        tests: [unique]
  - name: contacts
    columns:
      - name: id
        tests:
          - accepted_values:
              values: [2]
              config: {severity: warn}
      - name: email
        tests:
          - accepted_values:
              values: [nobody]
              config: {store_failures: true}
  - name: orders
    columns:
      - name: customer_id
        tests:
          - relationships: {to: ref('customers'), field: id}
  - name: after_fragile
    columns:
      - name: email
        tests: [not_null]

exposures:
  - name: mailer
    type: application
    owner: {name: Growth team, email: growth@example.com}
    depends_on: [ref('after_fragile')]
