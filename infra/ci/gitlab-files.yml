# The gate with files only. Add to .gitlab-ci.yml, and copy post_comment.py to .ropagate/.
# Set the variables ROPAGATE_GIT_URL and ROPAGATE_COMMENT_TOKEN, and give dbt its profile and secrets.

# Without these, a merge request's pipeline would hold this job alone, and your other jobs would no longer block a merge.
# If you have workflow:rules already, keep yours, and see that they let merge request pipelines run.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
    - if: $CI_COMMIT_BRANCH && $CI_OPEN_MERGE_REQUESTS && $CI_PIPELINE_SOURCE == "push"
      when: never
    - when: always

ropagate:
  image: python:3.13
  interruptible: true
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    DBT_FOLDER: .
    # dbt builds with --empty in this target, so give it a schema that only this run uses.
    BUILD_IN: ci
    GIT_DEPTH: "0"
  before_script:
    - pip install -r "$DBT_FOLDER/requirements.txt"
    - (cd "$DBT_FOLDER" && dbt deps)
    - python -m venv /opt/ropagate
    - /opt/ropagate/bin/pip install "git+${ROPAGATE_GIT_URL:?Set this variable}"
    - ln -s /opt/ropagate/bin/ropagate /usr/local/bin/ropagate
  script:
    # A merged-results pipeline holds the target branch's tip. Any other holds only the merge base.
    - base="${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}"
    - ropagate check "$DBT_FOLDER" --base-ref "$base" --build-in "$BUILD_IN" --format markdown > ropagate.md
  after_script:
    - python .ropagate/post_comment.py ropagate.md
  artifacts:
    when: always
    expose_as: ropagate report
    paths: [ropagate.md]
