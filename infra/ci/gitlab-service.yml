# The gate with the service. Add to .gitlab-ci.yml, and copy post_comment.py to .ropagate/.
# Set the variables ROPAGATE_GIT_URL, ROPAGATE_COMMENT_TOKEN, ROPAGATE_PROJECT, ROPAGATE_API_URL,
# ROPAGATE_REGION and the two roles below, and give dbt its profile and secrets.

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
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
      variables:
        ROPAGATE_ROLE: $ROPAGATE_PULL_REQUEST_ROLE
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
      variables:
        ROPAGATE_ROLE: $ROPAGATE_DEFAULT_BRANCH_ROLE
  variables:
    DBT_FOLDER: .
    # dbt builds with --empty in this target, so give it a schema that only this run uses.
    BUILD_IN: ci
  id_tokens:
    ROPAGATE_ID_TOKEN:
      aud: sts.amazonaws.com
  before_script:
    - pip install -r "$DBT_FOLDER/requirements.txt"
    - (cd "$DBT_FOLDER" && dbt deps)
    - python -m venv /opt/ropagate
    - /opt/ropagate/bin/pip install "git+${ROPAGATE_GIT_URL:?Set this variable}"
    - ln -s /opt/ropagate/bin/ropagate /usr/local/bin/ropagate
  script:
    - ropagate compile "$DBT_FOLDER" --build-in "$BUILD_IN"
    - token_file="$(mktemp)"
    - printf %s "$ROPAGATE_ID_TOKEN" > "$token_file"
    - export AWS_WEB_IDENTITY_TOKEN_FILE="$token_file" AWS_ROLE_ARN="$ROPAGATE_ROLE" AWS_REGION="$ROPAGATE_REGION"
    - ropagate upload "$DBT_FOLDER" --wait --format markdown > ropagate.md
  after_script:
    - if [ -n "$CI_MERGE_REQUEST_IID" ]; then python .ropagate/post_comment.py ropagate.md; fi
  artifacts:
    when: always
    expose_as: ropagate report
    paths: [ropagate.md]
