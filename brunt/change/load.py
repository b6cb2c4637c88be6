"""Turns a listing into a Change: every path becomes a file to review, or gets a reason."""

import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from brunt.change.comparing import Comparison, compare
from brunt.change.contents import Unread, read_contents, text_pair
from brunt.change.listing import Delta, Listing
from brunt.change.new_secrets import NewSecret, find_new_secrets
from brunt.change.remarks import target_of
from brunt.change.skipping import kept_back, stray_reason
from brunt.change.weave import TextPair, weave
from brunt.errors import BruntError
from brunt.repo import filetypes
from brunt.repo.encrypted import encrypted_paths
from brunt.repo.filecontent import is_binary
from brunt.repo.languages import extension
from brunt.repo.limits import MAX_FILES, MAX_LINE_LENGTH
from brunt.repo.reader import Exclusion, Reader
from brunt.repo.rows import ChangedFile, Row
from brunt.repo.snapshot import SYMLINK

EMPTY = "empty file"
IGNORED_BY_CHANGE = (
    "withheld by an `ignore` that the base lacks; merge that setting first, or pass --trust-change"
)
_OUTSIDE = "outside --scope"
_ENCRYPTED = "git encrypts it, so it is withheld; ignore it, or pass --trust-change"
_UNSEEN_TARGET = "it became a link to {}, which is not reviewed; review it yourself, or ignore it"


@dataclass(frozen=True)
class Change:
    listing: Listing
    files: tuple[ChangedFile, ...]  # in path order; deleted and merely renamed ones too
    unread: Mapping[str, Unread]
    new_secrets: tuple[NewSecret, ...]  # the rows of text that is never sent are blank
    reader: Reader  # for any further text that is sent with it


@dataclass
class _Loaded:
    """What has become of the paths so far."""

    unread: dict[str, Unread] = field(default_factory=dict)
    private: dict[str, str] = field(default_factory=dict)  # withheld, though no name says so
    compared: list[Comparison] = field(default_factory=list)
    unsent: dict[str, Delta] = field(default_factory=dict)  # with text for the secret check alone


def load_change(listing: Listing, excluded: Exclusion, scope: Sequence[str] = ()) -> Change:
    loaded = _Loaded()
    unread = loaded.unread
    reader = Reader(listing.head, lambda path: excluded(path) or loaded.private.get(path))
    deltas = {delta.path: delta for delta in sorted(listing.deltas, key=lambda delta: delta.path)}
    for delta, old, new in read_contents(listing, _apply_policy(listing, excluded, scope, loaded)):
        outcome = kept_back(delta, old, new, deltas) or compare(listing, delta, old, new, reader)
        if isinstance(outcome, Unread):
            _keep_back(delta, old, new, outcome, loaded)
        else:
            loaded.compared.append(outcome)
    _check_count(sum(each.delta.path not in unread for each in loaded.compared))
    masked = reader.mask_change(_weave_files(listing, deltas, loaded), unread)
    secrets = find_new_secrets(listing, masked, unread, loaded.unsent.values(), reader)
    for delta in deltas.values():
        if delta.path not in unread and (target := _unseen_target(delta, listing, deltas, reader)):
            unread[delta.path] = Unread("failed", _UNSEEN_TARGET.format(target))
    files = {each.file.path: each.file for each in masked if each.file.path not in unread}
    for path, delta in deltas.items():
        if path not in files and _is_gone(delta, excluded, scope):
            files[path] = _file(delta, ())
        elif path in files and not (files[path].changed or files[path].remarks):
            unread[path] = Unread("skipped", _unchanged_reason(delta))
    return Change(listing, tuple(files[path] for path in sorted(files)), unread, secrets, reader)


def in_scope(path: str, scope: Sequence[str]) -> bool:
    return not scope or any(part in (".", path) or path.startswith(f"{part}/") for part in scope)


