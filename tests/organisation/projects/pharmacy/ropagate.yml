controller: {name: Example Pharmacy Ltd, email: privacy@example.org}
security_measures: [Encryption at rest]

activities:
  dispensing:
    select: ["*"]
    purpose: Dispense prescriptions
    data_subjects: [patients]
    legal_basis: legal_obligation
    article_9_condition: health_care
    retention_days: 1825
    transfer: none
