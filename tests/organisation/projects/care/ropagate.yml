activities:
  reminders:
    select: [contacts, inhaler_reminders, "exposure:call_centre"]
    purpose: Remind patients of refills
    data_subjects: [patients]
    legal_basis: contract
    article_9_condition: health_care
    retention_days: 365
    transfer: none
