"""AI code review that proves it reviewed your change."""

__version__ = "1.0.0"
