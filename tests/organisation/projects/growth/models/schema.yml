sources:
  - name: pharmacy
    tables: [{name: conditions}, {name: contact_log}]
  - name: care
    tables: [{name: contacts}]

exposures:
  - name: ad_platform
    type: application
    owner: {name: Growth team}
    depends_on: ["ref('ad_audience')", "ref('lookalikes')"]
