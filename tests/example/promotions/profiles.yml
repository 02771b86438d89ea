promotions:
  target: prod
  outputs:
    prod: {type: duckdb, path: warehouse.duckdb, schema: promotions}
