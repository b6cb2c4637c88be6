"""A changed file's two versions as lines to review, or the reason why there are none."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from brunt.change import filetypes
from brunt.change.languages import extension
from brunt.change.limits import MAX_FILE_BYTES, MAX_NOTEBOOK_BYTES, megabytes
from brunt.change.listing import Delta, Listing
from brunt.change.notebook import notebook_code
from brunt.change.snapshot import Version, read_versions
from brunt.change.weave import TextPair
from brunt.text import decode, split_lines

_LFS_POINTER = re.compile(rb"version https://git-lfs\S+\r?\noid sha256:\w{64}\r?\nsize \d+\s*")


@dataclass(frozen=True)
class Unread:
    """A changed path that no reviewer gets."""

    state: Literal["skipped", "failed"]
    reason: str


def _size_limit(path: str) -> int:
    return MAX_NOTEBOOK_BYTES if extension(path) == "ipynb" else MAX_FILE_BYTES


def read_contents(
    listing: Listing, deltas: Sequence[Delta]
) -> Iterator[tuple[Delta, bytes, bytes]]:
    nothing = Version("", b"")
    for limit in (MAX_FILE_BYTES, MAX_NOTEBOOK_BYTES):
        group = [delta for delta in deltas if _size_limit(delta.path) == limit]
        versions = [side or nothing for delta in group for side in (delta.old, delta.new)]
        contents = read_versions(listing.head.git, versions, limit + 1)
        yield from zip(group, contents, contents, strict=True)


def text_pair(delta: Delta, old: bytes, new: bytes) -> TextPair | Unread:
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
    if isinstance(before, str) and not new and delta.fragment is None:
        return Unread("skipped", "emptied, and its content could not be read as text")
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
