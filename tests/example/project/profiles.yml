pharmacy:
  target: prod
  outputs:
    prod: {type: duckdb, path: warehouse.duckdb, schema: analytics}
    # A pull request's own schema, beside production.
    ci: {type: duckdb, path: warehouse.duckdb, schema: pull_request}
    # A developer's own database.
    dev: {type: duckdb, path: sandbox.duckdb, schema: dev}
