"""The lines of a change that read the same, which only their neighbours tell apart."""

from functools import cache, cached_property

from brunt.change.load import Change
from brunt.repo.rows import ChangedFile
from brunt.report.model import EXCERPT_WIDTH
from brunt.review.anchor import squeeze

Spot = tuple[ChangedFile, int]
Line = tuple[str, bool]  # its text, and whether it is removed


class EqualLines:
    def __init__(self, change: Change) -> None:
        self._change = change
        self._by_text = cache(_rows_by_text)

    def in_symbol(self, file: ChangedFile, symbol: str, line: Line) -> list[Spot]:
        rows = self._by_text(file).get(line, ())
        return [(file, row) for row in rows if file.symbol_at(row) == symbol]

    def in_change(self, line: Line) -> list[Spot]:
        return self._changed.get(line, [])

    def copies(self, file: ChangedFile, row: int) -> tuple[int, int]:
        line = line_at(file, row)
        return len(self.in_symbol(file, file.symbol_at(row), line)), len(self.in_change(line))

    @cached_property
    def _changed(self) -> dict[Line, list[Spot]]:
        spots: dict[Line, list[Spot]] = {}
        for file in self._change.files:
            for row in file.changed:
                spots.setdefault(line_at(file, row), []).append((file, row))
        return spots


def comparable(text: str) -> str:
    """The part of a line that an excerpt keeps, without white space."""
    return squeeze(text[:EXCERPT_WIDTH])


def line_at(file: ChangedFile, row: int) -> Line:
    return comparable(file.rows[row].text), file.rows[row].mark == "-"


def _rows_by_text(file: ChangedFile) -> dict[Line, list[int]]:
    rows: dict[Line, list[int]] = {}
    for row in range(len(file.rows)):
        rows.setdefault(line_at(file, row), []).append(row)
    return rows
