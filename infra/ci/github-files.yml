# The gate with files only. Copy to .github/workflows/ropagate.yml, and give dbt its profile and secrets.
name: ropagate

on:
  pull_request:
  merge_group:

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: ropagate-${{ github.ref }}
  cancel-in-progress: true

jobs:
  ropagate:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with: {fetch-depth: 0, persist-credentials: false}
      - uses: actions/setup-python@v6
        with: {python-version: "3.13"}
      - run: pip install -r requirements.txt && dbt deps
      - uses: your-organisation/ropagate/infra/ci@COMMIT
        with:
          # dbt builds with --empty in this target, so give it a schema that only this run uses.
          build-in: ci
