# The gate with the service. Copy to .github/workflows/ropagate.yml, and give dbt its profile and secrets.
name: ropagate

on:
  pull_request:
  merge_group:
  push:
    branches: [main]

permissions:
  contents: read
  id-token: write
  pull-requests: write

# Every commit of the default branch is uploaded, since any of them can be a pull request's base.
concurrency:
  group: ropagate-${{ github.event.pull_request.number || format('{0}-{1}', github.event_name, github.sha) }}
  cancel-in-progress: true

jobs:
  ropagate:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with: {fetch-depth: 0, filter: "blob:none", persist-credentials: false}
      - uses: actions/setup-python@v6
        with: {python-version: "3.13"}
      - run: pip install -r requirements.txt && dbt deps
      - uses: your-organisation/ropagate/infra/ci@COMMIT
        with:
          # dbt builds with --empty in this target, so give it a schema that only this run uses.
          build-in: ci
          project: ${{ vars.ROPAGATE_PROJECT }}
          api-url: ${{ vars.ROPAGATE_API_URL }}
          aws-region: ${{ vars.ROPAGATE_REGION }}
          aws-role: ${{ vars[github.event_name == 'push' && 'ROPAGATE_DEFAULT_BRANCH_ROLE' || 'ROPAGATE_PULL_REQUEST_ROLE'] }}
