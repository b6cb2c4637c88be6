"""The change as a whole: its facts, the search for breakage, and verdicts on candidates."""
