shop:
  target: prod
  outputs:
    prod: {type: duckdb, path: warehouse.duckdb, schema: analytics, threads: 1}
    ci: {type: duckdb, path: warehouse.duckdb, schema: ci, threads: 1}
