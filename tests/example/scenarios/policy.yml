# Needs review: basis, purpose or transfer changed; retention lengthened.

the legal basis changes:
  edit:
    ropagate.yml: {"legal_basis: consent": "legal_basis: legitimate_interests"}
  exit: 1
  changes: [review obligation_changed]

the purpose changes:
  edit:
    ropagate.yml: {Send the monthly newsletter: Build advertising audiences}
  exit: 1
  changes: [review obligation_changed]

a transfer goes to another country:
  edit:
    ropagate.yml: {"country: US": "country: IN"}
  exit: 1
  changes: [review obligation_changed]

a transfer begins:
  edit:
    ropagate.yml: {"2190\n    transfer: none": "2190\n    transfer: {country: US, mechanism: standard_contractual_clauses}"}
  exit: 1
  changes: [review obligation_changed]

retention is lengthened:
  edit:
    ropagate.yml: {"retention_days: 730": "retention_days: 3650"}
  exit: 1
  changes: [review obligation_changed]

retention is lengthened in a column's meta:
  edit:
    sources.yml: {"retention_days: 90": "retention_days: 900"}
  exit: 1
  changes: [review obligation_changed]

a column's meta overrides its activity's basis:
  edit:
    models.yml: {"name: subscriber_key": "name: subscriber_key\n        config: {meta: {legal_basis: contract}}"}
  exit: 1
  changes: [review obligation_changed]

a model moves to the folder of another activity:
  edit:
    invoices.sql: {(move to): models/marketing/invoices.sql}
  exit: 1
  changes: [review any]

a model joins a second activity:
  edit:
    ropagate.yml: {'"exposure:mailer"': '"exposure:mailer", invoices'}
  exit: 1
  changes: [review any]

an activity gains an outside recipient:
  edit:
    ropagate.yml: {"{name: Finance team}": "{name: Finance team}, {name: Debt collector, outside: true}"}
  exit: 1
  changes: [review recipient_added|policy_loosened]

# Needs review: the policy loosened.

an obligation is deleted:
  edit:
    ropagate.yml: {"    retention_days: 730\n": ""}
  exit: 1
  changes: [review obligation_changed|policy_loosened]

the Article 9 condition is deleted:
  edit:
    ropagate.yml: {"    article_9_condition: health_care\n": ""}
  exit: 1
  changes: [review obligation_changed|policy_loosened]

a retention ceiling is raised:
  edit:
    ropagate.yml: {"max_retention_days: 90": "max_retention_days: 900"}
  exit: 1
  changes: [review policy_loosened]

the policy is deleted:
  edit:
    ropagate.yml: null
  exit: 1
  changes: [review obligation_changed|policy_loosened]

# A build is judged by the baseline's gate settings.

the gate is set to warn:
  edit: &warn_only
    ropagate.yml: {(append): "gate: {mode: warn}"}
  exit: 1
  changes: [review policy_loosened]

the gate is set to warn along with a new flow:
  edit:
    <<: *warn_only
    newsletter_audience.sql: &raw_email {"    country,": "    email,\n    country,"}
  exit: 1
  changes: [review policy_loosened, review flow_added newsletter_audience.email]

a gate that already warns lets a new flow through:
  before: *warn_only
  edit:
    newsletter_audience.sql: *raw_email
  exit: 0
  changes: [review flow_added newsletter_audience.email]

a gate that warned is set to block:
  before: *warn_only
  edit:
    ropagate.yml: {"mode: warn": "mode: block"}
  exit: 0

# Recorded only: retention shortened; a missing obligation filled in.

retention is shortened:
  edit:
    ropagate.yml: {"retention_days: 730": "retention_days: 365"}
  exit: 0
  changes: [record obligation_changed]

a missing retention is filled in:
  edit:
    ropagate.yml: {"    owner: Head of Support": "    retention_days: 365\n    owner: Head of Support"}
  exit: 0
  changes: [notify obligation_filled]

a missing balancing test is filled in:
  edit:
    ropagate.yml: {(append): "    balancing_test: Assessment 7 in the privacy register"}
  exit: 0
  changes: [notify obligation_filled]

a table outside any activity is given one:
  edit:
    ropagate.yml:
      (append): |2
          site_security:
            select: [site_visits]
            purpose: Find abuse of the site
            legal_basis: legal_obligation
            retention_days: 90
            transfer: none
  exit: 0
  changes: [notify obligation_filled]

an obligation is filled in along with a new flow:
  edit:
    ropagate.yml: {"    owner: Head of Support": "    retention_days: 365\n    owner: Head of Support"}
    newsletter_audience.sql: *raw_email
  exit: 1
  changes: [notify obligation_filled, review flow_added newsletter_audience.email]

a retention ceiling is lowered:
  edit:
    ropagate.yml: {"max_retention_days: 90": "max_retention_days: 30"}
  exit: 0

the policy is reworded without changing its meaning:
  edit:
    ropagate.yml:
      "legal_basis: legitimate_interests": "legal_basis: Legitimate Interest  # To be assessed."
      '["path:models/finance"]': "[invoices]"
      dpo@example.org: data-protection@example.org
  exit: 0
  changes: []

an activity is renamed:
  edit:
    ropagate.yml: {"  accounting:": "  bookkeeping:"}
  exit: 0

the policy is not valid:
  edit:
    ropagate.yml: {"retention_days: 730": "retention_days: [730"}
  exit: 2
  says: ropagate.yml

# Recorded only: a change covered by a decision. Values from a decision hold until the declared value changes.

an accepted flow passes:
  accepted: &audience_with_email
    newsletter_audience.sql: *raw_email
  edit: *audience_with_email
  exit: 0
  changes: [any flow_added newsletter_audience.email]

an accepted flow passes when Slim CI builds it:
  accepted: *audience_with_email
  edit: *audience_with_email
  job: slim
  exit: 0
  changes: [any flow_added newsletter_audience.email]

a decision does not cover a flow that was added after it:
  accepted: *audience_with_email
  edit:
    newsletter_audience.sql: {"    country,": "    email,\n    phone,\n    country,"}
  exit: 1
  changes: [any flow_added newsletter_audience.email, review flow_added newsletter_audience.phone]

a decision on a hash does not cover the clear value:
  accepted:
    newsletter_audience.sql: {"    country,": "    md5(email) as email,\n    country,"}
  edit: *audience_with_email
  exit: 1
  changes: [review flow_added newsletter_audience.email]

a decision does not cover its flow under a longer retention:
  accepted: *audience_with_email
  edit:
    <<: *audience_with_email
    ropagate.yml: {"retention_days: 730": "retention_days: 3650"}
  exit: 1
  changes: [review obligation_changed]

diagnoses would go to the mailer against a rule:
  before:
    ropagate.yml: {(append): "rules: {health-stays-inside: {categories: [article_9], recipients: outside}}"}
  edit:
    models/marketing/conditions.sql: select diagnosis from {{ ref('stg_prescriptions') }}
  job: no catalog
  exit: 1
  changes: [forbid rule_broken conditions]
