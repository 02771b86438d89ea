name: pharmacy
version: "1.0.0"
profile: pharmacy

models:
  pharmacy:
    +materialized: table
    staging:
      +materialized: view
    intermediate:
      +materialized: ephemeral
