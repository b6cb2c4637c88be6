"""Adds known bugs to a copy of a pack, and scores the reviewer on them. Start at `planter.py`."""
