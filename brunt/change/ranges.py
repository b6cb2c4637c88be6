"""Lists a range of commits, the staged files or the working tree."""

import os
import re
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

from brunt.change.listing import Delta, InputKind, Listing, head_overlay
from brunt.errors import BruntError
from brunt.repo.git import Git
from brunt.repo.snapshot import Snapshot, Version, disk_version, path_text

_DEFAULT_BRANCHES = ("origin/HEAD", "origin/main", "origin/master", "main", "master", "trunk")
_ABSENT = "000000"


def list_range(git: Git, spec: str) -> Listing:
    """`A..B` and `A...B` are what B adds; `C^!` is one commit; `A` runs up to the working tree."""
    notes: tuple[str, ...] = ()
    if spec.endswith("^!"):
        head = _commit(git, spec.removesuffix("^!"))
        headers = git.run("cat-file", "commit", head).partition(b"\n\n")[0]
        base = _commit(git, f"{head[:12]}^") if b"\nparent " in headers else None
    elif ends := re.fullmatch(r"(.*?)\.\.\.?(.*)", spec):
        head = _commit(git, ends[2] or "HEAD")
        base = _merge_base(git, ends[1] or "HEAD", head)
        notes = _if_reversed(git, ends[1] or "HEAD", ends[2] or "HEAD") if base == head else ()
    else:
        return list_working_tree(git, spec)
    deltas = _diff(git, base or git.empty_tree(), head)
    label = re.sub(r"\b([0-9a-f]{12})[0-9a-f]{28,}\b", r"\1", spec)
    before, after = Snapshot(git, base), Snapshot(git, head)
    return Listing("range", label, tuple(deltas), before, after, head, notes=notes)


def list_staged(git: Git) -> Listing:
    head = git.resolve("HEAD")
    deltas = _diff(git, "--cached", head or git.empty_tree())
    return _uncommitted_listing(git, "staged", "staged changes", deltas, deltas, head, head)


def list_working_tree(git: Git, since: str | None = None) -> Listing:
    head = git.resolve("HEAD")
    if head is None and since is None:
        return _list_since(git, "working-tree", "uncommitted work", None, None)
    since = _default_branch(git) if since is None else since
    base = _merge_base(git, since, head or _commit(git, "HEAD"))
    listing = _list_since(git, "working-tree", f"work since {since}", base, head)
    is_behind = base == head and not listing.deltas
    return replace(listing, notes=_if_reversed(git, since, "HEAD")) if is_behind else listing


def _if_reversed(git: Git, start: str, end: str) -> tuple[str, ...]:
    """`start` holds all of `end`."""
    if git.resolve(start) == git.resolve(end):
        return ()
    return (f"{end} adds nothing to {start}, which is ahead of it. Did you mean {end}..{start}?",)


def list_everything(git: Git) -> Listing:
    """Every file of the working tree, as if it had just been added."""
    return _list_since(git, "audit", "all files", None, git.resolve("HEAD"))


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
        return _diff(git.with_variables(GIT_INDEX_FILE=str(copy)), commit or git.empty_tree())


def _list_since(
    git: Git, kind: InputKind, label: str, base: str | None, head: str | None
) -> Listing:
    deltas = _diff_working_tree(git, base)
    own = deltas if base == head else _diff_working_tree(git, head)
    by_path = {delta.path: delta for delta in deltas}
    untracked = _untracked(git)
    for delta in untracked:
        # After `git rm --cached`, a path is both deleted and untracked.
        known = by_path.get(delta.path)
        by_path[delta.path] = replace(delta, old=known.old) if known else delta
    deltas = list(by_path.values())
    return _uncommitted_listing(git, kind, label, deltas, own + untracked, base, head)


def _uncommitted_listing(
    git: Git,
    kind: InputKind,
    label: str,
    deltas: list[Delta],
    own: list[Delta],
    base: str | None,
    head: str | None,
) -> Listing:
    after = Snapshot(git, base, head_overlay(deltas))
    uncommitted = frozenset(head_overlay(own))
    return Listing(kind, label, tuple(deltas), Snapshot(git, base), after, head, uncommitted)


def _untracked(git: Git) -> list[Delta]:
    names = git.run("ls-files", "--others", "--exclude-standard", "-z").split(b"\0")[:-1]
    return [
        Delta(path_text(name.rstrip(b"/")), None, version, untracked=True)
        for name in names
        if (version := disk_version(git.root / os.fsdecode(name)))
    ]


def _diff(git: Git, *sides: str) -> list[Delta]:
    output = git.run(
        *("diff", "--raw", "-z", "--no-abbrev", "-M", "-l3000", "--no-color", "--no-ext-diff"),
        *("--no-textconv", "--no-relative", "--ignore-submodules=none", f"-O{os.devnull}"),
        *(*sides, "--"),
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


def _default_branch(git: Git) -> str:
    branches = git.line("for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes")
    names = [ref.split("/", 2)[2] for ref in branches.split()]
    for name in (*_DEFAULT_BRANCHES, git.line("config", "init.defaultBranch")):
        if name in names:
            return name
    if len(names) == 1 and not _is_shallow(git):
        return names[0]
    raise _shallow_error(git, "the default branch") or BruntError(
        "Cannot tell the default branch. Name a range, as in `brunt scan develop..HEAD`."
    )


def _commit(git: Git, name: str) -> str:
    if commit := git.resolve(name):
        return commit
    for other in (f"origin/{name}", *{"main": ["master"], "master": ["main"]}.get(name, [])):
        if git.resolve(other):
            raise BruntError(f"git knows no commit '{name}'. Did you mean '{other}'?")
    if name and os.path.lexists(git.root / name):
        raise BruntError(
            f"'{name}' is a path, not a commit. Use --scope {name} for its changes, or "
            f"`brunt audit {name}` for all of it."
        )
    raise _shallow_error(git, f"'{name}'") or BruntError(
        f"git knows no commit '{name}'. Check the name with `git branch -a`, or fetch it. "
        "To scan a first commit, use `brunt scan 'HEAD^!'`; to scan a folder, use --scope."
    )


def _merge_base(git: Git, since: str, head: str) -> str | None:
    """None stands for the empty tree, which users name to scan from the very start."""
    start = git.resolve(since)
    if start is None and git.resolve(since, "tree") == git.empty_tree():
        return None
    if base := git.line("merge-base", start or _commit(git, since), head):
        return base
    raise _shallow_error(git, f"the merge base with '{since}'") or BruntError(
        f"'{since}' shares no history with {head[:12]}. Name a range within one history."
    )


def _is_shallow(git: Git) -> bool:
    return git.line("rev-parse", "--is-shallow-repository") == "true"


def _shallow_error(git: Git, missing: str) -> BruntError | None:
    if not _is_shallow(git):
        return None
    return BruntError(
        f"This is a shallow clone, and it lacks {missing}. Run "
        "`git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'` "
        "(in GitHub Actions, set `fetch-depth: 0` on actions/checkout)."
    )
