"""Turns a listing into a Change: every path becomes a file to review, or gets a reason."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from brunt.change import filetypes
from brunt.change.gate import clear
from brunt.change.languages import extension
from brunt.change.limits import (
    MAX_FILE_BYTES,
    MAX_FILES,
    MAX_LINE_LENGTH,
    MAX_NOTEBOOK_BYTES,
    megabytes,
)
from brunt.change.listing import Delta, Listing
from brunt.change.model import ChangedFile, Row
from brunt.change.notebook import notebook_code
from brunt.change.secrets import Secret
from brunt.change.snapshot import SUBMODULE, Version, read_versions
from brunt.change.weave import TextPair, weave
from brunt.errors import BruntError
from brunt.text import decode, split_lines

# Gives the reason why the policy leaves a path out. Nothing of such a file is ever sent.
Exclusion = Callable[[str], str | None]

EMPTY = "empty file"
_POSING = "it was the credential file {}, so it is withheld; review it yourself"
_LFS_POINTER = re.compile(rb"version https://git-lfs\S+\r?\noid sha256:\w{64}\r?\nsize \d+\s*")


@dataclass(frozen=True)
class Unread:
    """A changed path that no reviewer gets."""

    state: Literal["skipped", "failed"]
    reason: str


@dataclass(frozen=True)
class Change:
    listing: Listing
    files: tuple[ChangedFile, ...]  # in path order; deleted and merely renamed ones too
    unread: Mapping[str, Unread]
    new_secrets: tuple[tuple[ChangedFile, int, Secret], ...]  # each with its row
    excluded: Exclusion


def load_change(listing: Listing, excluded: Exclusion, scope: Sequence[str] = ()) -> Change:
    unread: dict[str, Unread] = {}
    wanted = []
    for delta in sorted(listing.deltas, key=lambda delta: delta.path):
        inside = in_scope(delta.path, scope)
        reason = _skip_reason(delta, excluded) if inside else "outside --scope"
        if reason == filetypes.WITHHELD and _poses_as_source(delta):
            unread[delta.path] = Unread("failed", _POSING.format(delta.old_path))
        elif reason:
            unread[delta.path] = Unread("skipped", reason)
        # Credential files are read here too, only to tell whether they gain a secret.
        if reason is None or (reason == filetypes.WITHHELD and not delta.untracked):
            wanted.append(_as_new_if_unseen(delta, excluded))
    if len(wanted) > MAX_FILES:
        raise BruntError(
            f"The change has {len(wanted):,} files to review, and the limit is {MAX_FILES:,}. "
            "Scan it in parts with --scope, or ignore folders in brunt.config.yaml."
        )
    env = listing.head.git.env
    woven = _weave_files(listing, wanted, unread)
    cleared = clear([file for file in woven if _within_limits(file, unread)], env)
    files = [each.file for each in cleared if each.file.path not in unread]
    by_path = {delta.path: delta for delta in wanted}
    for file in files:
        if not file.changed:
            unread[file.path] = Unread("skipped", _unchanged_reason(by_path[file.path]))
    secrets = tuple((each.file, *found) for each in cleared for found in each.new_secrets)
    # Source that moves to where reviews do not look is gone for all that used it.
    files += [
        _file(delta, ())
        for delta in listing.deltas
        if delta.old_path and delta.path not in by_path and in_scope(delta.old_path, scope)
        if not (excluded(delta.old_path) or filetypes.skip_reason(delta.old_path))
    ]
    files.sort(key=lambda file: file.path)
    return Change(listing, tuple(files), unread, secrets, excluded)


def in_scope(path: str, scope: Sequence[str]) -> bool:
    return not scope or any(part in (".", path) or path.startswith(f"{part}/") for part in scope)


def _poses_as_source(delta: Delta) -> bool:
    return filetypes.is_source(delta.path) and not filetypes.is_credential_file(delta.path)


def _skip_reason(delta: Delta, excluded: Exclusion) -> str | None:
    version = delta.new or delta.old
    assert version is not None
    if version.mode == SUBMODULE:
        return "submodule"
    if not version.is_regular:
        return "symlink, not followed"
    if reason := excluded(delta.path) or filetypes.skip_reason(delta.path):
        return reason
    if delta.old_path and filetypes.is_credential_file(delta.old_path):
        return filetypes.WITHHELD
    if delta.untracked and not filetypes.is_source(delta.path):
        return "untracked, and not a source file"
    return None


def _as_new_if_unseen(delta: Delta, excluded: Exclusion) -> Delta:
    """Content that comes from where reviews do not look is new, however little it changed."""
    source = delta.old_path
    was_unseen = source and not filetypes.skip_reason(delta.path) and filetypes.skip_reason(source)
    if was_unseen or (source and excluded(source)) or (delta.old and not delta.old.is_regular):
        return replace(delta, old=None, old_path=None)
    return delta


def _weave_files(
    listing: Listing, deltas: Sequence[Delta], unread: dict[str, Unread]
) -> list[ChangedFile]:
    files, whole, pairs = [], [], []
    for delta, old, new in _contents(listing, deltas):
        if delta.fragment:
            files.append(_file(delta, delta.fragment))
        elif isinstance(pair := _text_pair(delta, old, new), Unread):
            unread.setdefault(delta.path, pair)
        else:
            whole.append(delta)
            pairs.append(pair)
    files += map(_file, whole, weave(pairs, listing.head.git.env))
    return files


def _file(delta: Delta, rows: tuple[Row, ...]) -> ChangedFile:
    rows = rows or (Row(" ", 1, ""),)  # a finding about the file's old name needs a row
    return ChangedFile(delta.path, delta.status, rows, delta.old_path, delta.fragment is None)


def _size_limit(path: str) -> int:
    return MAX_NOTEBOOK_BYTES if extension(path) == "ipynb" else MAX_FILE_BYTES


def _contents(listing: Listing, deltas: Sequence[Delta]) -> Iterator[tuple[Delta, bytes, bytes]]:
    nothing = Version("", b"")
    for limit in (MAX_FILE_BYTES, MAX_NOTEBOOK_BYTES):
        group = [delta for delta in deltas if _size_limit(delta.path) == limit]
        versions = [side or nothing for delta in group for side in (delta.old, delta.new)]
        contents = read_versions(listing.head.git, versions, limit + 1)
        yield from zip(group, contents, contents, strict=True)


def _text_pair(delta: Delta, old: bytes, new: bytes) -> TextPair | Unread:
    same = delta.old and delta.new and delta.old.content == delta.new.content
    if same and delta.fragment is None:
        return TextPair([], [], [])
    before = _lines(delta.path, old)
    after = _lines(delta.path, new)
    if delta.fragment is not None:
        after = (
            "the patch does not hold its content; use `git diff --text` without -C, or `diff -uN`"
        )
    if delta.new is None and (isinstance(before, str) or isinstance(after, str)):
        return Unread("skipped", "deleted, and its content could not be read as text")
    if not isinstance(after, str):
        return TextPair([] if isinstance(before, str) else before[0], *after)
    # Content alone exempts only a file that nothing marks as text.
    pointer = bool(_LFS_POINTER.fullmatch(new))
    was_text = bool(old) and not isinstance(before, str)
    if pointer and not filetypes.is_source(delta.path):
        return Unread("skipped", "Git LFS pointer")
    must_be_text = filetypes.is_text(delta.path) or new.startswith(b"#!") or was_text
    if not must_be_text and (b"\0" in new or delta.fragment is not None):
        return Unread("skipped", "binary file")
    return Unread("failed", after)


def _lines(path: str, data: bytes) -> tuple[list[str], Sequence[int]] | str:
    """The lines to review and their numbers, or why there are none."""
    if b"\0" in data:
        return "it holds NUL bytes, as UTF-16 and binary files do; save it as UTF-8, or ignore it"
    if len(data) > _size_limit(path):
        return f"it is over the limit of {megabytes(_size_limit(path))}; split it, or ignore it"
    if _LFS_POINTER.fullmatch(data):
        return "it is a Git LFS pointer, which hides its code; store it in git, or ignore it"
    if data and extension(path) == "ipynb":
        try:
            return notebook_code(decode(data))
        except ValueError as error:
            return f"it is not a valid notebook ({error}); save it again from Jupyter"
    lines = split_lines(decode(data))
    return lines, range(1, len(lines) + 1)


def _within_limits(file: ChangedFile, unread: dict[str, Unread]) -> bool:
    if extension(file.path) == "ipynb" and not file.whole:
        why = "a notebook needs its whole file; scan the patch inside its repository"
        unread.setdefault(file.path, Unread("failed", why))
        return False
    for index in file.changed:
        mark, number, text = file.rows[index]
        if mark == "+" and len(text) > MAX_LINE_LENGTH:
            why = (
                f"line {number} has {len(text):,} characters, and the limit is "
                f"{MAX_LINE_LENGTH:,}; break it up, or ignore the file"
            )
            unread.setdefault(file.path, Unread("failed", why))
            return False
    return True


def _unchanged_reason(delta: Delta) -> str:
    if delta.old is None or delta.new is None:
        return EMPTY if extension(delta.path) != "ipynb" else "notebook without code"
    if delta.old_path:
        return f"renamed from {delta.old_path}, with no line changed"
    if delta.old.mode != delta.new.mode:
        return f"mode changed to {delta.new.mode[-3:]}, with no line changed"
    if extension(delta.path) == "ipynb":
        return "no code cell changed"
    if delta.old.content == delta.new.content:
        return "no line changed"
    return "only line endings or a byte order mark changed"
