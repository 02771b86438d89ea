name: care
profile: organisation
models:
  care: {+materialized: table}
