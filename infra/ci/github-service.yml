# The gate with the service. Copy to .github/workflows/ropagate.yml, and post_comment.py to .ropagate/.
# Set the repository variables used below, and give dbt its profile and secrets as your other jobs do.
name: ropagate

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read
  id-token: write
  pull-requests: write

# Every commit of the default branch is uploaded, since any of them can be a pull request's base.
concurrency:
  group: ropagate-${{ github.event.pull_request.number || github.sha }}
  cancel-in-progress: true

env:
  DBT_FOLDER: .
  ROPAGATE_PROJECT: ${{ vars.ROPAGATE_PROJECT }}
  ROPAGATE_API_URL: ${{ vars.ROPAGATE_API_URL }}
  ROPAGATE_BUCKET: ${{ vars.ROPAGATE_BUCKET }}

jobs:
  ropagate:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      # A skipped job would count as passed, so this fails instead.
      - name: Refuse forks
        if: ${{ github.event.pull_request && github.event.pull_request.head.repo.full_name != github.repository }}
        run: |
          echo "::error::A fork gets no AWS role. A maintainer can push these commits to a branch of this repository."
          exit 1

      # The whole history, without old file contents, gives the author and the merge base of stacked branches.
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          filter: blob:none
          persist-credentials: false

      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"

      - name: Install dbt and ropagate
        env:
          ROPAGATE_GIT_URL: ${{ vars.ROPAGATE_GIT_URL }}
        run: |
          pip install -r "$DBT_FOLDER/requirements.txt"
          python -m venv "$RUNNER_TEMP/ropagate"
          "$RUNNER_TEMP/ropagate/bin/pip" install "git+${ROPAGATE_GIT_URL:?Set this repository variable}"

      - name: Compile
        run: cd "$DBT_FOLDER" && dbt deps && dbt docs generate

      - uses: aws-actions/configure-aws-credentials@v5
        with:
          aws-region: ${{ vars.ROPAGATE_REGION }}
          role-to-assume: ${{ vars[github.event_name == 'push' && 'ROPAGATE_DEFAULT_BRANCH_ROLE' || 'ROPAGATE_PULL_REQUEST_ROLE'] }}

      - name: Upload
        run: |
          "$RUNNER_TEMP/ropagate/bin/ropagate" upload "$DBT_FOLDER/target" --wait --format markdown > "$RUNNER_TEMP/ropagate.md"

      - name: Comment
        if: ${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository }}
        env:
          GITHUB_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.pull_request.number }}
        run: |
          touch "$RUNNER_TEMP/ropagate.md"
          cat "$RUNNER_TEMP/ropagate.md" >> "$GITHUB_STEP_SUMMARY"
          python .ropagate/post_comment.py "$RUNNER_TEMP/ropagate.md"