def _apply_policy(
    listing: Listing, excluded: Exclusion, scope: Sequence[str], loaded: _Loaded
) -> list[Delta]:
    """Settles what the scope and the policy leave out. Gives the files to read."""
    on_disk = [d.path for d in listing.deltas if d.new and isinstance(d.new.content, Path)]
    encrypted = dict.fromkeys(encrypted_paths(listing.head.git, on_disk), _ENCRYPTED)
    loaded.private |= encrypted
    wanted = []
    for delta in listing.deltas:
        path = delta.path
        if not in_scope(path, scope):
            loaded.unread[path] = Unread("skipped", _OUTSIDE)
            if _was_credential_file(delta) or (delta.untracked and not filetypes.is_source(path)):
                loaded.private[path] = _OUTSIDE
        elif reason := excluded(path):
            loaded.unread[path] = Unread(
                "failed" if reason == IGNORED_BY_CHANGE else "skipped", reason
            )
            if delta.new and not delta.untracked and path not in encrypted:
                loaded.unsent[path] = delta
        elif path in encrypted:
            loaded.unread[path] = Unread("failed", _ENCRYPTED)
        else:
            wanted.append(delta)
    _check_count(sum(not (d.untracked or filetypes.skip_reason(d.path)) for d in wanted))
    return wanted


def _was_credential_file(delta: Delta) -> bool:
    return bool(delta.old_path and filetypes.is_credential_file(delta.old_path))


def _check_count(files: int) -> None:
    if files > MAX_FILES:
        raise BruntError(
            f"The change has {files:,} files to review, and the limit is {MAX_FILES:,}. "
            "Scan it in parts with --scope, or ignore folders in brunt.config.yaml."
        )


def _keep_back(delta: Delta, old: bytes, new: bytes, unread: Unread, loaded: _Loaded) -> None:
    path = delta.path
    loaded.unread[path] = unread
    if delta.untracked or _was_credential_file(delta):
        loaded.private[path] = unread.reason
    is_credential_file = filetypes.is_credential_file(path) or _was_credential_file(delta)
    if delta.untracked and (is_credential_file or stray_reason(path, new)):
        return  # it is no part of the change
    if is_credential_file and isinstance(pair := text_pair(delta, old, new), TextPair):
        loaded.compared.append(Comparison(delta, pair))  # to mask its secrets in other files
    elif delta.new and not is_binary(new):
        loaded.unsent[path] = delta


def _weave_files(
    listing: Listing, deltas: Mapping[str, Delta], loaded: _Loaded
) -> list[ChangedFile]:
    files = []
    woven = weave([each.pair for each in loaded.compared], listing.head.git.env)
    for (delta, _, remarks), rows in zip(loaded.compared, woven, strict=True):
        file = _file(delta, delta.fragment or rows, remarks)
        if why := _over_limit(file):
            loaded.unread.setdefault(file.path, Unread("failed", why))
        else:
            files.append(file)
        if why or extension(file.path) == "ipynb":
            loaded.unsent[file.path] = deltas[file.path]
    return files


def _unseen_target(
    delta: Delta, listing: Listing, deltas: Mapping[str, Delta], reader: Reader
) -> str | None:
    """A source file that gives way to a link now runs what the link points to."""
    if not (delta.old and delta.old.is_regular and delta.new and delta.new.mode == SYMLINK):
        return None
    target = target_of(delta, delta.new, listing.head.git)
    path = posixpath.normpath(posixpath.join(posixpath.dirname(delta.path), target))
    if not filetypes.is_source(delta.path) or path not in listing.head.files:
        return None
    is_new = path in deltas and deltas[path].old is None
    is_unseen = reader.withheld(path) or (not is_new and filetypes.starts_to_run(path, delta.path))
    return path if is_unseen else None


def _is_gone(delta: Delta, excluded: Exclusion, scope: Sequence[str]) -> bool:
    """Source that is deleted unreadable, or moves out of sight, is gone for all that used it."""
    old = delta.old_path or (delta.new is None and filetypes.is_source(delta.path) and delta.path)
    return bool(old and in_scope(old, scope) and not (excluded(old) or filetypes.skip_reason(old)))


def _file(delta: Delta, rows: tuple[Row, ...], remarks: tuple[str, ...] = ()) -> ChangedFile:
    rows = rows or (Row(" ", 1, ""),)  # a finding about the file's name, mode or link needs a row
    whole = delta.fragment is None
    return ChangedFile(delta.path, delta.status, rows, delta.old_path, whole, remarks)


def _over_limit(file: ChangedFile) -> str | None:
    if extension(file.path) == "ipynb" and not file.whole:
        return "a notebook needs its whole file; scan the patch inside its repository"
    for index in file.changed:
        mark, number, text = file.rows[index]
        if mark == "+" and len(text) > MAX_LINE_LENGTH:
            return (
                f"line {number} has {len(text):,} characters, and the limit is "
                f"{MAX_LINE_LENGTH:,}; break it up, or ignore the file"
            )
    return None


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
