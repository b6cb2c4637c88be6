"""The repository's files at one moment: a commit, with uncommitted versions laid over it."""

import os
import stat
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from brunt.errors import BruntError
from brunt.repo.git import Git

FILE, EXECUTABLE, SYMLINK, SUBMODULE = "100644", "100755", "120000", "160000"


class Version(NamedTuple):
    """One version of a file. Its content is a git blob, a file on disk, or given."""

    mode: str
    content: str | Path | bytes

    @property
    def is_regular(self) -> bool:
        return self.mode.startswith("100")


def path_text(raw: bytes) -> str:
    """A path as reports name it. Bytes that are not UTF-8 are spelled out."""
    return raw.decode("utf-8", "backslashreplace")


def disk_version(path: Path) -> Version | None:
    try:
        mode = path.lstat().st_mode
    except OSError:
        return None
    if stat.S_ISREG(mode):
        return Version(EXECUTABLE if mode & stat.S_IXUSR else FILE, path)
    return Version(SUBMODULE if stat.S_ISDIR(mode) else SYMLINK, b"")


def read_versions(git: Git, versions: Sequence[Version], limit: int) -> Iterator[bytes]:
    """The first `limit` bytes of each, with one git process for them all."""
    blobs = git.blobs([each.content for each in versions if isinstance(each.content, str)], limit)
    for _, content in versions:
        if isinstance(content, str):
            yield next(blobs)
        elif isinstance(content, bytes):
            yield content[:limit]
        else:
            yield _read_file(content, limit)


def _read_file(path: Path, limit: int) -> bytes:
    no_links = getattr(os, "O_NOFOLLOW", 0)
    try:
        with open(path, "rb", opener=lambda name, flags: os.open(name, flags | no_links)) as file:
            return file.read(min(limit, os.fstat(file.fileno()).st_size))
    except OSError as error:
        raise BruntError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from None


@dataclass(frozen=True, eq=False)
class Snapshot:
    git: Git
    commit: str | None  # None before the first commit, or outside a repository
    overlay: Mapping[str, Version | None] = field(default_factory=dict)  # None: the path is gone

    @cached_property
    def files(self) -> Mapping[str, Version]:
        files = {}
        if self.commit:
            listing = self.git.run("ls-tree", "-r", "-z", "--full-tree", self.commit)
            for record in listing.split(b"\0")[:-1]:
                about, _, path = record.partition(b"\t")
                mode, _, blob_id = about.decode().split()
                files[path_text(path)] = Version(mode, blob_id)
        return {path: each for path, each in {**files, **self.overlay}.items() if each}

    def read(self, paths: Sequence[str], limit: int) -> Iterator[tuple[str, bytes]]:
        """The regular files among `paths`. A symlink is never followed."""
        found = [path for path in paths if path in self.files and self.files[path].is_regular]
        contents = read_versions(self.git, [self.files[path] for path in found], limit)
        return zip(found, contents, strict=True)
