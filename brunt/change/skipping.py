"""Decides which changed files are not reviewed because of their type, such as lock files."""

import re
from collections.abc import Container
from typing import Literal, NamedTuple

from brunt.change.listing import Delta
from brunt.repo import filecontent, filetypes
from brunt.repo.limits import MAX_FILE_BYTES
from brunt.text import decode, split_lines

_UNTRACKED = "untracked, and not a source file"
_WAS_CREDENTIAL_FILE = "it was the credential file {}, so it is withheld; review it yourself"
_CODE_IN_CREDENTIAL_FILE = (
    "it is named as a credential file but seems to hold code, so it is withheld; "
    "move the code to another file, or ignore it"
)
_PACKAGE = re.compile(r"(.*/)?node_modules/(?:@[^/]+/)?[^/.][^/]*/")


class Unread(NamedTuple):
    """What becomes of a changed path that no reviewer gets."""

    state: Literal["skipped", "failed"]
    reason: str


def unread_by_type(delta: Delta, old: bytes, new: bytes, changed: Container[str]) -> Unread | None:
    """None for a file to review. `changed` holds all paths of the change."""
    if delta.fragment:
        old, new = (_fragment_without(delta, mark) for mark in "+-")
    if delta.untracked and (reason := untracked_reason(delta.path, new)):
        return Unread("skipped", reason)
    if delta.is_link and not filetypes.is_installed(delta.path):
        return None  # a name says nothing of where a link points
    if unread := _credential_file(delta, old, new):
        return unread
    kind = skipped_as(delta.path, new if delta.new else old, delta, changed)
    if kind == filetypes.MINIFIED and filecontent.is_handwritten(_added_lines(old, new)):
        return None
    return Unread("skipped", kind) if kind else None


def skipped_as(path: str, data: bytes, delta: Delta, changed: Container[str] = ()) -> str | None:
    """The type that the file's name suggests, if `data` bears it out and such files are skipped."""
    kind = filetypes.skip_reason(path)
    if kind == filetypes.WITHHELD:
        return None if filecontent.is_plainly_code(path, decode(data)) else kind
    if filetypes.is_installed(path):
        # A package manager replaces a whole package. An edit to a part of one is made by hand.
        package = _PACKAGE.match(path)
        if delta.new is None or (package and f"{package[0]}package.json" in changed):
            return kind
        kind = None if delta.is_link else filetypes.skip_reason(path.rpartition("/")[2])
    if kind is None:
        return None
    if delta.fragment == () and delta.new:  # the patch says only that it is binary
        return kind if kind in (filetypes.MEDIA, filetypes.BINARY) else None
    whole = delta.fragment is None and len(data) <= MAX_FILE_BYTES
    if len(data) > MAX_FILE_BYTES:
        data = data[: data.rfind(b"\n", len(data) // 2) + 1] or data
    return kind if filecontent.is_of_kind(kind, path, data, whole=whole) else None


def untracked_reason(path: str, data: bytes) -> str | None:
    """Why an untracked file is not taken for a part of the project."""
    belongs = filetypes.is_project_file(path) or data.startswith(b"#!")
    if belongs and not filetypes.is_installed(path):
        is_sql = path.lower().endswith(".sql")
        return "untracked database dump" if is_sql and filecontent.is_dump(data) else None
    return filetypes.skip_reason(path) or _UNTRACKED


def _credential_file(delta: Delta, old: bytes, new: bytes) -> Unread | None:
    def is_withheld(path: str, data: bytes) -> bool:
        return skipped_as(path, data, delta) == filetypes.WITHHELD

    source, is_named = delta.old_path, filetypes.is_credential_file(delta.path)
    moved = bool(source and filetypes.is_credential_file(source) and is_withheld(source, old))
    if not moved and not (is_named and is_withheld(delta.path, new if delta.new else old)):
        return None
    if moved and filetypes.is_project_file(delta.path) and not is_named:
        return Unread("failed", _WAS_CREDENTIAL_FILE.format(source))
    added = _added_lines(b"" if source else old, new)
    if filecontent.may_run(added) and not (delta.untracked or filecontent.is_binary(new)):
        why = _CODE_IN_CREDENTIAL_FILE if is_named else _WAS_CREDENTIAL_FILE.format(source)
        return Unread("failed", why)
    return Unread("skipped", filetypes.WITHHELD)


def _fragment_without(delta: Delta, mark: str) -> bytes:
    return "".join(f"{row.text}\n" for row in delta.fragment or () if row.mark != mark).encode()


def _added_lines(old: bytes, new: bytes) -> str:
    known = set(split_lines(decode(old)))
    return "\n".join(line for line in split_lines(decode(new)) if line not in known)
