"""What the reviewer gets of a file that is not skipped: two versions to compare, and remarks."""

from dataclasses import replace
from typing import NamedTuple

from brunt.change.contents import Unread, text_pair
from brunt.change.listing import Delta, Listing
from brunt.change.remarks import file_remarks, link_remark
from brunt.change.skipping import skipped_as
from brunt.change.weave import TextPair
from brunt.repo import filetypes
from brunt.repo.reader import Exclusion, Reader

_STARTS_TO_RUN = "It did not run this way under its old name, so all of it is new code."


class Comparison(NamedTuple):
    delta: Delta
    pair: TextPair
    remarks: tuple[str, ...] = ()


def compare(
    listing: Listing, delta: Delta, old: bytes, new: bytes, reader: Reader
) -> Comparison | Unread:
    git, remarks = listing.head.git, []
    if any(side and not side.is_regular for side in (delta.old, delta.new)):
        if (remark := link_remark(delta, git)) is None:
            return Unread("skipped", "link or submodule that points where it did")
        remarks.append(reader.mask_text(remark))
    was_unseen = _was_unseen(delta, old, reader.excluded)
    if delta.is_link:
        delta, old = replace(delta, fragment=None), b"" if was_unseen else old
    elif delta.new and was_unseen:
        delta, old = replace(delta, old=None, old_path=None, fragment=delta.fragment and ()), b""
    elif delta.old_path and filetypes.starts_to_run(delta.old_path, delta.path):
        remarks.append(_STARTS_TO_RUN)
        is_missing = delta.fragment is not None or (listing.kind == "patch" and not new)
        delta, old = replace(delta, fragment=() if is_missing else None), b""
    if isinstance(pair := text_pair(delta, old, new), Unread):
        return pair
    if not delta.is_link:
        remarks += file_remarks(delta, old, new, git)
    return Comparison(delta, pair, tuple(remarks))


def _was_unseen(delta: Delta, old: bytes, excluded: Exclusion) -> bool:
    """What no review saw is new, however little it changed, and its old lines are not sent."""
    if delta.old is None:
        return False
    if source := delta.old_path:
        return bool(excluded(source) or filetypes.skip_reason(source))
    return not delta.old.is_regular or bool(old and skipped_as(delta.path, old, delta))
