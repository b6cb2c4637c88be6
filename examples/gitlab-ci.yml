# Add to .gitlab-ci.yml. Replace OWNER/brunt and the zeros with brunt's repository and a commit.
# Set these CI/CD variables, masked but not protected, as merge requests get no protected ones:
#   ANTHROPIC_API_KEY
#   GITLAB_TOKEN, for comments: an access token with the `api` scope and the Developer role
brunt:
  image: python:3.12
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  timeout: 30 minutes
  interruptible: true
  variables:
    GIT_DEPTH: "0"
  script:
    # GitLab caches only inside the project, where the change could bring answers of its own.
    - export XDG_CACHE_HOME=$PWD/.brunt-cache
    - git rm -rqf --ignore-unmatch .brunt-cache
    # With -I, Python imports nothing from the checkout under review.
    - venv=$(mktemp -d)
    - python3 -I -m venv "$venv"
    - $venv/bin/pip install -q --no-cache-dir git+https://github.com/OWNER/brunt@0000000000000000000000000000000000000000
    - $venv/bin/brunt scan -o gl-code-quality-report.json ${GITLAB_TOKEN:+--pr-comment --trust-label brunt:trust}
  cache:
    key: brunt-$CI_MERGE_REQUEST_IID
    paths: [.brunt-cache/brunt]
    when: always # a scan that failed has paid for its answers too
  artifacts:
    when: always
    paths: [gl-code-quality-report.json]
    reports:
      codequality: gl-code-quality-report.json
