activities:
  advertising:
    select: [ad_audience, lookalikes, "exposure:ad_platform"]
    purpose: Find new customers
    data_subjects: [patients]
    recipients: [{name: Advertiser, outside: true}]
    legal_basis: consent
    article_9_condition: explicit_consent
    retention_days: 90
    transfer: {country: US, mechanism: standard_contractual_clauses}
