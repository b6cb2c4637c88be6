"""Reads a file that the user named."""

from pathlib import Path

from brunt.errors import BruntError


def read_file(path: Path, limit: int) -> bytes:
    """At most `limit` + 1 bytes, so that the caller can tell a file that is too large."""
    try:
        with path.open("rb") as file:
            return file.read(limit + 1)
    except OSError as error:
        raise BruntError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
