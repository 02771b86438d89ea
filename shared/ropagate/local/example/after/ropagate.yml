controller:
  name: Example Pharmacy Ltd
  address: 1 Example Street, Dublin, Ireland
  email: privacy@example.org
  dpo: {name: Data Protection Officer, email: dpo@example.org}

security_measures:
  - Encryption in transit and at rest
  - Access by role, reviewed every quarter

categories:
  ip_address: {max_retention_days: 90}

activities:
  shop:
    select:
      - source:shop.customers
      - source:shop.orders
      - stg_customers
      - stg_orders
      - path:models/core
    purpose: Keep customers' accounts and deliver their orders
    data_subjects: [customers]
    data_source: The customer, at sign-up and checkout
    legal_basis: contract
    retention_days: 1095
    transfer: none
    owner: Head of Operations

  accounting:
    select: ["path:models/finance"]
    purpose: Issue invoices and keep tax records
    data_subjects: [customers]
    recipients: [{name: Finance team}]
    legal_basis: legal_obligation
    retention_days: 2190
    transfer: none
    owner: Head of Finance

  dispensing:
    select:
      - source:shop.prescriptions
      - stg_prescriptions
      - path:models/dispensing
    purpose: Dispense prescriptions and remind patients of refills
    data_subjects: [patients]
    data_source: The prescriber
    legal_basis: legal_obligation
    article_9_condition: health_care
    retention_days: 1825
    transfer: none
    security_measures: [Open to registered pharmacists only]
    owner: Superintendent Pharmacist

  newsletter:
    select: ["path:models/marketing", "exposure:mailer"]
    purpose: Send the monthly newsletter
    data_subjects: [subscribers]
    recipients: [{name: Mail provider, outside: true}]
    legal_basis: consent
    retention_days: 730
    transfer: {country: US, mechanism: standard_contractual_clauses}
    owner: Head of Marketing

  proof_of_consent:
    select: ["path:snapshots"]
    purpose: Show when consent was given or withdrawn
    data_subjects: [customers]
    legal_basis: legal_obligation
    retention_days: 1095
    transfer: none
    owner: Head of Marketing

  # Nobody has settled how long support may keep its data.
  customer_support:
    select: ["path:models/support"]
    purpose: Answer customers' questions
    data_subjects: [customers]
    legal_basis: contract
    transfer: none
    owner: Head of Support

  # Legitimate interests need a balancing test, which is still to be written.
  shop_analytics:
    select: ["path:models/analytics"]
    purpose: Understand who buys what, to plan the range
    data_subjects: [customers]
    legal_basis: legitimate_interests
    retention_days: 365
    transfer: none
    owner: Head of Analytics
