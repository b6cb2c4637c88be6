"""Turns a listing into a Change: every path becomes a file to review, or gets a reason."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from brunt.change.contents import Unread, read_contents, text_pair
from brunt.change.listing import Delta, Listing
from brunt.change.weave import weave
from brunt.errors import BruntError
from brunt.repo import filetypes
from brunt.repo.encrypted import encrypted_paths
from brunt.repo.languages import extension
from brunt.repo.limits import MAX_FILES, MAX_LINE_LENGTH
from brunt.repo.reader import Exclusion, Reader
from brunt.repo.rows import ChangedFile, Row
from brunt.repo.secrets import Secret

EMPTY = "empty file"
_OUTSIDE = "outside --scope"
_POSING = "it was the credential file {}, so it is withheld; review it yourself"
_ENCRYPTED = "git encrypts it, so it is withheld; ignore it, or pass --trust-change"


@dataclass(frozen=True)
class Change:
    listing: Listing
    files: tuple[ChangedFile, ...]  # in path order; deleted and merely renamed ones too
    unread: Mapping[str, Unread]
    new_secrets: tuple[tuple[ChangedFile, int, Secret], ...]  # each with its row
    reader: Reader  # for any further text that is sent with it


def load_change(listing: Listing, excluded: Exclusion, scope: Sequence[str] = ()) -> Change:
    unread: dict[str, Unread] = {}
    wanted = []
    on_disk = [d.path for d in listing.deltas if d.new and isinstance(d.new.content, Path)]
    encrypted = dict.fromkeys(encrypted_paths(listing.head.git, on_disk), _ENCRYPTED)
    private = encrypted | {d.path: why for d in listing.deltas if (why := _private(d))}
    reader = Reader(listing.head, lambda path: excluded(path) or private.get(path))
    for delta in sorted(listing.deltas, key=lambda delta: delta.path):
        inside = in_scope(delta.path, scope)
        reason = reader.withheld(delta.path, delta.new or delta.old) if inside else _OUTSIDE
        if reason == filetypes.WITHHELD and _is_named_as_source(delta):
            unread[delta.path] = Unread("failed", _POSING.format(delta.old_path))
        elif reason:
            unread[delta.path] = Unread("failed" if reason == _ENCRYPTED else "skipped", reason)
        # Credential files are read here too, only to tell whether they gain a secret.
        if reason is None or (reason == filetypes.WITHHELD and not delta.untracked):
            wanted.append(_as_new_if_unseen(delta, excluded))
    if len(wanted) > MAX_FILES:
        raise BruntError(
            f"The change has {len(wanted):,} files to review, and the limit is {MAX_FILES:,}. "
            "Scan it in parts with --scope, or ignore folders in brunt.config.yaml."
        )
    woven = _weave_files(listing, wanted, unread)
    masked = reader.mask_change([file for file in woven if _within_limits(file, unread)])
    files = [each.file for each in masked if each.file.path not in unread]
    by_path = {delta.path: delta for delta in wanted}
    for file in files:
        if not file.changed:
            unread[file.path] = Unread("skipped", _unchanged_reason(by_path[file.path]))
    secrets = tuple((each.file, *found) for each in masked for found in each.new_secrets)
    files += _gone_unread(listing, by_path, files, excluded, scope)
    files.sort(key=lambda file: file.path)
    return Change(listing, tuple(files), unread, secrets, reader)


def _gone_unread(
    listing: Listing,
    wanted: Container[str],
    files: Sequence[ChangedFile],
    excluded: Exclusion,
    scope: Sequence[str],
) -> list[ChangedFile]:
    """Source that is deleted unreadable, or moves out of sight, is gone for all that used it."""
    read = {file.path for file in files}

    def is_gone(delta: Delta) -> bool:
        if delta.path in wanted:
            return delta.new is None and delta.path not in read and _is_named_as_source(delta)
        old = delta.old_path
        return bool(
            old and in_scope(old, scope) and not (excluded(old) or filetypes.skip_reason(old))
        )

    return [_file(delta, ()) for delta in listing.deltas if is_gone(delta)]


def in_scope(path: str, scope: Sequence[str]) -> bool:
    return not scope or any(part in (".", path) or path.startswith(f"{part}/") for part in scope)


def _is_named_as_source(delta: Delta) -> bool:
    return filetypes.is_source(delta.path) and not filetypes.is_credential_file(delta.path)


def _private(delta: Delta) -> str | None:
    """Why a file is withheld for where it came from."""
    if delta.old_path and filetypes.is_credential_file(delta.old_path):
        return filetypes.WITHHELD
    if delta.untracked and not filetypes.is_source(delta.path):
        return filetypes.skip_reason(delta.path) or "untracked, and not a source file"
    return None


def _as_new_if_unseen(delta: Delta, excluded: Exclusion) -> Delta:
    """Content that comes from where reviews do not look is new, however little it changed."""
    source = delta.old_path
    was_unseen = source and not filetypes.skip_reason(delta.path) and filetypes.skip_reason(source)
    if was_unseen or (source and excluded(source)) or (delta.old and not delta.old.is_regular):
        return replace(delta, old=None, old_path=None, fragment=delta.fragment and ())
    return delta


def _weave_files(
    listing: Listing, deltas: Sequence[Delta], unread: dict[str, Unread]
) -> list[ChangedFile]:
    files, whole, pairs = [], [], []
    for delta, old, new in read_contents(listing, deltas):
        if delta.fragment:
            files.append(_file(delta, delta.fragment))
        elif isinstance(pair := text_pair(delta, old, new), Unread):
            unread.setdefault(delta.path, pair)
        else:
            whole.append(delta)
            pairs.append(pair)
    files += map(_file, whole, weave(pairs, listing.head.git.env))
    return files


def _file(delta: Delta, rows: tuple[Row, ...]) -> ChangedFile:
    rows = rows or (Row(" ", 1, ""),)  # a finding about the file's old name needs a row
    return ChangedFile(delta.path, delta.status, rows, delta.old_path, delta.fragment is None)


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
