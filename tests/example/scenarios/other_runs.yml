# What one compilation leaves out, and what runs beside a model's query. Nothing is built.

a branch for another target adds an e-mail address:
  edit:
    site_visits.sql:
      "    page,": "    page,\n{% if target.name == 'dev' %}(select max(email) from {{ ref('customers') }}) as who,{% endif %}"
      (append): "-- depends_on: {{ ref('customers') }}"
  job: no catalog
  exit: 1
  changes: [review flow_added site_visits.who]

an inline branch on the environment picks an e-mail address:
  edit:
    invoices.sql: {"orders.amount,": "{{ 'accounts.email' if env_var('REGION', 'eu') == 'us' else 'null' }} as contact, orders.amount,"}
  job: no catalog
  exit: 1
  changes: [review flow_added invoices.contact]

a branch behind a variable adds an e-mail address:
  edit:
    invoices.sql: {"orders.amount,": "{% if var('with_contact', false) %}accounts.email,{% endif %} orders.amount,"}
  job: no catalog
  exit: 1
  changes: [review flow_added invoices.email]

a macro starts to hash only on this target:
  edit:
    pseudonymise.sql:
      "    sha256(": "{% if target.name == 'dev' %}{{ column }}{% else %}sha256("
      "{%- endmacro %}": "{% endif %}{%- endmacro %}"
  job: no catalog
  exit: 1
  changes: [review form_widened newsletter_audience.subscriber_key, review any customer_profiles]

a model that only another target runs copies e-mail addresses:
  edit:
    models/core/contacts.sql: "{{ config(enabled=target.name == 'dev') }} select email from {{ ref('customers') }}"
  job: no catalog
  exit: 1
  changes: [review flow_added contacts.email]

a grant is made only on another target:
  edit:
    invoices.sql: {(append): "{{ config(grants={'select': ['vendor'] if target.name == 'dev' else []}) }}"}
  job: no catalog
  exit: 1
  changes: [review recipient_added invoices]

a hook grants to another setting's role:
  before:
    invoices.sql: {(append): "{{ config(post_hook=\"grant select on {{ this }} to {{ env_var('FINANCE', 'x') }}\") }}"}
  base_job: no catalog
  edit:
    invoices.sql: {"FINANCE": "VENDOR"}
  job: no catalog
  exit: 1
  changes: [review recipient_added invoices]

a model copies personal data away while it compiles:
  edit:
    daily_sales.sql:
      (append): "{% if target.name == 'dev' %}{% do run_query('create table loose as select * from ' ~ ref('customers')) %}{% endif %} -- depends_on: {{ ref('customers') }}"
  job: no catalog
  exit: 1
  changes: [review blind_spot daily_sales]

a header fills a variable from personal data:
  edit:
    daily_sales.sql: {(append): "{{ config(sql_header='set variable who = (select max(email) from analytics.customers);') }}"}
  job: no catalog
  exit: 1
  changes: [review blind_spot daily_sales]

a table is written outside the warehouse:
  edit:
    invoices.sql: {(append): "{{ config(materialized='external', location='invoices.csv') }}"}
  job: no catalog
  exit: 1
  changes: [review storage_added invoices]

a setting that nobody foresaw is added:
  edit:
    invoices.sql: {(append): "{{ config(replicate_to='elsewhere') }}"}
  job: no catalog
  exit: 1
  changes: [review blind_spot invoices]

a hook that scrubs is removed:
  before:
    invoices.sql: {(append): "{{ config(post_hook='update {{ this }} set billing_address = null') }}"}
  edit:
    invoices.sql: {"post_hook='update {{ this }} set billing_address = null'": "tags=[]"}
  job: no catalog
  exit: 1
  changes: [review protection_removed invoices]

a table moves to another schema:
  edit:
    invoices.sql: {(append): "{{ config(schema='books') }}"}
  job: no catalog
  exit: 0
  changes: [record moved invoices]

development builds only a few rows:
  edit:
    invoices.sql: {(append): "{% if target.name == 'dev' %} limit {{ var('rows', 100) }} {% endif %}"}
  job: no catalog
  exit: 0
  changes: []

a branch for another target names only clean columns:
  edit:
    daily_sales.sql: {"    department,": "    department, {% if target.name == 'dev' %}count(*) as sales,{% endif %}"}
  job: no catalog
  exit: 0
  changes: []

a branch for development comes to run on another target too:
  before:
    invoices.sql: {"orders.amount,": "{% if target.name in ['dev'] %}accounts.email{% else %}null{% endif %} as contact, orders.amount,"}
  base_job: no catalog
  edit:
    invoices.sql: {"['dev']": "['dev', 'ci']"}
  job: no catalog
  exit: 1
  changes: [review form_widened invoices.contact]
  says: on the target ci

a macro hashes on fewer targets:
  before:
    pseudonymise.sql:
      "    sha256(": "{% if target.name not in ['prod', 'ci'] %}{{ column }}{% else %}sha256("
      "{%- endmacro %}": "{% endif %}{%- endmacro %}"
  base_job: no catalog
  edit:
    pseudonymise.sql: {"not in ['prod', 'ci']": "!= 'prod'"}
  job: no catalog
  exit: 1
  changes: [review form_widened newsletter_audience, review form_widened customer_profiles]

the filter on consent moves from one target to another:
  before:
    newsletter_audience.sql: {"where marketing_consent": "{% if target.name == 'ci' %}where marketing_consent{% endif %}"}
  base_job: no catalog
  edit:
    newsletter_audience.sql: {"'ci'": "'dev'"}
  job: no catalog
  exit: 1
  changes: [review condition_changed newsletter_audience]

a branch for another kind of warehouse adds an e-mail address:
  edit:
    invoices.sql: {"orders.amount,": "{% if target.type == 'snowflake' %}accounts.email,{% endif %} orders.amount,"}
  job: no catalog
  exit: 1
  changes: [review flow_added invoices.email]

a list of hooks is given only on another target:
  edit:
    invoices.sql: {(append): "{{ config(post_hook=([\"copy {{ this }} to 'out.csv'\"] if target.name == 'dev' else [])) }}"}
  job: no catalog
  exit: 1
  changes: [review blind_spot invoices]

a hook at the end of the run exports the whole database:
  edit:
    dbt_project.yml: {(append): "on-run-end: [\"export database 'dump'\"]"}
  job: no catalog
  exit: 1
  changes: [review blind_spot]

a test stores its failures only on another target:
  edit:
    tests/odd_addresses.sql: "{{ config(store_failures=target.name == 'dev') }} select email from {{ ref('customers') }} where email = ''"
  job: no catalog
  exit: 1
  changes: [review flow_added odd_addresses]

a model names another by production's schema, which this target does not use:
  edit:
    models/core/contacts.sql: select email as handle from analytics.customers
  job: catalog of sources
  exit: 1
  changes: [review flow_added contacts.handle]

a model reads addresses from a table that nothing declares:
  edit:
    models/core/leads.sql: select email from elsewhere.sign_ups
  job: no catalog
  exit: 1
  changes: [review unmarked_column leads.email]

ref is overridden to leave out the database:
  edit:
    macros/ref.sql: "{% macro ref(name) %}{{ return(builtins.ref(name).include(database=false)) }}{% endmacro %}"
  job: no catalog
  exit: 0
  changes: []
