"""The one error that users are meant to see."""


class BruntError(Exception):
    """The work could not start (exit 2). The message names the cause and the remedy."""
