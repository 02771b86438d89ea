name: growth
profile: organisation
models:
  growth: {+materialized: table}
