# brunt asks git what is staged, so it takes no file names, and runs for a deletion too.
# `verbose` keeps its closing line in view: "Passed" alone would hide that nothing was reviewed.
- id: brunt
  name: brunt
  description: Review the staged changes with a model
  entry: brunt scan --staged
  language: python
  pass_filenames: false
  always_run: true
  verbose: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"

- id: brunt-rules
  name: brunt (rules only)
  description: Review the staged changes by rules, with no model and no network
  entry: brunt scan --staged --provider rules
  language: python
  pass_filenames: false
  always_run: true
  verbose: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
