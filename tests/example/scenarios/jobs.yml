# No change at all: another target.

the build is in another schema: {job: another schema, exit: 0, changes: []}
the build has another salt: {job: another salt, exit: 0, changes: []}
the build has another run date: {job: another date, exit: 0, changes: []}
the build has another database, schema, salt and run date: {job: another everything, exit: 0, changes: []}
the build is empty: {job: empty, exit: 0, changes: []}
dbt is upgraded:
  before:
    models.yml: {"arguments: {to: ref('customers'), field: customer_id}": "{to: ref('customers'), field: customer_id}"}
  base_job: production
  base_dbt: "1.9"
  job: production
  exit: 0
  changes: []

a salt is rendered into a derived column and a date into a condition on health data:
  before:
    customer_profiles.sql: {"left(full_name, 1)": "left(full_name, 1) || '{{ env_var('HASH_SALT') }}'"}
    refill_reminders.sql: {(append): "or prescriptions.dispensed_on > {{ run_date() }}"}
  job: another everything
  exit: 0
  changes: []

a new flow shows on another target:
  edit: &raw_email
    newsletter_audience.sql: {"    country,": "    email,\n    country,"}
  job: another everything
  exit: 1
  changes: &raw_email_is_reviewed [review flow_added newsletter_audience.email]

a new flow shows in an empty build: {edit: *raw_email, job: empty, exit: 1, changes: *raw_email_is_reviewed}

# No change at all: an incremental model's `this` filter appearing.

the incremental filter appears: {base_job: first run, job: production, exit: 0, changes: []}
the incremental filter disappears: {job: first run, exit: 0, changes: []}

an incremental filter on personal data appears:
  before:
    orders.sql: {"{% endif %}": "and placed.delivery_address not in (select delivery_address from {{ this }})\n{% endif %}"}
  base_job: first run
  job: production
  exit: 0
  changes: []

a full refresh does not drop the flows of an incremental branch:
  before: &flow_in_incremental_branch
    models/core/parcels.sql: |
      {{ config(materialized='incremental') }}
      select order_id, {{ 'delivery_address' if is_incremental() else "''" }} as label from {{ ref('stg_orders') }}
  job: full refresh
  exit: 0
  changes: []

an edit adds a flow to an incremental branch:
  before: *flow_in_incremental_branch
  edit:
    parcels.sql: {"select order_id,": "select {{ 'length(delivery_address) as' if is_incremental() }} order_id,"}
  exit: 1
  changes: [review flow_added parcels.order_id]

# No change at all: the catalog missing or stale. Each relation keeps its last known catalog entry.

the catalog is missing: {job: no catalog, exit: 0, changes: []}
the catalog lists only the sources: {job: catalog of sources, exit: 0, changes: []}
the base had no catalog: {base_job: no catalog, exit: 0, changes: []}

the catalog is missing under a star over a source:
  before:
    site_visits.sql: select * from {{ source('shop', 'page_views') }}
  job: no catalog
  exit: 0
  changes: []

a new flow shows without a catalog: {edit: *raw_email, job: no catalog, exit: 1, changes: *raw_email_is_reviewed}
a new flow shows with a stale catalog: {edit: *raw_email, job: stale catalog, exit: 1, changes: *raw_email_is_reviewed}

a stale catalog still lists a renamed column:
  edit:
    invoices.sql: {as billed_to: as customer_name}
  job: stale catalog
  exit: 0
  changes: [record renamed invoices]

# Slim CI. No change at all: nodes left uncompiled but unchanged.

slim CI selects nothing: {job: slim, exit: 0, changes: []}
the project is only parsed and nothing is edited: {job: parse, exit: 0, changes: []}

slim CI builds a harmless edit:
  edit: &harmless
    customers.sql: {"accounts.phone,": "accounts.phone,\n    accounts.created_at,"}
  job: slim
  exit: 0
  changes: []

slim CI builds a harmless edit and a partial catalog: {edit: *harmless, job: slim with catalog, exit: 0, changes: []}
slim CI builds a harmless edit with no rows: {edit: *harmless, job: slim and empty, exit: 0, changes: []}
slim CI builds a harmless edit and no children: {edit: *harmless, job: slim without children, exit: 0, changes: []}
slim CI builds a new flow from a deferred parent: {edit: *raw_email, job: slim, exit: 1, changes: *raw_email_is_reviewed}
slim CI builds a new flow with no rows: {edit: *raw_email, job: slim and empty, exit: 1, changes: *raw_email_is_reviewed}

