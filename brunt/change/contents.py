"""A changed file's two versions as lines to review, or the reason why there are none."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from brunt.change.listing import Delta, Listing
from brunt.change.weave import TextPair
from brunt.repo import filetypes
from brunt.repo.filecontent import has_statements, is_binary
from brunt.repo.limits import MAX_FILE_BYTES, MAX_NOTEBOOK_BYTES
from brunt.repo.lines import LFS_POINTER, size_limit, text_lines
from brunt.repo.snapshot import Version, read_versions
from brunt.text import decode


@dataclass(frozen=True)
class Unread:
    """A changed path that no reviewer gets."""

    state: Literal["skipped", "failed"]
    reason: str


def read_contents(
    listing: Listing, deltas: Sequence[Delta]
) -> Iterator[tuple[Delta, bytes, bytes]]:
    nothing = Version("", b"")
    for limit in (MAX_FILE_BYTES, MAX_NOTEBOOK_BYTES):
        group = [delta for delta in deltas if size_limit(delta.path) == limit]
        sides = [side for delta in group for side in (delta.old, delta.new)]
        versions = [side if side and side.is_regular else nothing for side in sides]
        contents = read_versions(listing.head.git, versions, limit + 1)
        yield from zip(group, contents, contents, strict=True)


def text_pair(delta: Delta, old: bytes, new: bytes) -> TextPair | Unread:
    if delta.fragment:
        return TextPair([], [], [])  # the patch gives its rows
    before = text_lines(delta.path, old)
    after = text_lines(delta.path, new)
    if delta.fragment is not None:
        after = (
            "the patch does not hold its content; use `git diff --text` without -C, or `diff -uN`"
        )
    if delta.new is None and (isinstance(before, str) or isinstance(after, str)):
        return Unread("skipped", "deleted, and its content could not be read as text")
    if isinstance(before, str) and not new and delta.fragment is None:
        return Unread("skipped", "emptied, and its content could not be read as text")
    if not isinstance(after, str):
        return TextPair([] if isinstance(before, str) else before[0], *after)
    # Content alone exempts only a file that nothing marks as text.
    pointer = bool(LFS_POINTER.fullmatch(new))
    was_text = bool(old) and not isinstance(before, str)
    if pointer and not filetypes.is_source(delta.path):
        return Unread("skipped", "Git LFS pointer")
    must_be_text = filetypes.is_text(delta.path) or new.startswith(b"#!") or was_text
    is_opaque = delta.fragment is not None and not filetypes.skip_reason(delta.path)
    if not must_be_text and (is_opaque or is_binary(new) or _is_other_data(new)):
        return Unread("skipped", filetypes.BINARY)
    if old and delta.old and delta.new and delta.old.content == delta.new.content:
        return TextPair([], [], [])  # only its name or mode changed
    return Unread("failed", after)


def _is_other_data(data: bytes) -> bool:
    """Mostly text, but with NUL bytes and no code."""
    text = decode(data)
    return "\0" in text and not has_statements(text.replace("\0", ""))
