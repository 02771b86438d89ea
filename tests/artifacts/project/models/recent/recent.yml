# Left out before dbt 1.8.
sources:
  - name: lake
    config:
      meta: {external_location: "read_csv('seeds/countries.csv')"}
    tables:
      - name: countries

unit_tests:
  - name: keeps_the_customer
    model: customers
    given:
      - input: source('raw', 'customers')
        format: sql
        rows: select 1 as id, 'a' as email
    expect:
      rows: [{id: 1}]
