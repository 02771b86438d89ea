sources:
  - name: raw
    tables:
      - name: patients
        columns:
          - {name: email, config: {meta: {gdpr_category: email}}}
          - {name: full_name, config: {meta: {gdpr_category: name}}}
          - {name: phone, config: {meta: {gdpr_category: phone}}}
      - name: prescriptions
        columns:
          - {name: diagnosis, config: {meta: {gdpr_category: health}}}

models:
  - {name: patients, config: {access: public}}
  - {name: asthma_patients, config: {access: public}}
