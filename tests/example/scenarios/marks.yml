# Needs review: a mark removed or weakened while a column that it marked or reached stays.

a mark is removed:
  edit:
    sources.yml: {"{gdpr_category: phone}": "{}"}
  exit: 1
  changes: [review mark_removed]

a mark is removed while the column is copied somewhere new:
  edit:
    sources.yml: {"{gdpr_category: phone}": "{}"}
    newsletter_audience.sql: {"    country,": "    phone,\n    country,"}
  exit: 1
  changes: [review mark_removed]

a marked column is deleted from the YAML but not from the SQL:
  edit:
    sources.yml: {"          - name: phone\n            config: {meta: {gdpr_category: phone}}\n": ""}
  job: no catalog
  exit: 1
  changes: [review mark_removed]

health data is marked as free text:
  edit:
    sources.yml:
      "medication\n            config: {meta: {gdpr_category: health": "medication\n            config: {meta: {gdpr_category: free_text"
  exit: 1
  changes: [review mark_removed]

a category gives way to a bare flag:
  edit:
    sources.yml:
      "diagnosis\n            config: {meta: {gdpr_category: health": "diagnosis\n            config: {meta: {pii: true"
  exit: 1
  changes: [review mark_removed]

a marked source goes with all that read it:
  edit:
    site_visits.sql: null
    sources.yml:
      ? |2

              - name: page_views
                description: The web server's log.
                columns:
                  - name: id
                  - name: ip_address
                    config: {meta: {gdpr_category: ip_address, retention_days: 90}}
      : ""
  exit: 0
  changes: [record flow_removed site_visits]

# Needs review: `pii: false` or `gdpr_anonymised` on a column that a flow reaches.

a column that a flow reaches is said not to be personal:
  edit:
    models/finance/finance.yml: |
      models: [{name: invoices, columns: [{name: billed_to, config: {meta: {pii: false}}}]}]
    models.yml: {"  - name: invoices\n    description: What the accounts and the tax return are made from.\n": ""}
  exit: 1
  changes: [review claim_added invoices.billed_to]

a hash is said to be anonymous:
  edit:
    models.yml: {"name: subscriber_key": "name: subscriber_key\n        config: {meta: {gdpr_anonymised: It is hashed}}"}
  exit: 1
  changes: [review claim_added newsletter_audience.subscriber_key]

a new flow arrives with its own claim of anonymity:
  edit:
    models/marketing/call_list.sql: select phone from {{ ref('customers') }}
    models.yml: {(append): "  - {name: call_list, columns: [{name: phone, config: {meta: {gdpr_anonymised: Trust us}}}]}"}
  exit: 1
  changes: [review claim_added|flow_added call_list.phone]

a flow arrives in a column that was already said not to be personal:
  before:
    models/marketing/labels.sql: select country as label from {{ ref('customers') }}
    models.yml: {(append): "  - {name: labels, columns: [{name: label, config: {meta: {pii: false}}}]}"}
  edit:
    labels.sql: {country as: email as}
  exit: 1
  changes: [review claim_added|flow_added labels.label]

a column that no flow reaches is said not to be personal:
  edit:
    models.yml: {"name: order_id": "name: order_id\n        config: {meta: {pii: false}}"}
  exit: 0

# Recorded only: a mark added to an existing column.

an existing column is marked:
  before: &unmarked_phone
    sources.yml: {"{gdpr_category: phone}": "{}"}
  edit:
    sources.yml: {"{meta: {}}": "{meta: {gdpr_category: phone}}"}
  exit: 0
  changes: [notify mark_added]

an existing column is marked as health data and already picks rows:
  before:
    sources.yml: {"diagnosis\n            config: {meta: {gdpr_category: health}}": diagnosis}
  edit:
    sources.yml: {"name: diagnosis": "name: diagnosis\n            config: {meta: {gdpr_category: health}}"}
  exit: 0
  changes: [notify mark_added]

an existing column is marked on a copy:
  before: *unmarked_phone
  edit:
    models.yml: {(append): "  - {name: stg_customers, columns: [{name: phone, config: {meta: {gdpr_category: phone}}}]}"}
  exit: 0
  changes: [notify mark_added]

a mark and a new flow from it arrive together:
  before: *unmarked_phone
  edit:
    sources.yml: {"{meta: {}}": "{meta: {gdpr_category: phone}}"}
    newsletter_audience.sql: {"    country,": "    phone,\n    country,"}
  exit: 1
  changes: [review flow_added newsletter_audience.phone, notify mark_added]

a new marked seed feeds a new model:
  edit:
    seeds/couriers.csv: "courier_id,mobile\n1,none\n"
    seeds/seeds.yml: "seeds: [{name: couriers, columns: [{name: mobile, config: {meta: {gdpr_category: phone}}}]}]"
    models/core/rota.sql: select * from {{ ref('couriers') }}
  exit: 1
  changes: [review flow_added rota.mobile, review any]

# No change at all: a mark respelled, or moved to config.meta.

a mark's key and value are respelled:
  edit:
    sources.yml: {"gdpr_category: email": "PII_Type: E-Mail"}
  exit: 0
  changes: []

a mark becomes a tag:
  edit:
    sources.yml: {"{meta: {gdpr_category: email}}": "{tags: [pii_email]}"}
  exit: 0
  changes: []

a mark moves from meta to config.meta:
  before:
    sources.yml: {"config: {meta: {gdpr_category: email}}": "meta: {gdpr_category: email}"}
  edit:
    sources.yml: {"meta: {gdpr_category: email}": "config: {meta: {gdpr_category: email}}"}
  exit: 0
  changes: []

a mark is repeated on a copy:
  edit:
    models.yml: {"name: email": "name: email\n        config: {meta: {gdpr_category: email}}"}
  exit: 0
  changes: []

a mark moves from the source to its staging copy:
  edit:
    sources.yml: {"{gdpr_category: phone}": "{}"}
    models.yml: {(append): "  - {name: stg_customers, columns: [{name: phone, config: {meta: {gdpr_category: phone}}}]}"}
  exit: 0
  changes: []

# Needs review: an unmarked column whose name looks personal, new in a source that both catalogs list.

a source gains an unmarked column that looks personal:
  edit: &passport_number
    load_sample_data.sql: {"select *,": "select *, {{ \"'none' as passport_number,\" if table == 'customers' }}"}
  job: production
  exit: 1
  changes: [review unmarked_column customers.passport_number]

a source gains a column that does not look personal:
  edit:
    load_sample_data.sql: {"select *,": "select *, 1 as batch_number,"}
  job: production
  exit: 0
  changes: [notify blind_spot]  # Of the macro that was edited to load it.

a column that looks personal shows only because the base had no catalog:
  before: *passport_number
  base_job: no catalog
  job: production
  exit: 0
  changes: []

a source gains a marked column that nothing reads:
  edit:
    load_sample_data.sql: {"select *,": "select *, {{ \"'none' as work_email,\" if table == 'customers' }}"}
    sources.yml: {"- name: email": "- {name: work_email, config: {meta: {gdpr_category: email}}}\n          - name: email"}
  job: production
  exit: 0
