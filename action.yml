name: brunt
description: AI code review that proves it reviewed your change
branding: {icon: shield, color: red}

inputs:
  anthropic-api-key:
    description: The key for Anthropic's API. Without any model, the scan is incomplete and fails.
  openai-api-key:
    description: The key for OpenAI's API, or for a compatible server in OPENAI_BASE_URL.
  provider:
    description: As for --provider. By default, the settings or the key decide.
  model:
    description: As for --model.
  fail-on:
    description: low, medium, high, critical or never. By default, the settings decide, else high.
  command:
    description: scan reviews the event's commits; audit reviews every file.
    default: scan
  args:
    description: Further arguments, split at white space.
  comment:
    description: >-
      Whether to comment on the pull request, and to read earlier findings and approvals from it.
      It takes `pull-requests` write access, and `contents` write access to resolve threads.
    default: "true"
  upload:
    description: Whether to upload to code scanning. It takes `security-events` write access.
    default: "false"
  trust-label:
    description: The label with which a maintainer turns on --trust-change for one commit.
    default: brunt:trust
  github-token:
    description: The token for comments, uploads and missing commits.
    default: ${{ github.token }}
  working-directory:
    description: Where the repository is checked out.
    default: .

outputs:
  exit-code:
    description: 0 passed, 1 has gating findings, 2 could not start, 3 is incomplete or untrusted.
    value: ${{ steps.review.outputs.exit-code }}
  json:
    description: The path of the JSON report.
    value: ${{ steps.review.outputs.json }}
  sarif:
    description: The path of the SARIF report.
    value: ${{ steps.review.outputs.sarif }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@a309ff8b426b58ec0e2a45f0f869d46889d02405 # v6.2.0
      with:
        python-version: "3.12"
        update-environment: false

    # Python runs with -I throughout, so that it imports nothing from the checkout under review.
    - id: install
      name: Install brunt
      shell: bash
      working-directory: ${{ runner.temp }}
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        # In a container, this Python is not where it was built for, and cannot find libpython.
        export LD_LIBRARY_PATH=${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
        folder=$(mktemp -d "$RUNNER_TEMP/brunt.XXXXXX")
        "$PYTHON" -I -m venv "$folder/venv"
        "$folder/venv/bin/python" -I -m pip install -q --disable-pip-version-check "$GITHUB_ACTION_PATH"
        printf '%s\n' "folder=$folder" "libraries=$LD_LIBRARY_PATH" >> "$GITHUB_OUTPUT"

    - name: Fetch the commits to review
      if: inputs.command == 'scan'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        GITHUB_TOKEN: ${{ inputs.github-token }}
        PULL_BASE: ${{ github.event.pull_request.base.sha }}
        PULL_HEAD: ${{ github.event.pull_request.head.sha }}
        QUEUE_BASE: ${{ github.event.merge_group.base_sha }}
        QUEUE_HEAD: ${{ github.event.merge_group.head_sha }}
        RUN_HEAD: ${{ github.event.workflow_run.head_sha }}
        SUITE_HEAD: ${{ github.event.check_suite.head_sha }}
        CHECK_HEAD: ${{ github.event.check_run.head_sha }}
        ISSUE_NUMBER: ${{ github.event.issue.number }}
        ISSUE_PULL: ${{ github.event.issue.pull_request.url }}
        INPUT_ARGS: ${{ inputs.args }}
      run: |
        # git asks this helper only for GitHub's own address, and stores nothing.
        helper="!f() { echo username=x-access-token; echo password=\$GITHUB_TOKEN; }; f"
        fetch() {
          git -c credential.helper= -c "credential.$GITHUB_SERVER_URL.helper=$helper" \
            fetch --quiet --no-tags --no-recurse-submodules "$@"
        }
        if [[ $(git rev-parse --is-shallow-repository) == true ]]; then
          fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'
        fi
        # These name a pull request, but not its commits.
        number=${ISSUE_PULL:+$ISSUE_NUMBER}
        if [[ $INPUT_ARGS =~ --pr-number[=[:space:]]+([0-9]+) ]]; then
          number=${BASH_REMATCH[1]}
        fi
        if [[ -n $number && -z $PULL_HEAD ]]; then
          fetch origin '+refs/heads/*:refs/remotes/origin/*' "refs/pull/$number/head"
        fi
        for commit in $PULL_BASE $PULL_HEAD $QUEUE_BASE $QUEUE_HEAD $RUN_HEAD $SUITE_HEAD $CHECK_HEAD; do
          git cat-file -e "$commit" || fetch origin "$commit"
        done

    - id: cache
      name: Restore earlier answers
      uses: actions/cache/restore@8b402f58fbc84540c8b491a91e594a4576fec3d7 # v5.0.2
      with:
        path: ${{ runner.temp }}/brunt-cache/brunt
        key: brunt-${{ github.job }}-${{ strategy.job-index }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: brunt-${{ github.job }}-${{ strategy.job-index }}-

    - id: review
      name: Review
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        FOLDER: ${{ steps.install.outputs.folder }}
        LD_LIBRARY_PATH: ${{ steps.install.outputs.libraries }}
        XDG_CACHE_HOME: ${{ runner.temp }}/brunt-cache
        GITHUB_TOKEN: ${{ inputs.github-token }}
        HAS_PULL: ${{ !!(github.event.pull_request || github.event.issue.pull_request || github.event.merge_group) }}
        PULL_REPOSITORY: ${{ github.event.pull_request.head.repo.full_name }}
        INPUT_ANTHROPIC_KEY: ${{ inputs.anthropic-api-key }}
        INPUT_OPENAI_KEY: ${{ inputs.openai-api-key }}
        INPUT_PROVIDER: ${{ inputs.provider }}
        INPUT_MODEL: ${{ inputs.model }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_UPLOAD: ${{ inputs.upload }}
        INPUT_TRUST_LABEL: ${{ inputs.trust-label }}
      run: |
        if [[ ! "$INPUT_COMMAND $INPUT_COMMENT $INPUT_UPLOAD" =~ ^(scan|audit)(\ (true|false)){2}$ ]]; then
          echo "::error::Set command to scan or audit, and comment and upload to true or false."
          exit 2
        fi
        [[ -z $INPUT_ANTHROPIC_KEY ]] || export ANTHROPIC_API_KEY=$INPUT_ANTHROPIC_KEY
        [[ -z $INPUT_OPENAI_KEY ]] || export OPENAI_API_KEY=$INPUT_OPENAI_KEY

        args=("$INPUT_COMMAND" --output "$FOLDER/brunt.json" --output "$FOLDER/brunt.sarif")
        [[ -z $INPUT_PROVIDER ]] || args+=(--provider "$INPUT_PROVIDER")
        [[ -z $INPUT_MODEL ]] || args+=(--model "$INPUT_MODEL")
        [[ -z $INPUT_FAIL_ON ]] || args+=(--fail-on "$INPUT_FAIL_ON")
        if [[ $INPUT_COMMAND == scan && $HAS_PULL == true ]]; then
          args+=(--trust-label "$INPUT_TRUST_LABEL")
          [[ $INPUT_COMMENT == false ]] || args+=(--pr-comment)
        fi
        read -r -d '' -a more <<< "$INPUT_ARGS" || true

        status=0
        "$FOLDER/venv/bin/python" -I -m brunt "${args[@]}" "${more[@]}" || status=$?
        echo "exit-code=$status" >> "$GITHUB_OUTPUT"
        if [[ -f $FOLDER/brunt.json ]]; then
          printf '%s\n' "json=$FOLDER/brunt.json" "sarif=$FOLDER/brunt.sarif" >> "$GITHUB_OUTPUT"
        else
          echo "## brunt NOT STARTED: nothing was reviewed. The log says why." >> "$GITHUB_STEP_SUMMARY"
        fi

        # GitHub gives these runs none of the Actions secrets.
        if [[ $GITHUB_ACTOR == "dependabot[bot]" ]]; then
          remedy="Dependabot's runs get no Actions secrets. Add the model's key under the same name in"
          remedy+=" Settings > Secrets and variables > Dependabot, and run this job again."
        elif [[ $GITHUB_EVENT_NAME == pull_request* && $GITHUB_EVENT_NAME != *_target ]] &&
          [[ $PULL_REPOSITORY != "$GITHUB_REPOSITORY" ]]; then
          remedy="A fork's pull request gets no secrets, so it has no key for a model. A maintainer can"
          remedy+=" read its commits and open a pull request for them from a branch of this repository,"
          remedy+=" or set the action's provider to rules for forks. See Forks in brunt's docs/ci.md."
        else
          remedy=
        fi
        if ((status > 1)) && [[ -n $remedy && -z $ANTHROPIC_API_KEY$OPENAI_API_KEY ]]; then
          echo "::error::$remedy"
          printf '\n%s\n' "$remedy" >> "$GITHUB_STEP_SUMMARY"
        fi
        exit "$status"

    # A scan that failed has paid for its answers too.
    - name: Keep the answers for the next push
      if: always() && steps.review.outputs.json
      uses: actions/cache/save@8b402f58fbc84540c8b491a91e594a4576fec3d7 # v5.0.2
      with:
        path: ${{ runner.temp }}/brunt-cache/brunt
        key: ${{ steps.cache.outputs.cache-primary-key }}

    - name: Upload to code scanning
      if: always() && steps.review.outputs.json && inputs.upload == 'true'
      shell: bash
      env:
        FOLDER: ${{ steps.install.outputs.folder }}
        LD_LIBRARY_PATH: ${{ steps.install.outputs.libraries }}
        GITHUB_TOKEN: ${{ inputs.github-token }}
        STATUS: ${{ steps.review.outputs.exit-code }}
        INPUT_COMMAND: ${{ inputs.command }}
        PULL_REPOSITORY: ${{ github.event.pull_request.head.repo.full_name }}
      run: |
        if ((STATUS > 1)); then
          echo "::notice::Not uploaded to code scanning: the scan is not complete."
        elif [[ $INPUT_COMMAND == scan && $GITHUB_EVENT_NAME != pull_request* ]]; then
          echo "::notice::Not uploaded to code scanning: a branch takes only an audit."
        elif [[ $GITHUB_EVENT_NAME == pull_request* && $GITHUB_EVENT_NAME != *_target ]] &&
          [[ $PULL_REPOSITORY != "$GITHUB_REPOSITORY" || $GITHUB_ACTOR == "dependabot[bot]" ]]; then
          echo "::notice::Not uploaded to code scanning: this pull request's token can only read."
        else
          "$FOLDER/venv/bin/python" -I -m brunt upload "$FOLDER/brunt.sarif"
        fi
