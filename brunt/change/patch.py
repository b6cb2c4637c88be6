"""Lists a patch. Where the repository has a patched file, the whole file gives the context."""

from collections.abc import Sequence

from unidiff.patch import Hunk

from brunt.change.listing import Delta, Listing, head_overlay
from brunt.change.patch_base import find_start
from brunt.change.patch_steps import Lines, Steps, applied, ends, grows, histories, line_text
from brunt.change.patch_syntax import parse_patch
from brunt.errors import BruntError
from brunt.repo.limits import MAX_FILE_BYTES, MAX_PATCH_BYTES, megabytes
from brunt.repo.rows import Row
from brunt.repo.snapshot import Snapshot, Version
from brunt.text import decode, split_lines


def list_patch(data: bytes, snapshots: Sequence[Snapshot]) -> Listing:
    """`snapshots` are where to look for the patched files; the first one is HEAD."""
    if len(data) > MAX_PATCH_BYTES:
        raise BruntError(f"The patch is over {megabytes(MAX_PATCH_BYTES)}. Scan it in parts.")
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise BruntError("The patch is UTF-16. Save it as UTF-8: `git diff --output=FILE`.")
    files = histories(parse_patch(decode(data)))
    # `base` is made from the patch's own words, so policy cannot come from it.
    start = find_start(files, snapshots[0])
    paths = sorted({path for steps in files for path in ends(steps) if path})
    at_hand = [dict(each.read(paths, MAX_FILE_BYTES + 1)) for each in (*snapshots, start.snapshot)]
    deltas = [_delta(steps, at_hand) for steps in files if any(ends(steps))]
    whole = [delta for delta in deltas if delta.fragment is None]
    before = dict.fromkeys(delta.path for delta in deltas) | {
        delta.old_path or delta.path: delta.old for delta in whole
    }
    git, commit = snapshots[0].git, snapshots[0].commit
    base, head = Snapshot(git, commit, before), Snapshot(git, commit, head_overlay(deltas))
    return Listing(
        "patch",
        "a patch",
        tuple(deltas),
        base,
        head,
        policy_base=start.snapshot,
        unplaced=start.unplaced,
        base_tip=start.tip,
    )


def _delta(steps: Steps, at_hand: Sequence[dict[str, bytes]]) -> Delta:
    old_path, path = ends(steps)
    opaque = any(step.opaque for step in steps)
    texts = None if opaque else _both_texts(steps, at_hand)
    old, new = map(_bytes, texts or ([], []))
    hunks = [hunk for step in steps for hunk in step.hunks]
    return Delta(
        path=path or old_path or "",
        old=Version(steps[0].old_mode, old) if old_path else None,
        new=Version(steps[-1].mode, new) if path else None,
        old_path=old_path if path and old_path != path else None,
        fragment=() if opaque else None if texts or not hunks else _rows(hunks),
        patched_text=(
            "".join(line.value for hunk in hunks for line in hunk.source_lines()).encode(),
            "".join(line.value for hunk in hunks for line in hunk.target_lines()).encode(),
        ),
    )


def _both_texts(steps: Steps, at_hand: Sequence[dict[str, bytes]]) -> tuple[Lines, Lines] | None:
    """The whole file before and after, if the patch fits a version at hand in either direction."""
    old_path, path = ends(steps)
    first = not grows(steps)
    for forward in (first, not first) if old_path and path else (old_path is None,):
        name = old_path if forward else path
        for data in [files[name] for files in at_hand if name in files] if name else [b""]:
            start = split_lines(decode(data))
            if (end := applied(steps, start, forward=forward)) is not None:
                return (start, end) if forward else (end, start)
    return None


def _rows(hunks: Sequence[Hunk]) -> tuple[Row, ...]:
    rows = []
    for hunk in hunks:
        number = hunk.target_start + (not hunk.target_length)
        last = max(1, hunk.target_start + max(0, hunk.target_length - 1))
        for line in hunk:
            if line.line_type in ("+", "-", " "):
                rows.append(Row(line.line_type, max(1, min(number, last)), line_text(line.value)))
                number += not line.is_removed
    return tuple(rows)


def _bytes(lines: Lines) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()
