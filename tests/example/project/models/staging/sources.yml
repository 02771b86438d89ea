sources:
  - name: shop
    description: The shop's own database, copied every hour.
    config:
      loaded_at_field: _loaded_at
      freshness:
        warn_after: {count: 24, period: hour}
        error_after: {count: 72, period: hour}
    tables:
      - name: customers
        description: One row for each account.
        columns:
          - name: id
          - name: full_name
            config: {meta: {gdpr_category: name}}
          - name: email
            config: {meta: {gdpr_category: email}}
          - name: phone
            config: {meta: {gdpr_category: phone}}
          - name: birth_date
            config: {meta: {gdpr_category: birth_date}}
          - name: street_address
            config: {meta: {gdpr_category: address}}
          - name: marketing_consent
            description: Whether the customer asked for the newsletter.
            config: {meta: {gdpr_category: consent}}

      - name: orders
        description: Orders for goods that need no prescription.
        columns:
          - name: id
          - name: delivery_address
            config: {meta: {gdpr_category: address}}

      - name: prescriptions
        description: One row for each prescription dispensed.
        columns:
          - name: id
          - name: medication
            config: {meta: {gdpr_category: health}}
          - name: diagnosis
            config: {meta: {gdpr_category: health}}

      - name: page_views
        description: The web server's log.
        columns:
          - name: id
          - name: ip_address
            config: {meta: {gdpr_category: ip_address, retention_days: 90}}
