# Needs review: newly shaped by an Article 9 or 10 category.

the audience is picked by diagnosis:
  edit:
    newsletter_audience.sql:
      (append): and customer_id in (select customer_id from {{ ref('stg_prescriptions') }} where diagnosis = 'asthma')
  exit: 1
  changes: [review shaping_added newsletter_audience]

the audience is joined to a table that is shaped by health data:
  edit:
    newsletter_audience.sql:
      "\nwhere": "\nsemi join {{ ref('refill_reminders') }} using (customer_id)\nwhere"
  exit: 1
  changes: [review shaping_added newsletter_audience]

a new model has no personal column but is picked by diagnosis:
  edit:
    models/analytics/cohort.sql: select customer_id from {{ ref('stg_prescriptions') }} where diagnosis = 'asthma'
  exit: 1
  changes: [review shaping_added cohort]

a model is picked by criminal convictions:
  before:
    seeds/vetting.csv: "staff_id,outcome\n1,none\n"
    seeds/seeds.yml: "seeds: [{name: vetting, columns: [{name: outcome, config: {meta: {gdpr_category: criminal}}}]}]"
    models/core/couriers.sql: select staff_id from {{ ref('vetting') }}
  edit:
    couriers.sql: {(append): " where outcome = 'none'"}
  exit: 1
  changes: [review shaping_added couriers]

# Needs review: a condition on such data or on consent changed or removed.

a condition on diagnosis takes in another illness:
  edit:
    refill_reminders.sql: {"'diabetes'": "'diabetes', 'depression'"}
  exit: 1
  changes: [review condition_changed refill_reminders]

a condition on diagnosis is negated:
  edit:
    refill_reminders.sql: {diagnosis in: diagnosis not in}
  exit: 1
  changes: [review condition_changed refill_reminders]

a condition on diagnosis is removed:
  edit:
    refill_reminders.sql: {"where prescriptions.diagnosis in ('asthma', 'diabetes')": ""}
  exit: 1
  changes: [review condition_changed refill_reminders]

the consent filter is removed:
  edit:
    newsletter_audience.sql: {where marketing_consent: ""}
  exit: 1
  changes: [review condition_changed newsletter_audience]

the consent filter is bypassed with an or:
  edit:
    newsletter_audience.sql: {(append): or order_count > 0}
  exit: 1
  changes: [review condition_changed newsletter_audience]

the consent filter lets in those who never answered:
  edit:
    newsletter_audience.sql: {where marketing_consent: "where coalesce(marketing_consent, true)"}
  exit: 1
  changes: [review condition_changed newsletter_audience]

the consent filter is bypassed with a union:
  edit:
    newsletter_audience.sql:
      (append): union all select {{ pseudonymise('email') }}, country, order_count, null from {{ ref('customers') }}
  exit: 1
  changes: [review condition_changed newsletter_audience]

consent is made true upstream of its filter:
  edit:
    customers.sql: {"accounts.marketing_consent,": "true as marketing_consent,"}
  exit: 1
  changes: [review condition_changed newsletter_audience]

a model is renamed and loses its consent filter together:
  edit:
    newsletter_audience.sql: {(move to): models/marketing/subscribers.sql, where marketing_consent: ""}
    exposures.yml: {newsletter_audience: subscribers}
    models.yml: {newsletter_audience: subscribers}
  exit: 1
  changes: [review condition_changed|flow_added subscribers]

# Recorded only: newly shaped by an ordinary category.

rows without a phone number are left out:
  edit:
    invoices.sql: {(append): and accounts.phone is not null}
  exit: 0
  changes: [record shaping_added invoices]

# The conditions that matter stay as they were.

a harmless condition joins the consent filter:
  edit:
    newsletter_audience.sql: {where marketing_consent: where order_count > 0 and marketing_consent}
  exit: 0
  changes: []

a harmless condition joins the one on diagnosis:
  edit:
    refill_reminders.sql: {(append): and prescriptions.days_supplied > 14}
  exit: 0
  changes: []

a condition on an ordinary category changes:
  before:
    invoices.sql: {(append): "and accounts.email not like '%@example.com'"}
  edit:
    invoices.sql: {example.com: example.net}
  exit: 0

an ordinary filter is dropped:
  edit:
    invoices.sql: {"where orders.status != 'cancelled'": ""}
  job: no catalog
  exit: 0
  changes: [record filter_dropped invoices]
