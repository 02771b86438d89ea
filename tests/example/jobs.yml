# The ways in which teams run dbt. A scenario's `job` starts with production's warehouse, and with
# production's artifacts in production/. Its `base_job` starts with nothing.

production:
  - dbt run-operation load_sample_data
  - dbt build
  - dbt docs generate

# The default. It leaves the same manifest and catalog as a full build, sooner.
rebuild:
  - dbt build --select state:modified+ --state production --exclude-resource-type test
  - dbt docs generate

first run:
  - rm warehouse.duckdb
  - dbt run-operation load_sample_data
  - dbt source freshness
  - dbt build
  - dbt docs generate --no-compile

full refresh:
  - dbt build --full-refresh
  - dbt docs generate --no-compile

no catalog:
  - dbt compile

# Nothing is built, so the catalog describes production's tables.
stale catalog:
  - dbt docs generate

# Nothing is built in the pull request's schema, so the catalog lists only the sources.
catalog of sources:
  - dbt docs generate --target ci

another schema:
  - dbt build --target ci
  - dbt docs generate --target ci

another salt:
  - HASH_SALT=example-salt-of-ci dbt docs generate

another date:
  - "dbt docs generate --vars '{run_date: 2031-07-04}'"

another everything:
  - dbt run-operation load_sample_data --target dev
  - "HASH_SALT=example-salt-of-ci dbt build --target dev --vars '{run_date: 2031-07-04}'"
  - "HASH_SALT=example-salt-of-ci dbt docs generate --no-compile --target dev --vars '{run_date: 2031-07-04}'"

slim:
  - HASH_SALT=example-salt-of-ci dbt build --target ci --select state:modified+ --defer --state production

slim with catalog:
  - dbt build --target ci --select state:modified+ --defer --state production
  - dbt docs generate --target ci --select state:modified+ --defer --state production

slim without children:
  - dbt run --target ci --select state:modified --defer --state production

empty:
  - dbt build --target ci --empty

slim and empty:
  - dbt build --target ci --select state:modified+ --defer --state production --empty

one model:
  - dbt compile --select daily_sales

parse:
  - dbt parse

tests last:
  - dbt run --select state:modified+ --state production
  - dbt test --select customers
