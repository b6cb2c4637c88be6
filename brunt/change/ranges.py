"""Lists a range of commits, the staged files or the working tree."""

import os
import re
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

from brunt.change.base import (
    Base,
    default_base,
    named_base,
    named_commit,
    require_a_change,
    short_name,
)
from brunt.change.listing import Delta, InputKind, Listing, head_overlay
from brunt.errors import BruntError
from brunt.repo.git import Git
from brunt.repo.snapshot import Snapshot, Version, disk_version, path_text

_ABSENT = "000000"


def list_range(git: Git, spec: str) -> Listing:
    """`A..B` and `A...B` are what B adds; `C^!` is one commit; `A` runs up to the working tree."""
    if spec.endswith("^!"):
        head = named_commit(git, spec.removesuffix("^!"))
        headers = git.run("cat-file", "commit", head).partition(b"\n\n")[0]
        base = Base(spec, named_commit(git, f"{head}^") if b"\nparent " in headers else None)
    elif ends := re.fullmatch(r"(.*?)\.\.\.?(.*)", spec):
        head = named_commit(git, ends[2] or "HEAD")
        base = _noting_if_reversed(named_base(git, ends[1] or "HEAD", head), ends[2], head)
        if not ends[1] and base.commit == head:  # as from "$BASE..HEAD" with no BASE
            raise BruntError(
                f"The range '{spec}' has no start, and so holds no commit. "
                "Name the base, as in `brunt scan origin/main..HEAD`."
            )
    else:
        return list_working_tree(git, spec)
    label = re.sub(r"\b([0-9a-f]{12})[0-9a-f]{28,}\b", r"\1", short_name(spec))
    return _listing(git, "range", label, _diff(git, base.commit, head), base, head)


def list_staged(git: Git) -> Listing:
    head = git.resolve("HEAD")
    deltas = _diff(git, head, "--cached")
    listing = _listing(git, "staged", "staged changes", deltas, Base("HEAD", head), head)
    return replace(listing, uncommitted=frozenset(head_overlay(deltas)))


def list_working_tree(git: Git, since: str | None = None) -> Listing:
    head = git.resolve("HEAD")
    if since is not None:
        base = named_base(git, since, head or named_commit(git, "HEAD"), uncommitted=True)
    else:
        base = default_base(git, head) if head else Base("", None)
    label = f"work since {base.name}" if head else "uncommitted work"
    listing = _list_since(git, "working-tree", label, base, head)
    if since is None:
        require_a_change(listing, guessed=base.guessed)
    if head and not listing.deltas:
        return replace(listing, notes=_noting_if_reversed(base, "HEAD", head).notes)
    return listing


def _noting_if_reversed(base: Base, end: str, head: str) -> Base:
    if base.commit != head or base.tip == head or base.notes:
        return base
    start, end = base.name, end or "HEAD"
    note = f"{end} adds nothing to {start}, which is ahead of it. Did you mean {end}..{start}?"
    return replace(base, notes=(note,))


def list_everything(git: Git) -> Listing:
    """Every file of the working tree, as if it had just been added."""
    return _list_since(git, "audit", "all files", Base("", None), git.resolve("HEAD"))


def tracked_files(git: Git, head: str | None) -> Snapshot:
    """The working tree, less its untracked files."""
    return Snapshot(git, head, head_overlay(_diff_working_tree(git, head)))


def _diff_working_tree(git: Git, commit: str | None) -> list[Delta]:
    index = git.root / git.line("rev-parse", "--git-path", "index")
    with tempfile.TemporaryDirectory(prefix="brunt-") as scratch:
        # `git diff` refreshes the index on disk, so it gets a copy.
        copy = Path(scratch, "index")
        if index.exists():
            shutil.copy2(index, copy)
        return _diff(git.with_variables(GIT_INDEX_FILE=str(copy)), commit)


def _list_since(git: Git, kind: InputKind, label: str, base: Base, head: str | None) -> Listing:
    deltas = _diff_working_tree(git, base.commit)
    uncommitted = deltas if base.commit == head else _diff_working_tree(git, head)
    by_path = {delta.path: delta for delta in deltas}
    untracked = _untracked(git)
    for delta in untracked:
        # After `git rm --cached`, a path is both deleted and untracked.
        known = by_path.get(delta.path)
        by_path[delta.path] = replace(delta, old=known.old) if known else delta
    listing = _listing(git, kind, label, list(by_path.values()), base, head)
    return replace(listing, uncommitted=frozenset(head_overlay(uncommitted + untracked)))


def _listing(
    git: Git, kind: InputKind, label: str, deltas: list[Delta], base: Base, head: str | None
) -> Listing:
    before = Snapshot(git, base.commit)
    after = Snapshot(git, head if kind == "range" else base.commit, head_overlay(deltas), before)
    return Listing(kind, label, tuple(deltas), before, after, head, base.tip, base.notes)


def _untracked(git: Git) -> list[Delta]:
    names = git.run("ls-files", "--others", "--exclude-standard", "-z").split(b"\0")[:-1]
    return [
        Delta(path_text(name.rstrip(b"/")), None, version, untracked=True)
        for name in names
        if (version := disk_version(git.root / os.fsdecode(name)))
    ]


def _diff(git: Git, commit: str | None, *end: str) -> list[Delta]:
    """From `commit`, or from nothing, up to `end`, or else up to the working tree."""
    output = git.run(
        *("diff", "--raw", "-z", "--no-abbrev", "-M", "-l3000", "--no-color", "--no-ext-diff"),
        *("--no-textconv", "--no-relative", "--ignore-submodules=none", f"-O{os.devnull}"),
        *(commit or git.empty_tree(), *end, "--"),
    )
    fields = iter(output.split(b"\0")[:-1])
    deltas = []
    for about in fields:
        old_mode, new_mode, old_id, new_id, status = about[1:].decode().split()
        old_path = path_text(next(fields)) if status.startswith("R") else None
        name = next(fields)
        if status == "U":
            raise BruntError(f"{path_text(name)} has a merge conflict. Resolve it, then scan.")
        content = new_id if new_id.strip("0") else git.root / os.fsdecode(name)
        old = None if old_mode == _ABSENT else Version(old_mode, old_id)
        new = None if new_mode == _ABSENT else Version(new_mode, content)
        deltas.append(Delta(path_text(name), old, new, old_path))
    return deltas
