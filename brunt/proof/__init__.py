"""Proves findings by running tests in a sandbox, and fixes them. See docs/proof.md."""
