"""Providers that speak HTTP: a file per wire format, over one transport, and the clouds."""
