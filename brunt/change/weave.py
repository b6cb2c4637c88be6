"""Diffs pairs of texts with one git process, and weaves each pair into rows.

git compares decoded copies under made-up names, outside the repository. So no attribute,
setting, file name or line ending can change what counts as changed.
"""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path

from unidiff.patch import PatchSet

from brunt.repo.git import Git, GitError
from brunt.repo.rows import Row

# Where a hunk starts and how long it is, in the old text and in the new one; from 0.
_Span = tuple[int, int, int, int]


@dataclass(frozen=True)
class TextPair:
    old: list[str]
    new: list[str]
    numbers: Sequence[int]  # the line in the file of each of the new lines


def weave(pairs: Sequence[TextPair], env: Mapping[str, str]) -> list[tuple[Row, ...]]:
    edited = {
        str(index): pair
        for index, pair in enumerate(pairs)
        if pair.old and pair.new and pair.old != pair.new
    }
    spans = _diff(edited, env) if edited else {}
    if spans.keys() != edited.keys():
        raise GitError("git diff left out a changed file. Check `git --version` and report this.")
    return [_rows(pair, spans.get(str(index))) for index, pair in enumerate(pairs)]


def _diff(pairs: Mapping[str, TextPair], env: Mapping[str, str]) -> dict[str, list[_Span]]:
    with tempfile.TemporaryDirectory(prefix="brunt-") as scratch:
        for side in "ab":
            Path(scratch, side).mkdir()
            for name, pair in pairs.items():
                lines = pair.old if side == "a" else pair.new
                Path(scratch, side, name).write_bytes("\n".join([*lines, ""]).encode())
        output = Git.isolated(Path(scratch), env).run(
            *("diff", "--no-index", "--text", "-U0", "--no-prefix", "--no-renames", "--no-color"),
            *("--no-ext-diff", "--inter-hunk-context=0", "a", "b"),
            accept=(0, 1),
        )
    # Only the ranges are read, and git may cut a character in half in a hunk's heading.
    return {
        file.target_file.removeprefix("b/"): [
            (
                hunk.source_start - bool(hunk.source_length),
                hunk.source_length,
                hunk.target_start - bool(hunk.target_length),
                hunk.target_length,
            )
            for hunk in file
        ]
        for file in PatchSet(output.decode("latin-1"), metadata_only=True)
    }


def _rows(pair: TextPair, spans: list[_Span] | None) -> tuple[Row, ...]:
    old, new, numbers = pair.old, pair.new, pair.numbers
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
