# The gate with files only. Copy to .github/workflows/ropagate.yml, and post_comment.py to .ropagate/.
# Set the repository variable ROPAGATE_GIT_URL, and give dbt its profile and secrets as your other jobs do.
name: ropagate

on:
  pull_request:

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: ropagate-${{ github.ref }}
  cancel-in-progress: true

env:
  DBT_FOLDER: .

jobs:
  ropagate:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      # GitHub checks out a trial merge. Its first parent is the base.
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2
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

      - name: Compile the base and the pull request
        run: |
          git worktree add --detach "$RUNNER_TEMP/base" HEAD^1
          for folder in "$RUNNER_TEMP/base/$DBT_FOLDER" "$DBT_FOLDER"; do
            (cd "$folder" && dbt deps && dbt docs generate)
          done

      - name: Check
        run: |
          base="$RUNNER_TEMP/base/$DBT_FOLDER"
          set -- "$DBT_FOLDER/target" --base "$base/target"
          for policy in "$base"/ropagate.y*ml; do if [ -f "$policy" ]; then set -- "$@" --base-policy "$policy"; fi; done
          "$RUNNER_TEMP/ropagate/bin/ropagate" check "$@" --format markdown > "$RUNNER_TEMP/ropagate.md"

      - name: Comment
        if: ${{ !cancelled() }}
        env:
          GITHUB_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.pull_request.number }}
        run: |
          touch "$RUNNER_TEMP/ropagate.md"
          cat "$RUNNER_TEMP/ropagate.md" >> "$GITHUB_STEP_SUMMARY"
          python .ropagate/post_comment.py "$RUNNER_TEMP/ropagate.md"
