organisation:
  target: prod
  outputs:
    # Each project builds in the schema of its name.
    prod: {type: duckdb, path: ../warehouse.duckdb, schema: "{{ env_var('SCHEMA') }}"}
