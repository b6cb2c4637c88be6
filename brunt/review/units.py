"""A unit is a part of one file's change, with the context needed to judge it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from brunt.repo.rows import ChangedFile
from brunt.review.context import Helpers, context_rows
from brunt.review.gutter import row_tokens

_ROWS_OF_AN_UNCHANGED_FILE = 12
_ROWS_OF_A_DELETED_FILE = 150


@dataclass(frozen=True, eq=False)
class Unit:
    file: ChangedFile
    focus: tuple[int, ...]  # the changed rows to review, by index
    shown: tuple[int, ...]  # those rows and their context, in order

    @cached_property
    def tokens(self) -> int:
        return row_tokens(self.file, self.shown)


def build_units(file: ChangedFile, size: int) -> list[Unit]:
    """Every changed row is in the focus of exactly one unit."""
    if not file.changed:
        return [Unit(file, (0,), tuple(range(len(file.rows))[:_ROWS_OF_AN_UNCHANGED_FILE]))]
    if file.status == "deleted":
        return [Unit(file, file.changed, _outline(file))]
    parts: list[tuple[list[int], set[int]]] = []
    used = 0
    for rows in _pieces(file, size):
        context = context_rows(file, rows)
        shown = parts[-1][1] if parts else set()
        full = used + row_tokens(file, context - shown) > size
        # A new unit that would mostly repeat this one, as around a very long line, gains nothing.
        if not parts or (full and 2 * row_tokens(file, context & shown) < used):
            parts.append(([], set()))
            used = 0
        focus, shown = parts[-1]
        used += row_tokens(file, context - shown)
        focus += rows
        shown |= context
    helpers = Helpers(file)
    return [_unit(file, focus, shown | helpers.rows_for(focus, shown)) for focus, shown in parts]


def halve(units: Sequence[Unit]) -> tuple[Sequence[Unit], Sequence[Unit]] | None:
    """Two smaller requests that cover the same rows, or None for a single row."""
    starts = [n for n, unit in enumerate(units) if n == 0 or unit.file is not units[n - 1].file]
    if len(units) > 1:
        cut = starts[len(starts) // 2] or len(units) // 2  # between files, if there are several
        return units[:cut], units[cut:]
    file, focus = units[0].file, units[0].focus
    if len(focus) < 2 or file.status == "deleted":
        return None
    first, second = (
        [_unit(file, half, context_rows(file, half, margin=3))]
        for half in (focus[: len(focus) // 2], focus[len(focus) // 2 :])
    )
    return first, second


def _outline(file: ChangedFile) -> tuple[int, ...]:
    """Other code may still need what was deleted. Of a long file, show only the definitions."""
    rows: Sequence[int] = range(len(file.rows))
    if len(rows) > _ROWS_OF_A_DELETED_FILE and file.base.definitions:
        rows = sorted({each.first for each in file.base.definitions if not each.is_local})
    return tuple(rows[:_ROWS_OF_A_DELETED_FILE])


def _pieces(file: ChangedFile, size: int) -> Iterator[list[int]]:
    """The changed rows in groups that belong together: a function, or a paragraph outside one."""
    ends = 0  # the last row of the function that the current group is in
    group = 0

    def key(index: int) -> int:
        nonlocal ends, group
        before = file.rows[index - 1]
        after_a_function = ends > 0 and index == ends + 1
        if index > ends and (after_a_function or before.mark == " " or not before.text.strip()):
            group += 1
        function = next((each for each in file.definitions_around(index) if each.is_function), None)
        ends = max(ends, function.last if function else 0)
        return group

    for _, rows in groupby(file.changed, key):
        yield from _within_size(file, list(rows), size)


def _within_size(file: ChangedFile, rows: list[int], size: int) -> Iterator[list[int]]:
    tokens = row_tokens(file, context_rows(file, rows))
    # Context alone can be over the size, and then splitting would only repeat it.
    if len(rows) == 1 or tokens <= size or (tokens <= 2 * size and len(rows) < 8):
        yield rows
        return
    step = -(-len(rows) // (tokens // size + 1))
    for start in range(0, len(rows), step):
        yield from _within_size(file, rows[start : start + step], size)


def _unit(file: ChangedFile, focus: Sequence[int], shown: set[int]) -> Unit:
    # A gap of one row costs as much to mark as to show.
    shown |= {index + 1 for index in shown if index + 2 in shown}
    return Unit(file, tuple(focus), tuple(sorted(shown)))
