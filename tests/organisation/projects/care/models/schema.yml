exposures:
  - name: call_centre
    type: application
    owner: {name: Care team}
    depends_on: ["ref('contacts')"]
