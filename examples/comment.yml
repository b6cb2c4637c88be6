# Copy to .github/workflows/. Replace OWNER/brunt and the zeros with brunt's repository and a commit.
# Reviews a pull request, a fork's too, when someone with write access comments `brunt: review`.
# This job has secrets: never add --verify, --fix or a step that runs the pull request's code.
name: Review on request

on:
  issue_comment: # zizmor: ignore[dangerous-triggers] it takes write access, and runs no pull request's code
    types: [created]

permissions: {}

jobs:
  review:
    name: brunt on request
    if: "github.event.issue.pull_request && startsWith(github.event.comment.body, 'brunt: review')"
    runs-on: ubuntu-latest
    timeout-minutes: 30
    # On the job and for each person, so that nobody else's comment cancels a review.
    concurrency:
      group: brunt-comment-${{ github.event.issue.number }}-${{ github.event.comment.user.login }}
      cancel-in-progress: true
    permissions:
      contents: write # GitHub asks for it to resolve threads; with `read`, they stay open
      pull-requests: write # for comments
    steps:
      # The event's author_association does not tell: a member may have only read access.
      - name: Require write access
        shell: bash
        env:
          GITHUB_TOKEN: ${{ github.token }}
          LOGIN: ${{ github.event.comment.user.login }}
        run: |
          url=$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/collaborators/$LOGIN/permission
          access=$(curl -fsSg -H "Authorization: Bearer $GITHUB_TOKEN" "$url" | jq -r .permission)
          if [[ $access != write && $access != admin ]]; then
            echo "::error::A review on request takes write access. Ask a maintainer to comment."
            exit 1
          fi
      # The default branch. brunt reads the pull request's commits from git.
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: OWNER/brunt@0000000000000000000000000000000000000000
        with:
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
