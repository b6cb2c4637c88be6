"""Asks a model. `client.py` puts limits, retries and a budget around any provider.

`base.py` says what a provider is. `apis/` has those that speak HTTP, and `programs/` those that
run a program.
"""
