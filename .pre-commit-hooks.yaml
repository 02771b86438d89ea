- id: ropagate-check
  name: ropagate check
  description: Stops a commit that uses personal data in a new way. It runs the dbt on your PATH.
  language: python
  entry: ropagate check --compile
  args: [--base-ref, main]
  files: \.(sql|ya?ml|py|csv|jinja2?|j2)$
  pass_filenames: false

- id: ropagate-validate
  name: ropagate validate
  description: Checks the policy and its imports. It needs no dbt.
  language: python
  entry: ropagate validate
  args: [ropagate.yml]
  files: (^|/)ropagate\.ya?ml$
  pass_filenames: false
