"""Code as the model sees it. Every line has a gutter, so no content can pose as anything else."""

import re
import sys
from collections.abc import Iterable, Mapping

from brunt.repo.limits import MAX_LINE_LENGTH
from brunt.repo.rows import ChangedFile, Row
from brunt.text import visible

GUTTER = re.compile(r"^ *\d* ?[ +-]\|", re.MULTILINE)
_LONGEST = {" ": 300, "-": MAX_LINE_LENGTH, "+": sys.maxsize}

# Files, each with the indexes of the rows that a request shows.
Shown = Mapping[ChangedFile, frozenset[int]]


def joined(parts: Iterable[tuple[ChangedFile, Iterable[int]]]) -> Shown:
    """Joins by path, since the reader may return two objects for one file."""
    found: dict[str, tuple[ChangedFile, set[int]]] = {}
    for file, rows in parts:
        found.setdefault(file.path, (file, set()))[1].update(rows)
    return {file: frozenset(rows) for file, rows in found.values()}


def render_shown(shown: Shown, *, bare: bool = False) -> str:
    texts = [render_rows(file, sorted(rows), bare=bare) for file, rows in shown.items()]
    return ("\n" if bare else "\n\n").join(texts)


def render_rows(file: ChangedFile, indexes: Iterable[int], *, bare: bool = False) -> str:
    """With `bare`, nothing is said of what the change does to the file as a whole."""
    lines = [f"=== {visible(file.path)}"]
    lines += [] if bare else [f"({visible(remark)})" for remark in _remarks(file)]
    previous: tuple[int, Row] | None = None
    for index in indexes:
        row = file.rows[index]
        if previous and not _adjacent(*previous, index, row):
            lines.append("...")
        number = str(row.number)
        lines.append(f"{' ' * len(number) if row.mark == '-' else number}{row.mark}|{_text(row)}")
        previous = index, row
    return "\n".join(lines)


def quote_text(text: str) -> str:
    """Prose that brunt did not write, behind a gutter of its own."""
    return "\n".join(f"> {visible(line)}" for line in text.split("\n"))


def row_tokens(file: ChangedFile, indexes: Iterable[int]) -> int:
    gutter = 6
    rows = [file.rows[index] for index in indexes]
    return sum([min(len(text), _LONGEST[mark]) + gutter for mark, _, text in rows]) // 4


def _remarks(file: ChangedFile) -> list[str]:
    status = {"added": "new file", "deleted": "deleted file"}.get(file.status)
    renamed = file.old_path and f"renamed from {file.old_path}"
    return [*filter(None, [status or renamed]), *file.remarks]


def _adjacent(before_index: int, before: Row, index: int, row: Row) -> bool:
    # Numbers jump between a patch's hunks and a notebook's cells, though indexes do not.
    return index == before_index + 1 and 0 <= row.number - before.number <= 1


def _text(row: Row) -> str:
    """An added line is never cut: a file with too long a line has already failed."""
    if len(row.text) <= _LONGEST[row.mark]:
        return visible(row.text)
    return visible(row.text[: _LONGEST[row.mark]]) + " [rest of the line left out]"
