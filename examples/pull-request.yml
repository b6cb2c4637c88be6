# Copy to .github/workflows/. Replace OWNER/brunt and the zeros with brunt's repository and a commit.
name: Review

on:
  pull_request:
    # Do not skip the job for other labels: GitHub counts a skipped job as passed.
    types: [opened, synchronize, reopened, labeled, edited] # `edited`: a new base branch

permissions: {}

concurrency:
  group: brunt-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  review:
    name: brunt
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
      pull-requests: write # for comments
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: OWNER/brunt@0000000000000000000000000000000000000000
        with:
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
