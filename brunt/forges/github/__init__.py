"""GitHub: its API, Actions and code scanning."""
