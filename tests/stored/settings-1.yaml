version: 1
provider: rules
model: any
effort: low
fail_on: medium
runs: 3
min_votes: 2
canaries: 8
concurrency: 4
retries: 2
timeout: 60
max_cost: 1.5
max_tokens: 4000
cache: false
baseline: true
baseline_path: ci/baseline.json
ignore: [vendor/]
guidelines: [docs/review.md]
vectors:
  - security
  - {name: money, description: Amounts, prompt: A float holds money.}
variants:
  cheap: {provider: ollama, model: small}
