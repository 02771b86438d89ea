name: pharmacy
profile: organisation
models:
  pharmacy: {+materialized: table}
