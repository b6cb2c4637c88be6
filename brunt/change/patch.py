"""Lists a patch. Where the repository has a patched file, the whole file gives the context."""

from collections.abc import Sequence

from unidiff.patch import Hunk

from brunt.change.listing import Delta, Listing, head_overlay
from brunt.change.patch_syntax import FilePatch, parse_patch
from brunt.errors import BruntError
from brunt.repo.limits import MAX_FILE_BYTES, MAX_PATCH_BYTES, megabytes
from brunt.repo.rows import Row
from brunt.repo.snapshot import Snapshot, Version
from brunt.text import decode, split_lines

Lines = list[str]


def list_patch(data: bytes, snapshots: Sequence[Snapshot]) -> Listing:
    """`snapshots` are where to look for the patched files; the first one holds the settings."""
    if len(data) > MAX_PATCH_BYTES:
        raise BruntError(f"The patch is over {megabytes(MAX_PATCH_BYTES)}. Scan it in parts.")
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise BruntError("The patch is UTF-16. Save it as UTF-8: `git diff --output=FILE`.")
    histories = _histories(parse_patch(decode(data)))
    paths = sorted({path for steps in histories for path in _ends(steps) if path})
    at_hand = [dict(snapshot.read(paths, MAX_FILE_BYTES + 1)) for snapshot in snapshots]
    deltas = [_delta(steps, at_hand) for steps in histories if any(_ends(steps))]
    whole = [delta for delta in deltas if delta.fragment is None]
    before = dict.fromkeys(delta.path for delta in deltas) | {
        delta.old_path or delta.path: delta.old for delta in whole
    }
    git, commit = snapshots[0].git, snapshots[0].commit
    base, head = Snapshot(git, commit, before), Snapshot(git, commit, head_overlay(deltas))
    # `base` is made from the patch's own words, so policy cannot come from it. It comes from the
    # commit, less the files that already hold what the patch would make of them.
    applied = [
        delta.path
        for delta in whole
        if delta.new
        and delta.new.content == _bytes(split_lines(decode(at_hand[0].get(delta.path, b""))))
    ]
    policy = Snapshot(git, commit, dict.fromkeys(applied))
    return Listing("patch", "a patch", tuple(deltas), base, head, policy_base=policy)


def _histories(patches: Sequence[FilePatch]) -> list[list[FilePatch]]:
    """A series of commits can touch one file several times: gather each file's steps."""
    by_path: dict[str | None, list[FilePatch]] = {}
    for patch in patches:
        steps = by_path.pop(patch.old_path or patch.path, [])
        if (path := patch.path or patch.old_path) in by_path:
            raise BruntError(
                f"The patch replaces {path} with another file in a later commit. "
                "Save it as one diff, with `git diff`, or scan the range."
            )
        by_path[path] = [*steps, patch]
    return list(by_path.values())


def _ends(steps: Sequence[FilePatch]) -> tuple[str | None, str | None]:
    return steps[0].old_path, steps[-1].path


def _delta(steps: Sequence[FilePatch], at_hand: Sequence[dict[str, bytes]]) -> Delta:
    old_path, path = _ends(steps)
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


def _both_texts(
    steps: Sequence[FilePatch], at_hand: Sequence[dict[str, bytes]]
) -> tuple[Lines, Lines] | None:
    """The whole file before and after, if the patch fits a version at hand in either direction."""
    old_path, path = _ends(steps)
    grows = sum(hunk.added - hunk.removed for step in steps for hunk in step.hunks) > 0
    # The side with more lines to match is the surer one, so it is tried first.
    for forward in (not grows, grows) if old_path and path else (old_path is None,):
        name = old_path if forward else path
        for data in [files[name] for files in at_hand if name in files] if name else [b""]:
            start = split_lines(decode(data))
            end: Lines | None = start
            for step in steps if forward else reversed(steps):
                end = None if end is None else _apply(end, step.hunks, forward)
            if end is not None:
                return (start, end) if forward else (end, start)
    return None


def _apply(lines: Lines, hunks: Sequence[Hunk], forward: bool) -> Lines | None:
    result: Lines = []
    done = 0
    for hunk in hunks:
        old = [_text(line.value) for line in hunk.source_lines()]
        new = [_text(line.value) for line in hunk.target_lines()]
        start, before, after = (
            (hunk.source_start, old, new) if forward else (hunk.target_start, new, old)
        )
        start -= bool(before)
        if not done <= start <= len(lines) or lines[start : start + len(before)] != before:
            return None
        result += lines[done:start] + after
        done = start + len(before)
    return result + lines[done:]


def _rows(hunks: Sequence[Hunk]) -> tuple[Row, ...]:
    rows = []
    for hunk in hunks:
        number = hunk.target_start + (not hunk.target_length)
        last = max(1, hunk.target_start + max(0, hunk.target_length - 1))
        for line in hunk:
            if line.line_type in ("+", "-", " "):
                rows.append(Row(line.line_type, max(1, min(number, last)), _text(line.value)))
                number += not line.is_removed
    return tuple(rows)


def _bytes(lines: Lines) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()


def _text(value: str) -> str:
    # A file's first line carries its byte order mark, which `decode` drops from whole files.
    return value.removesuffix("\n").removesuffix("\r").removeprefix("\ufeff")