slim CI leaves a star downstream uncompiled:
  edit:
    customers.sql: {"accounts.phone,": "accounts.phone,\n    accounts.street_address,"}
  job: slim without children
  exit: 1
  changes: [review flow_added customers.street_address, review flow_added support_contacts.street_address]

slim CI leaves the reader of a changed ephemeral model uncompiled:
  before:
    models/intermediate/int_places.sql: select country from {{ ref('stg_customers') }}
    models/analytics/places.sql: select * from {{ ref('int_places') }}
  edit:
    int_places.sql: {select country: "select country, street_address"}
  job: slim without children
  # The reader's old SQL holds the old text of the ephemeral model: either trace the new text, or refuse.
  exit: [1, 2]

slim CI selects nothing when a mark is removed:
  edit:
    sources.yml: {"{gdpr_category: phone}": "{}"}
  job: slim
  exit: 1
  changes: [review mark_removed]

slim CI sees a claim that is only in a column's meta:
  edit:
    models.yml: {"name: subscriber_key": "name: subscriber_key\n        config: {meta: {gdpr_anonymised: It is hashed}}"}
  job: slim
  exit: 1
  changes: [review claim_added newsletter_audience.subscriber_key]

slim CI sees a mark that is only in a column's meta:
  edit:
    sources.yml: {"- name: full_name": "- {name: country, config: {meta: {gdpr_category: address}}}\n          - name: full_name"}
  job: slim
  exit: 0
  changes: [notify mark_added]

slim CI skips a model whose description changed:
  edit:
    models.yml: {Customers who asked for the newsletter.: The subscribers.}
  job: slim
  exit: 0
  changes: []

slim CI skips a model whose tags changed:
  edit:
    dbt_project.yml: {(append): "    finance:\n      +tags: [nightly]"}
  job: slim
  exit: 0
  changes: []

slim CI sees a new exposure:
  edit:
    exposures.yml: {(append): "      - ref('dispensing_log')"}
  job: slim
  exit: 1
  changes: [review recipient_added]

slim CI sees a model deleted:
  edit:
    customer_profiles.sql: null
  job: slim
  exit: 0
  changes: [record flow_removed customer_profiles]

slim CI sees a model renamed:
  edit:
    invoices.sql: {(move to): models/finance/bills.sql}
  job: slim
  exit: 0
  changes: [record renamed bills]

slim CI sees the hashing macro stop hashing:
  edit: &weakened_macro
    pseudonymise.sql: {"sha256(": "hex("}
  job: slim
  exit: 1
  changes:
    - review form_widened newsletter_audience.subscriber_key
    - review form_widened customer_profiles.customer_key

# Unusable: a changed or new model without compiled SQL. Unchanged means the same code, config and transitive macros.

the project is only parsed after an edit: {edit: *raw_email, job: parse, exit: 2, says: dbt compile}
the tests ran last and left no compiled model: {edit: *raw_email, job: tests last, exit: 2, says: dbt compile}
a changed model is not selected: {edit: *raw_email, job: one model, exit: 2, says: newsletter_audience}
the base was only parsed: {base_job: parse, edit: *raw_email, exit: 2, says: dbt compile}
the users of a changed macro are not selected: {edit: *weakened_macro, job: one model, exit: 2, says: dbt compile}

a new model is not selected:
  edit:
    models/marketing/call_list.sql: select phone from {{ ref('customers') }}
  job: one model
  exit: 2
  says: call_list

a macro that a macro calls changes and its users are not selected:
  before:
    macros/digest.sql: "{% macro digest() %}sha256{% endmacro %}"
    pseudonymise.sql: {"sha256(": "{{ digest() }}("}
  edit:
    digest.sql: {sha256: hex}
  job: one model
  exit: 2
  says: dbt compile

a model whose config changed in the project file is not selected:
  edit:
    dbt_project.yml: {"+materialized: view": "+materialized: table"}
  job: one model
  exit: 2
  says: dbt compile
