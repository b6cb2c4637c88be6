"""Measures reviewers by running scans again and again. docs/benchmarking.md is the manual."""
