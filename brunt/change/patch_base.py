"""Finds the commit that a patch starts from, since the checkout may already hold the patch."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from brunt.change.base import default_base
from brunt.change.patch_steps import Steps, applied, grows
from brunt.errors import BruntError
from brunt.repo.git import Git
from brunt.repo.limits import MAX_FILE_BYTES
from brunt.repo.snapshot import Snapshot, Version, path_text, read_versions
from brunt.text import decode, split_lines

_COMMITS_SEARCHED = 500
_LOG_ENTRY = re.compile(rb"commit ([0-9a-f ]*)\0|:(\d+) \d+ (\w+) \w+ \w+\0([^\0]*)\0")


class Start(NamedTuple):
    snapshot: Snapshot
    tip: str | None = None
    unplaced: frozenset[str] = frozenset()


def find_start(patched: Sequence[Steps], head: Snapshot) -> Start:
    """HEAD if the patch is yet to be applied, else the fork point, else an earlier commit."""
    git = head.git
    if head.commit is None:
        return Start(head)
    by_path: dict[str, Steps] = {}
    for steps in patched:
        by_path.setdefault(steps[0].old_path or steps[0].path or "", steps)
    misfits = _misfits(git, by_path, head.files)
    if not misfits:
        return Start(head)
    fork = _fork_point(git, head.commit)
    tip = fork.tip if fork else None
    # An earlier commit of the branch may hold policy that a patch of some paths leaves out.
    if fork and not _misfits(git, by_path, fork.snapshot.files):
        return fork
    left = set(misfits)
    for parent, before in _history(git, head.commit):
        undone = {path: by_path[path] for path in before if path in by_path}
        left -= undone.keys()
        left |= _misfits(git, undone, before)
        if not left:
            return Start(Snapshot(git, parent), tip)
    if fork:
        return fork
    added = {path for path in misfits if by_path[path][0].old_path is None}
    # A file that the patch edits and HEAD lacks belongs to some other project.
    known = {path for path in misfits if path in head.files or by_path[path][-1].path != path}
    without_added = Snapshot(git, head.commit, dict.fromkeys(added))
    return Start(without_added, unplaced=frozenset(known - added))


def _fork_point(git: Git, head: str) -> Start | None:
    """None if it is unknown, or is HEAD itself, which may hold the patch."""
    with suppress(BruntError):
        base = default_base(git, head)
        if base.commit != head:
            return Start(Snapshot(git, base.commit), base.tip)
    return None


def _misfits(
    git: Git, patched: Mapping[str, Steps], files: Mapping[str, Version | None]
) -> set[str]:
    """The paths that are not as the patch expects to find them."""
    misfits, by_text = set(), {}
    for path, steps in patched.items():
        first, version = steps[0], files.get(path)
        if first.old_path is None or version is None:
            fits = first.old_path is None and version is None
        elif first.old_id:
            fits = str(version.content).startswith(first.old_id)
        elif fits := version.is_regular and not any(step.opaque for step in steps):
            by_text[path] = version
        if not fits:
            misfits.add(path)
    contents = read_versions(git, list(by_text.values()), MAX_FILE_BYTES)
    for path, data in zip(by_text, contents, strict=True):
        steps, lines = patched[path], split_lines(decode(data))
        is_applied = grows(steps) and applied(steps, lines, forward=False) is not None
        if is_applied or applied(steps, lines, forward=True) is None:
            misfits.add(path)
    return misfits


def _history(git: Git, head: str) -> Iterator[tuple[str, dict[str, Version | None]]]:
    """Newest first: each commit's first parent, and its versions of what the commit changed."""
    log = git.run(
        *("log", "--first-parent", "--diff-merges=first-parent", "--raw", "-z", "--no-abbrev"),
        *("--no-renames", "--no-color", "--no-show-signature", "--no-relative"),
        *("--ignore-submodules=none", "--format=commit %P", f"-n{_COMMITS_SEARCHED}", head, "--"),
    )
    commits: list[tuple[str, dict[str, Version | None]]] = []
    for parents, mode, blob, name in _LOG_ENTRY.findall(log):
        if not mode:
            commits.append((parents.decode().partition(" ")[0], {}))
        else:
            old = Version(mode.decode(), blob.decode()) if int(mode) else None
            commits[-1][1][path_text(name)] = old
    return (each for each in commits if each[0])
