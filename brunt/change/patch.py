"""Lists a patch. Where the repository has a patched file, the whole file gives the context.

Policy cannot come from the patch's own words, and the checkout may already hold the patch. So this
also finds the commit that the patch starts from.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from brunt.change.base import default_base
from brunt.change.listing import Delta, Listing, head_overlay
from brunt.change.patch_syntax import FilePatch, line_text, parse_patch
from brunt.errors import BruntError
from brunt.repo.git import Git
from brunt.repo.limits import MAX_FILE_BYTES, MAX_PATCH_BYTES, megabytes
from brunt.repo.rows import Row
from brunt.repo.snapshot import Snapshot, Version, path_text, read_versions
from brunt.text import decode, split_lines

_COMMITS_SEARCHED = 500
_LOG_ENTRY = re.compile(rb"commit ([0-9a-f ]*)\0|:(\d+) \d+ (\w+) \w+ \w+\0([^\0]*)\0")


def list_patch(data: bytes, snapshots: Sequence[Snapshot]) -> Listing:
    """`snapshots` are where to look for the patched files; the first one is HEAD."""
    if len(data) > MAX_PATCH_BYTES:
        raise BruntError(f"The patch is over {megabytes(MAX_PATCH_BYTES)}. Scan it in parts.")
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise BruntError("The patch is UTF-16. Save it as UTF-8: `git diff --output=FILE`.")
    files, checkout = parse_patch(decode(data)), snapshots[0]
    start, tip, unplaced = _find_start(files, checkout)
    paths = sorted({path for file in files for path in (file.old_path, file.path) if path})
    at_hand = [dict(each.read(paths, MAX_FILE_BYTES + 1)) for each in (*snapshots, start)]
    deltas = tuple(_delta(file, at_hand) for file in files if file.old_path or file.path)
    before = dict.fromkeys(delta.path for delta in deltas)
    before |= {d.old_path or d.path: d.old for d in deltas if d.fragment is None}
    base, head = (
        replace(checkout, overlay=overlay, below=checkout)
        for overlay in (before, head_overlay(deltas))
    )
    return Listing(
        "patch", "a patch", deltas, base, head, base_tip=tip, policy_base=start, unplaced=unplaced
    )


def _delta(file: FilePatch, at_hand: Sequence[dict[str, bytes]]) -> Delta:
    old_path, path, hunks = file.old_path, file.path, file.hunks
    texts = None if file.is_opaque else _both_texts(file, at_hand)
    old, new = ("\n".join([*lines, ""]).encode() for lines in texts or ([], []))
    return Delta(
        path=path or old_path or "",
        old=Version(file.steps[0].old_mode, old) if old_path else None,
        new=Version(file.steps[-1].mode, new) if path else None,
        old_path=old_path if path and old_path != path else None,
        fragment=() if file.is_opaque else None if texts or not hunks else tuple(_rows(file)),
        patched_text=(
            "".join(line.value for hunk in hunks for line in hunk.source_lines()).encode(),
            "".join(line.value for hunk in hunks for line in hunk.target_lines()).encode(),
        ),
    )


def _both_texts(
    file: FilePatch, at_hand: Sequence[dict[str, bytes]]
) -> tuple[list[str], list[str]] | None:
    """The whole file before and after, if the patch fits a version at hand in either direction."""
    is_edit = file.old_path and file.path
    for forward in (not file.grows, file.grows) if is_edit else (file.old_path is None,):
        name = file.old_path if forward else file.path
        for data in [files[name] for files in at_hand if name in files] if name else [b""]:
            start = split_lines(decode(data))
            if (end := file.applied(start, forward=forward)) is not None:
                return (start, end) if forward else (end, start)
    return None


def _rows(file: FilePatch) -> Iterator[Row]:
    for hunk in file.hunks:
        number = hunk.target_start + (not hunk.target_length)
        last = max(1, hunk.target_start + max(0, hunk.target_length - 1))
        for line in hunk:
            if line.line_type in ("+", "-", " "):
                yield Row(line.line_type, max(1, min(number, last)), line_text(line.value))
                number += not line.is_removed


def _find_start(
    files: Sequence[FilePatch], head: Snapshot
) -> tuple[Snapshot, str | None, frozenset[str]]:
    """The listing's `policy_base`, `base_tip` and `unplaced`.

    The base is HEAD if the patch is yet to be applied, else the fork point, else an earlier commit.
    """
    git = head.git
    by_path = {file.old_path or file.steps[0].path or "": file for file in reversed(files)}
    if head.commit is None or not (misfits := _misfits(git, by_path, head.files)):
        return head, None, frozenset()
    fork, tip = _fork_point(git, head.commit)
    # The fork point comes first: a later commit may hold policy that a partial patch leaves out.
    if fork and not _misfits(git, by_path, fork.files):
        return fork, tip, frozenset()
    left = set(misfits)
    for parent, before in _history(git, head.commit):
        undone = {path: by_path[path] for path in before if path in by_path}
        left = (left - undone.keys()) | _misfits(git, undone, before)
        if not left:
            return Snapshot(git, parent), tip, frozenset()
    if fork:
        return fork, tip, frozenset()
    added = {path for path in misfits if by_path[path].old_path is None}
    # A file that the patch edits and HEAD lacks belongs to some other project.
    known = {path for path in misfits if path in head.files or by_path[path].path != path}
    return Snapshot(git, head.commit, dict.fromkeys(added)), None, frozenset(known - added)


def _fork_point(git: Git, head: str) -> tuple[Snapshot | None, str | None]:
    """With the base branch's tip. None if it is unknown, or is HEAD, which may hold the patch."""
    with suppress(BruntError):
        base = default_base(git, head)
        if base.commit != head:
            return Snapshot(git, base.commit), base.tip
    return None, None


def _misfits(
    git: Git, patched: Mapping[str, FilePatch], versions: Mapping[str, Version | None]
) -> set[str]:
    """The paths that are not as the patch expects to find them."""
    misfits, by_text = set(), {}
    for path, file in patched.items():
        version = versions.get(path)
        if file.old_path is None or version is None:
            fits = file.old_path is None and version is None
        elif old_id := file.steps[0].old_id:
            fits = str(version.content).startswith(old_id)
        elif fits := version.is_regular and not file.is_opaque:
            by_text[path] = version
        if not fits:
            misfits.add(path)
    contents = read_versions(git, list(by_text.values()), MAX_FILE_BYTES)
    for path, data in zip(by_text, contents, strict=True):
        file, lines = patched[path], split_lines(decode(data))
        is_applied = file.grows and file.applied(lines, forward=False) is not None
        if is_applied or file.applied(lines, forward=True) is None:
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
