"""Proves findings with tests, and fixes them. To follow one proof, start at `Prover.prove`."""
