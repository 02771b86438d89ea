# Nothing here is marked. The marks come from the project that builds the table.
sources:
  - name: pharmacy
    schema: analytics
    tables: [{name: dispensing_log}]

exposures:
  - name: ad_platform
    type: application
    owner: {name: Promotions team}
    depends_on: ["ref('ad_audience')"]
