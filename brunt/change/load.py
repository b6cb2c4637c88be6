"""Turns a listing into a Change: every path becomes a file to review, or gets a reason."""

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from brunt.change.contents import FileToDiff, file_to_diff, read_contents, text_pair
from brunt.change.listing import Delta, Listing
from brunt.change.new_secrets import NewSecret, find_new_secrets
from brunt.change.remarks import target_of
from brunt.change.skipping import Unread, unread_by_type, untracked_reason
from brunt.change.weave import TextPair, weave
from brunt.errors import BruntError
from brunt.repo import filetypes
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
_BAD_LINK = "it became a link to {}, which is not reviewed; review it yourself, or ignore it"


@dataclass(frozen=True)
class Change:
    listing: Listing
    files: tuple[ChangedFile, ...]  # in path order; deleted and merely renamed ones too
    unread: Mapping[str, Unread]
    new_secrets: tuple[NewSecret, ...]  # the rows of text that is never sent are blank
    reader: Reader  # for any further text that is sent with it


def load_change(listing: Listing, excluded: Exclusion, scope: Sequence[str] = ()) -> Change:
    return _ChangeLoader(listing, excluded, scope).load()


def in_scope(path: str, scope: Sequence[str]) -> bool:
    return not scope or any(part in (".", path) or path.startswith(f"{part}/") for part in scope)


class _ChangeLoader:
    def __init__(self, listing: Listing, excluded: Exclusion, scope: Sequence[str]) -> None:
        self._listing, self._excluded, self._scope = listing, excluded, scope
        self._deltas = {d.path: d for d in sorted(listing.deltas, key=lambda delta: delta.path)}
        self._unread: dict[str, Unread] = {}
        self._unsent: dict[str, Delta] = {}  # their text is only checked for secrets
        self._private: dict[str, str] = {}  # withheld from look-ups, for a reason of their own
        self._reader = Reader(listing.head, lambda path: excluded(path) or self._private.get(path))

    def load(self) -> Change:
        listing, unread, reader = self._listing, self._unread, self._reader
        masked = reader.mask_change(self._diff(list(self._read(self._apply_policy()))), unread)
        secrets = find_new_secrets(listing, masked, unread, self._unsent.values(), reader)
        for path, delta in self._deltas.items():
            if path not in unread and (target := self._unreviewed_link_target(delta)):
                unread[path] = Unread("failed", _BAD_LINK.format(target))
        files = {each.file.path: each.file for each in masked if each.file.path not in unread}
        for path, delta in self._deltas.items():
            if path not in files and self._removes_source(delta):
                files[path] = _file(delta, ())
            elif path in files and not (files[path].changed or files[path].remarks):
                unread[path] = Unread("skipped", _unchanged_reason(delta))
        return Change(listing, tuple(files[p] for p in sorted(files)), unread, secrets, reader)

    def _apply_policy(self) -> list[Delta]:
        """Settles what the scope and the policy leave out, and gives the files to read."""
        deltas = self._listing.deltas
        on_disk = [d.path for d in deltas if d.new and isinstance(d.new.content, Path)]
        encrypted = dict.fromkeys(self._listing.head.git.encrypted(on_disk), _ENCRYPTED)
        self._private |= encrypted
        wanted = []
        for delta in deltas:
            path = delta.path
            if not in_scope(path, self._scope):
                self._unread[path] = Unread("skipped", _OUTSIDE)
                if _had_credentials(delta) or (delta.untracked and not filetypes.is_source(path)):
                    self._private[path] = _OUTSIDE
            elif why := self._excluded(path):
                self._unread[path] = Unread(
                    "failed" if why == IGNORED_BY_CHANGE else "skipped", why
                )
                if delta.new and not delta.untracked and path not in encrypted:
                    self._unsent[path] = delta
            elif path in encrypted:
                self._unread[path] = Unread("failed", _ENCRYPTED)
            else:
                wanted.append(delta)
        _check_count(sum(not (d.untracked or filetypes.skip_reason(d.path)) for d in wanted))
        return wanted

    def _read(self, deltas: Sequence[Delta]) -> Iterator[FileToDiff]:
        """Gives the files to review, and credential files, whose secrets are masked elsewhere."""
        for delta, old, new in read_contents(self._listing, deltas):
            path = delta.path
            outcome: FileToDiff | Unread | None = unread_by_type(delta, old, new, self._deltas)
            outcome = outcome or file_to_diff(self._listing, delta, old, new, self._reader)
            if isinstance(outcome, FileToDiff):
                yield outcome
                continue
            self._unread[path] = outcome
            if delta.untracked or _had_credentials(delta):
                self._private[path] = outcome.reason
            has_credentials = filetypes.is_credential_file(path) or _had_credentials(delta)
            if delta.untracked and (has_credentials or untracked_reason(path, new)):
                continue  # it is no part of the change
            if has_credentials and isinstance(pair := text_pair(delta, old, new), TextPair):
                yield FileToDiff(delta, pair)
            elif delta.new and not is_binary(new):
                self._unsent[path] = delta

    def _diff(self, texts: Sequence[FileToDiff]) -> list[ChangedFile]:
        _check_count(sum(each.delta.path not in self._unread for each in texts))
        files = []
        woven = weave([each.pair for each in texts], self._listing.head.git.env)
        for (delta, _, remarks), rows in zip(texts, woven, strict=True):
            file = _file(delta, delta.fragment or rows, remarks)
            if why := _over_limit(file):
                self._unread.setdefault(file.path, Unread("failed", why))
            else:
                files.append(file)
            if why or extension(file.path) == "ipynb":
                self._unsent[file.path] = self._deltas[file.path]
        return files

    def _unreviewed_link_target(self, delta: Delta) -> str | None:
        """A source file that is replaced by a link now runs what the link points to."""
        if not (delta.old and delta.old.is_regular and delta.new and delta.new.mode == SYMLINK):
            return None
        target = target_of(delta, delta.new, self._listing.head.git)
        path = posixpath.normpath(posixpath.join(posixpath.dirname(delta.path), target))
        if not filetypes.is_source(delta.path) or path not in self._listing.head.files:
            return None
        is_new = path in self._deltas and self._deltas[path].old is None
        was_not_code = not is_new and filetypes.starts_to_run(path, delta.path)
        return path if was_not_code or self._reader.withheld(path) else None

    def _removes_source(self, delta: Delta) -> bool:
        """Code that used a file breaks even if the file is unreadable, or moves out of review."""
        is_deleted_source = delta.new is None and filetypes.is_source(delta.path)
        old = delta.old_path or (delta.path if is_deleted_source else None)
        if not old or not in_scope(old, self._scope):
            return False
        return not (self._excluded(old) or filetypes.skip_reason(old))


def _had_credentials(delta: Delta) -> bool:
    return bool(delta.old_path and filetypes.is_credential_file(delta.old_path))


def _check_count(files: int) -> None:
    if files > MAX_FILES:
        raise BruntError(
            f"The change has {files:,} files to review, and the limit is {MAX_FILES:,}. "
            "Scan it in parts with --scope, or ignore folders in brunt.config.yaml."
        )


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
