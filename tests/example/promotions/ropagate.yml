upstream: {policy_from: pharmacy}

activities:
  advertising:
    select: [ad_audience, "exposure:ad_platform"]
    purpose: Find new customers
    data_subjects: [patients]
    recipients: [{name: Advertiser, outside: true}]
    legal_basis: consent
    retention_days: 90
    transfer: {country: US, mechanism: standard_contractual_clauses}
    owner: Head of Promotions
