"""Planting bugs in copies of units, and scoring the reviewer on them."""
