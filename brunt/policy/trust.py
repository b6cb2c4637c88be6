"""Reads policy files from the base, unless the change is trusted or is the user's own work."""

import posixpath
from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from os.path import realpath
from pathlib import Path

from brunt.change.listing import Listing, head_overlay
from brunt.errors import BruntError
from brunt.files import read_file
from brunt.policy.ignores import IgnoreComment
from brunt.repo.limits import MAX_FILE_BYTES, megabytes
from brunt.repo.snapshot import Snapshot
from brunt.text import decode, split_lines, visible


class TrustedFiles:
    """The settings, guidelines, baseline and attributes, each in the version that counts."""

    def __init__(self, listing: Listing, trust_change: bool | None) -> None:
        """With None, only the user's uncommitted work is trusted."""
        self._listing = listing
        # An audit has no base: the files as they stand are all there is.
        self.trusts_change = bool(trust_change) or listing.kind == "audit"
        self._own_work = listing.uncommitted if trust_change is None else frozenset()
        self._base = listing.policy_base or listing.base
        self._touched = head_overlay(listing.deltas).keys()
        self.notes: list[str] = []

    @cached_property
    def paths(self) -> list[str]:
        """The paths at which policy is found by name: Markdown files, and hidden ones."""
        known = chain(self._base.files, self._touched)
        return sorted({p for p in known if p.endswith(".md") or p.startswith(".") or "/." in p})

    def read(self, paths: Sequence[str]) -> dict[str, bytes]:
        """Each of these policy files that exists, in the version that counts."""
        paths = [posixpath.normpath(path) for path in paths]
        from_head = [path for path in paths if path in self._touched and self._trusts_file(path)]
        from_base = [path for path in paths if path not in from_head]
        self._require_known(from_base, from_head)
        found = dict(self._base.read(from_base, MAX_FILE_BYTES + 1))
        found |= self._listing.head.read(from_head, MAX_FILE_BYTES + 1)
        self.notes += [
            f"The change edits {visible(path)}; the base's version applies. "
            "Pass --trust-change to use the change's."
            for path in filter(self.overrules_change, from_base)
        ]
        return {path: _check_size(path, found[path]) for path in paths if path in found}

    def read_to_send(self, paths: Sequence[str]) -> dict[str, bytes]:
        """As `read`, less the files that git encrypts."""
        files = self.read(paths)
        for path in self._base.git.encrypted(list(files)):
            self.notes.append(f"git encrypts {visible(path)}, so it is withheld.")
            del files[path]
        return files

    def read_default(self, names: Sequence[str]) -> tuple[str, bytes] | None:
        """The first of these files that exists. A file that git lacks needs a trusted change."""
        if found := self.read(names):
            return next(iter(found.items()))
        for name in names:
            file = self._base.git.root / name
            if name in self._touched or not (file.is_symlink() or file.is_file()):
                continue
            if file.is_symlink():
                raise BruntError(f"{name} is a symlink, which brunt never follows. Make it a file.")
            if self.trusts_change:
                return name, read_disk(file)
            self.notes.append(
                f"{name} is not in the base commit, so it does not apply. "
                "Commit it there, or pass --trust-change."
            )
        return None

    def read_named(self, file: Path) -> bytes | None:
        """A file that the user named. If the change edits it, it is policy like any other."""
        for path in self.spellings(file):
            if path in self._touched:
                return self.read([path]).get(path)
        return read_disk(file)

    def spellings(self, file: Path) -> list[str]:
        """The paths in the repository that a file on disk stands for, with and without links."""
        root = self._base.git.root.resolve()
        forms = (file.absolute(), Path(realpath(file.parent), file.name), Path(realpath(file)))
        paths = [each.relative_to(root) for each in forms if each.is_relative_to(root)]
        return [path.as_posix() for path in paths if path.parts and ".." not in path.parts]

    def overrules_change(self, path: str) -> bool:
        """Whether the change edits this file and the base's version counts."""
        return path in self._touched and not self._trusts_file(path)

    def is_link(self, path: str) -> bool:
        return path in self._base.files and not self._base.files[path].is_regular

    def trusts_ignore(self, path: str, ignore: IgnoreComment) -> bool:
        """If the change edits the comment or its code, some new line must be the user's own."""
        if self.trusts_change or not (ignore.new_lines or ignore.lost_code):
            return True
        if not self._is_own(path):
            return False
        committed = dict(self._committed.read([path], MAX_FILE_BYTES)).get(path, b"")
        return not set(ignore.new_lines) <= set(split_lines(decode(committed)))

    def _require_known(self, from_base: Sequence[str], from_head: Sequence[str]) -> None:
        for path in self._listing.unplaced.intersection(from_base):
            raise BruntError(
                f"The patch edits {visible(path)}, and this clone lacks the version that it "
                "starts from. Check out the patch's base or fetch it, or pass --trust-change."
            )
        for delta in self._listing.deltas if from_head else ():
            if delta.path in from_head and delta.new and delta.fragment is not None:
                raise BruntError(
                    f"The patch edits {visible(delta.path)}, but does not give its new text. "
                    "Scan the range, or save the patch with `git diff --text`."
                )

    def _trusts_file(self, path: str) -> bool:
        return self.trusts_change or (self._is_own(path) and path not in self._changed_by_commits)

    def _is_own(self, path: str) -> bool:
        """A branch's attributes can make git rewrite a file at checkout, as if it were edited."""
        return path in self._own_work and not any(
            posixpath.basename(each) == ".gitattributes" for each in self._changed_by_commits
        )

    @cached_property
    def _changed_by_commits(self) -> set[str]:
        if self._committed.commit == self._base.commit:
            return set()
        return {path for path, _ in self._committed.files.items() ^ self._base.files.items()}

    @cached_property
    def _committed(self) -> Snapshot:
        return Snapshot(self._base.git, self._listing.head_commit)


def read_disk(file: Path) -> bytes:
    return _check_size(str(file), read_file(file, MAX_FILE_BYTES))


def _check_size(name: str, data: bytes) -> bytes:
    if len(data) > MAX_FILE_BYTES:
        raise BruntError(f"{name} is over the limit of {megabytes(MAX_FILE_BYTES)}. Shorten it.")
    return data
