# Copy to .github/workflows/. Replace OWNER/brunt and the zeros with brunt's repository and a commit.
name: Review

on:
  pull_request:
    # Do not skip the job for other labels: GitHub counts a skipped job as passed.
    types: [opened, synchronize, reopened, labeled, edited] # `edited`: a new base branch
  merge_group:

permissions: {}

# A newer run cancels an older one, but not the one that records the trust label.
concurrency:
  group: brunt-${{ github.event.pull_request.number || github.ref }}-${{ github.event.label.name == 'brunt:trust' }}
  cancel-in-progress: true

jobs:
  review:
    name: brunt
    runs-on: ubuntu-latest
    timeout-minutes: 30
    # The two that remain take turns, so that the later one reads what the earlier one recorded.
    concurrency:
      group: brunt-job-${{ github.event.pull_request.number || github.ref }}
    permissions:
      contents: write # GitHub asks for it to resolve threads; with `read`, they stay open
      pull-requests: write # for comments
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: OWNER/brunt@0000000000000000000000000000000000000000
        with:
          # Dependabot's runs need a Dependabot secret of the same name.
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
