name: ropagate
description: Stops a pull request that uses personal data in a new way, until a person has reviewed it.

inputs:
  build-in:
    description: A target of the dbt profile that only this job uses. Its tables are replaced by empty ones.
    required: true
  folder:
    description: The dbt project's folder.
    default: "."
  dbt-args:
    description: More flags for dbt, such as --vars.
    default: ""
  project:
    description: The project's name in the service. Without one, the gate runs with files only.
    default: ""
  api-url:
    description: The service's address.
    default: ""
  aws-region:
    description: The service's region.
    default: ""
  aws-role:
    description: The role that uploads the build.
    default: ""
  token:
    description: Posts the report as a comment. With an empty one, the report is only in the job's summary.
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    # A skipped job would count as passed, so this fails instead.
    - name: Refuse forks
      if: ${{ inputs.project && github.event.pull_request && github.event.pull_request.head.repo.full_name != github.repository }}
      shell: bash
      run: |
        echo "::error::A fork gets no AWS role. A maintainer can push these commits to a branch of this repository."
        exit 1

    # In an environment of its own, so that its libraries never clash with dbt's.
    - name: Install ropagate
      shell: bash
      run: |
        python3 -m venv "$RUNNER_TEMP/ropagate"
        "$RUNNER_TEMP/ropagate/bin/pip" install --quiet "$GITHUB_ACTION_PATH/../.."

    - name: Check
      if: ${{ !inputs.project }}
      shell: bash
      working-directory: ${{ inputs.folder }}
      env:
        BASE: ${{ github.event.merge_group.base_sha || github.base_ref }}
        BUILD_IN: ${{ inputs.build-in }}
        ROPAGATE_DBT_ARGS: ${{ inputs.dbt-args }}
      run: |
        "$RUNNER_TEMP/ropagate/bin/ropagate" check --base-ref "${BASE:?Run this on pull_request or merge_group}" \
          --build-in "${BUILD_IN:?Set the input build-in}" --format markdown > "$RUNNER_TEMP/ropagate.md"

    # Before the role is assumed, which would replace any AWS credentials that dbt uses.
    - name: Compile
      if: ${{ inputs.project }}
      shell: bash
      working-directory: ${{ inputs.folder }}
      env:
        BUILD_IN: ${{ inputs.build-in }}
        ROPAGATE_DBT_ARGS: ${{ inputs.dbt-args }}
      run: |
        "$RUNNER_TEMP/ropagate/bin/ropagate" compile --build-in "${BUILD_IN:?Set the input build-in}"

    - name: Assume the role
      if: ${{ inputs.project }}
      uses: aws-actions/configure-aws-credentials@v5
      with:
        aws-region: ${{ inputs.aws-region }}
        role-to-assume: ${{ inputs.aws-role }}

    - name: Upload
      if: ${{ inputs.project }}
      shell: bash
      working-directory: ${{ inputs.folder }}
      env:
        ROPAGATE_PROJECT: ${{ inputs.project }}
        ROPAGATE_API_URL: ${{ inputs.api-url }}
      run: |
        "$RUNNER_TEMP/ropagate/bin/ropagate" upload --wait --format markdown > "$RUNNER_TEMP/ropagate.md"

    - name: Report
      if: ${{ !cancelled() }}
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
      run: |
        touch "$RUNNER_TEMP/ropagate.md"
        cat "$RUNNER_TEMP/ropagate.md" >> "$GITHUB_STEP_SUMMARY"
        if [ -n "$PULL_REQUEST" ] && [ -n "$GITHUB_TOKEN" ]; then
          python3 "$GITHUB_ACTION_PATH/post_comment.py" "$RUNNER_TEMP/ropagate.md"
        fi
