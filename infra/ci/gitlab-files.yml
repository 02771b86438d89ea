# The gate with files only. Add to .gitlab-ci.yml, and copy post_comment.py to .ropagate/.
# Set the variables ROPAGATE_GIT_URL and ROPAGATE_COMMENT_TOKEN, and give dbt its profile and secrets.
ropagate:
  image: python:3.13
  interruptible: true
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    DBT_FOLDER: .
    GIT_DEPTH: "0"
  before_script:
    - pip install -r "$DBT_FOLDER/requirements.txt"
    - python -m venv /opt/ropagate
    - /opt/ropagate/bin/pip install "git+${ROPAGATE_GIT_URL:?Set this variable}"
    - ln -s /opt/ropagate/bin/ropagate /usr/local/bin/ropagate
  script:
    # A merged-results pipeline holds the target branch's tip. Any other holds only the merge base.
    - worktree="$(mktemp -d)"
    - git worktree add --detach "$worktree" "${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}"
    - base="$worktree/$DBT_FOLDER"
    - for folder in "$base" "$DBT_FOLDER"; do (cd "$folder" && dbt deps && dbt docs generate) || exit 2; done
    - set -- "$DBT_FOLDER/target" --base "$base/target"
    - for policy in "$base"/ropagate.y*ml; do if [ -f "$policy" ]; then set -- "$@" --base-policy "$policy"; fi; done
    - ropagate check "$@" --format markdown > ropagate.md
  after_script:
    - python .ropagate/post_comment.py ropagate.md
  artifacts:
    when: always
    expose_as: ropagate report
    paths: [ropagate.md]
