exposures:
  - name: mailer
    type: application
    description: The mail provider, which reads the audience every night.
    owner: {name: Marketing team, email: marketing@example.org}
    depends_on:
      - ref('newsletter_audience')

  - name: pharmacist_console
    type: application
    description: What the pharmacist on duty works from.
    owner: {name: Dispensary team, email: dispensary@example.org}
    depends_on:
      - ref('dispensing_log')
      - ref('refill_reminders')

  - name: sales_dashboard
    type: dashboard
    description: Revenue and customer numbers.
    owner: {name: Analytics team, email: analytics@example.org}
    depends_on:
      - ref('daily_sales')
      - ref('customers_by_country')
