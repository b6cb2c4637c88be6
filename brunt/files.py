"""Reads and writes files, with errors that a user can act on."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from brunt.errors import BruntError


def read_file(path: Path, limit: int) -> bytes:
    """At most `limit` + 1 bytes, so that the caller can tell a file that is too large."""
    try:
        with path.open("rb") as file:
            return file.read(limit + 1)
    except OSError as error:
        raise BruntError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


def check_writable(path: Path, checkout: Path | None = None) -> None:
    """Call this before a scan, so that no money is spent on a report that cannot be saved."""
    checkout = checkout or Path.cwd()
    for part in (path.absolute(), *path.absolute().parents):
        # The branch under review could have put a link there.
        if checkout in part.parents and part.is_symlink():
            raise BruntError(f"{part} is a symlink, which brunt never follows. Name another file.")
    existing = next(each for each in (path, *path.absolute().parents) if each.exists())
    if not os.access(existing, os.W_OK) or existing.is_dir() == (existing == path):
        raise BruntError(f"Cannot write {path}. Name a file in a folder that you can write to.")


def replace_file(path: Path, data: bytes) -> None:
    """Whenever the process dies, the file is the old one or the new one, whole."""
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("xb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            if path.exists():
                shutil.copymode(path, draft)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BruntError(f"Cannot write {path}: {error.strerror}.") from None
