# Copy to .github/workflows/. Replace OWNER/brunt and the zeros with brunt's repository and a commit.
name: Audit

on:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:

permissions: {}

concurrency:
  group: brunt-audit-${{ github.ref }}

jobs:
  audit:
    name: brunt audit
    runs-on: ubuntu-latest
    timeout-minutes: 120
    permissions:
      contents: read
      security-events: write # for code scanning
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: OWNER/brunt@0000000000000000000000000000000000000000
        with:
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          command: audit
          fail-on: never
          upload: true
