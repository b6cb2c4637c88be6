"""What the reviewer gets of a file that is not skipped: two versions as lines, and remarks."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from brunt.change.listing import Delta, Listing
from brunt.change.remarks import file_remarks, link_remark
from brunt.change.skipping import Unread, skipped_as
from brunt.change.weave import TextPair
from brunt.repo import filetypes
from brunt.repo.filecontent import has_statements, is_binary
from brunt.repo.limits import MAX_FILE_BYTES, MAX_NOTEBOOK_BYTES
from brunt.repo.lines import LFS_POINTER, size_limit, text_lines
from brunt.repo.reader import Exclusion, Reader
from brunt.repo.snapshot import Version, read_versions
from brunt.text import decode

_STARTS_TO_RUN = "It did not run this way under its old name, so all of it is new code."
_NOT_IN_PATCH = (
    "the patch does not hold its content; use `git diff --text` without -C, or `diff -uN`"
)
_NO_LINES = TextPair([], [], [])


class FileToDiff(NamedTuple):
    delta: Delta  # as the reviewer sees it: a file that no review saw before counts as added
    pair: TextPair
    remarks: tuple[str, ...] = ()


def read_contents(
    listing: Listing, deltas: Sequence[Delta]
) -> Iterator[tuple[Delta, bytes, bytes]]:
    """Each file with its old and its new bytes. One byte past the limit shows a file too large."""
    nothing = Version("", b"")
    for limit in (MAX_FILE_BYTES, MAX_NOTEBOOK_BYTES):
        group = [delta for delta in deltas if size_limit(delta.path) == limit]
        sides = [side for delta in group for side in (delta.old, delta.new)]
        versions = [side if side and side.is_regular else nothing for side in sides]
        contents = read_versions(listing.head.git, versions, limit + 1)
        yield from zip(group, contents, contents, strict=True)


def file_to_diff(
    listing: Listing, delta: Delta, old: bytes, new: bytes, reader: Reader
) -> FileToDiff | Unread:
    git, remarks = listing.head.git, []
    if any(side and not side.is_regular for side in (delta.old, delta.new)):
        if (remark := link_remark(delta, git)) is None:
            return Unread("skipped", "link or submodule that points where it did")
        remarks.append(reader.mask_text(remark))
    # What no review saw is new code, however little it changed, and its old lines are not sent.
    was_unreviewed = _was_unreviewed(delta, old, reader.excluded)
    if delta.is_link:
        delta, old = replace(delta, fragment=None), b"" if was_unreviewed else old
    elif delta.new and was_unreviewed:
        delta, old = replace(delta, old=None, old_path=None, fragment=delta.fragment and ()), b""
    elif delta.old_path and filetypes.starts_to_run(delta.old_path, delta.path):
        remarks.append(_STARTS_TO_RUN)
        is_missing = delta.fragment is not None or (listing.kind == "patch" and not new)
        delta, old = replace(delta, fragment=() if is_missing else None), b""
    if isinstance(pair := text_pair(delta, old, new), Unread):
        return pair
    if not delta.is_link:
        remarks += file_remarks(delta, old, new, git)
    return FileToDiff(delta, pair, tuple(remarks))


def text_pair(delta: Delta, old: bytes, new: bytes) -> TextPair | Unread:
    if delta.fragment:
        return _NO_LINES  # the patch gives the rows
    before = text_lines(delta.path, old)
    after = text_lines(delta.path, new) if delta.fragment is None else _NOT_IN_PATCH
    if delta.new is None and (isinstance(before, str) or isinstance(after, str)):
        return Unread("skipped", "deleted, and its content could not be read as text")
    if isinstance(before, str) and not new and delta.fragment is None:
        return Unread("skipped", "emptied, and its content could not be read as text")
    if not isinstance(after, str):
        return TextPair([] if isinstance(before, str) else before[0], *after)
    if LFS_POINTER.fullmatch(new) and not filetypes.is_source(delta.path):
        return Unread("skipped", "Git LFS pointer")
    # Binary content skips a file only if neither its name, a #! nor its past says that it is text.
    was_text = bool(old) and not isinstance(before, str)
    must_be_text = filetypes.is_text(delta.path) or new.startswith(b"#!") or was_text
    is_opaque = delta.fragment is not None and not filetypes.skip_reason(delta.path)
    if not must_be_text and (is_opaque or is_binary(new) or _is_data_with_nul_bytes(new)):
        return Unread("skipped", filetypes.BINARY)
    if old and delta.old and delta.new and delta.old.content == delta.new.content:
        return _NO_LINES  # only its name or mode changed
    return Unread("failed", after)


def _was_unreviewed(delta: Delta, old: bytes, excluded: Exclusion) -> bool:
    if delta.old is None:
        return False
    if source := delta.old_path:
        return bool(excluded(source) or filetypes.skip_reason(source))
    return not delta.old.is_regular or bool(old and skipped_as(delta.path, old, delta))


def _is_data_with_nul_bytes(data: bytes) -> bool:
    text = decode(data)
    return "\0" in text and not has_statements(text.replace("\0", ""))
