"""Which paths changed, and between which versions: what every kind of input comes down to."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from brunt.repo.rows import Row, Status
from brunt.repo.snapshot import Snapshot, Version

InputKind = Literal["range", "working-tree", "staged", "patch", "audit"]


@dataclass(frozen=True)
class Delta:
    """One changed path, with its old and its new version."""

    path: str
    old: Version | None
    new: Version | None
    old_path: str | None = None  # set for a rename
    untracked: bool = False
    # For a patch whose file is not at hand: the rows it gives. Empty if it gives no content.
    fragment: tuple[Row, ...] | None = None
    # For a patch, whose versions all end their lines in LF: its hunks' old and new text as given.
    patched_text: tuple[bytes, bytes] | None = None

    @property
    def is_link(self) -> bool:
        """Whether it is a symbolic link or a submodule; if it is deleted, whether it was."""
        return bool((last := self.new or self.old) and not last.is_regular)

    @property
    def status(self) -> Status:
        if self.new is None:
            return "deleted"
        if self.old is None:
            return "added"
        return "renamed" if self.old_path else "modified"


@dataclass(frozen=True)
class Listing:
    """The changed paths of a range, a patch or the working tree, before any is read."""

    kind: InputKind
    label: str
    deltas: tuple[Delta, ...]
    base: Snapshot
    head: Snapshot
    head_commit: str | None = None
    base_tip: str | None = None  # the base branch's newest commit
    notes: tuple[str, ...] = ()
    uncommitted: frozenset[str] = frozenset()  # paths that hold the user's own, uncommitted work
    policy_base: Snapshot | None = None  # where policy is read, if `base` cannot be believed
    # Paths whose version in `policy_base` may not be the one that the change starts from.
    unplaced: frozenset[str] = frozenset()


def head_overlay(deltas: Sequence[Delta]) -> dict[str, Version | None]:
    """The new version at each path that these deltas touch; None where the path is gone."""
    gone = dict.fromkeys(delta.old_path for delta in deltas if delta.old_path)
    return gone | {delta.path: delta.new for delta in deltas}
