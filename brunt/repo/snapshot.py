"""The repository's files at one moment: a commit, with uncommitted versions laid over it."""

import os
import re
import stat
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from brunt.errors import BruntError
from brunt.repo.git import Git

FILE, EXECUTABLE, SYMLINK, SUBMODULE = "100644", "100755", "120000", "160000"
_TREE_ENTRY = re.compile(r"(\d+) \w+ (\w+)\t([^\0]*)\0", re.ASCII)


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
    # What the overlay lies on, if not the commit. A large tree is then listed only once.
    below: "Snapshot | None" = None

    @cached_property
    def files(self) -> dict[str, Version]:
        files = self.below.files.copy() if self.below else tree_files(self.git, self.commit)
        for path, version in self.overlay.items():
            if version:
                files[path] = version
            else:
                files.pop(path, None)
        return files

    def read(self, paths: Sequence[str], limit: int) -> Iterator[tuple[str, bytes]]:
        """The regular files among `paths`. A symlink is never followed."""
        files = self.files
        found = {path: each for path in paths if (each := files.get(path)) and each.is_regular}
        return zip(found, read_versions(self.git, list(found.values()), limit), strict=True)

    def fetched(self, paths: Sequence[str]) -> Sequence[str]:
        """These regular files, less those that a partial clone lacks and cannot fetch."""
        contents = (self.files[path].content for path in paths)
        missing = self.git.fetch_missing(each for each in contents if isinstance(each, str))
        return [p for p in paths if self.files[p].content not in missing] if missing else paths


def tree_files(git: Git, commit: str | None, *paths: str) -> dict[str, Version]:
    """The commit's files, or only those at `paths`."""
    if commit is None:
        return {}
    literal = git.with_variables(GIT_LITERAL_PATHSPECS="1")
    listing = path_text(literal.run("ls-tree", "-r", "-z", "--full-tree", commit, "--", *paths))
    entries = map(re.Match.groups, _TREE_ENTRY.finditer(listing))
    return {path: Version(sys.intern(mode), blob_id) for mode, blob_id, path in entries}
