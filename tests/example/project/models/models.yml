models:
  - name: customers
    description: One row for each customer, with a summary of their orders.
    columns:
      - name: customer_id
        data_tests: [unique, not_null]
      - name: email
        data_tests: [unique]

  - name: orders
    description: One row for each order, priced.
    columns:
      - name: order_id
        data_tests: [unique]
      - name: customer_id
        data_tests:
          - relationships:
              arguments: {to: ref('customers'), field: customer_id}

  - name: invoices
    description: What the accounts and the tax return are made from.

  - name: dispensing_log
    description: What was dispensed to whom, and for what.
    columns:
      - name: prescription_id
        data_tests: [unique]

  - name: refill_reminders
    description: Patients on long-term treatment, and when their supply runs out.

  - name: newsletter_audience
    description: Customers who asked for the newsletter.
    columns:
      - name: subscriber_key
        data_tests: [not_null]

  - name: support_contacts
    description: What the support team sees when a customer calls.

  - name: customer_profiles
    description: Customers without their contact details, for analysts.

  - name: customers_by_country
    description: The number and average age of customers in each country.

  - name: daily_sales
    description: Revenue by day and department.

  - name: site_visits
    description: One row for each page viewed.
