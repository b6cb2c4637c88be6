"""Diffs pairs of texts with one git process, and gives each pair as one list of rows.

git compares decoded copies under made-up names, outside the repository. So no attribute,
setting, file name or line ending can change what counts as changed.
"""

import re
import tempfile
from collections.abc import Mapping, Sequence
from itertools import repeat
from pathlib import Path
from typing import NamedTuple

from brunt.repo.git import Git, GitError
from brunt.repo.rows import Row

# No line of a file can pass for a header, as git puts + or - before each.
_FILE_HEADER = re.compile(rb"(?:\A|\n)diff --git a/(\d+) ")
_HUNK_HEADER = re.compile(rb"\n@@ -(\d+),?(\d*) \+(\d+),?(\d*)")

# Where a hunk starts, from 0, and how long it is: in the old text, and then in the new one.
_Span = tuple[int, int, int, int]


class TextPair(NamedTuple):
    old: list[str]
    new: list[str]
    numbers: Sequence[int]  # the line in the file of each of the new lines


def weave(pairs: Sequence[TextPair], env: Mapping[str, str]) -> list[tuple[Row, ...]]:
    edited = {n: p for n, p in enumerate(pairs) if p.old and p.new and p.old != p.new}
    spans = _diff(edited, env) if edited else {}
    if spans.keys() != edited.keys():
        raise GitError("git diff left out a changed file. Check `git --version` and report this.")
    return [_rows(pair, spans.get(number)) for number, pair in enumerate(pairs)]


def _diff(pairs: Mapping[int, TextPair], env: Mapping[str, str]) -> dict[int, list[_Span]]:
    with tempfile.TemporaryDirectory(prefix="brunt-") as scratch:
        for side in "ab":
            Path(scratch, side).mkdir()
            for number, pair in pairs.items():
                lines = pair.old if side == "a" else pair.new
                Path(scratch, side, str(number)).write_bytes("\n".join([*lines, ""]).encode())
        output = Git.isolated(Path(scratch), env).run(
            *("diff", "--no-index", "--text", "-U0", "--no-prefix", "--no-renames", "--no-color"),
            *("--no-ext-diff", "--inter-hunk-context=0", "a", "b"),
            accept=(0, 1),
        )
    parts = _FILE_HEADER.split(output)
    return {
        int(name): [(*_side(*hunk[:2]), *_side(*hunk[2:])) for hunk in _HUNK_HEADER.findall(diff)]
        for name, diff in zip(parts[1::2], parts[2::2], strict=True)
    }


def _side(start: bytes, length: bytes) -> tuple[int, int]:
    """git leaves out a length of 1, and places an empty side on the line before it."""
    return int(start) - (length != b"0"), int(length or 1)


def _rows(pair: TextPair, spans: list[_Span] | None) -> tuple[Row, ...]:
    old, new, numbers = pair
    if spans is None:
        spans = [] if old == new else [(0, len(old), 0, len(new))]
    rows: list[Row] = []
    done = 0
    for old_start, removed, start, added in spans:
        rows += map(Row, repeat(" "), numbers[done:start], new[done:start])
        place = numbers[min(start, len(new) - 1)] if new else 1
        rows += map(Row, repeat("-"), repeat(place), old[old_start : old_start + removed])
        done = start + added
        rows += map(Row, repeat("+"), numbers[start:done], new[start:done])
    rows += map(Row, repeat(" "), numbers[done:], new[done:])
    return tuple(rows)
