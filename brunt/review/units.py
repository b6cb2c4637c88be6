"""A unit is a part of one file's change, with the context needed to judge it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from brunt.repo.rows import ChangedFile
from brunt.review.context import Helpers, context_rows
from brunt.review.gutter import render_rows, row_tokens

# The most tokens of code in a request. Small requests come back sooner; large ones repeat the
# instructions less often. The steps are few and fixed so that an edit rarely moves a boundary,
# which would miss the cache.
_STEPS = (1_500, 2_500, 4_000)
_FULL_REQUESTS_IN_A_WAVE = 22  # of an API's 32 slots, less canaries and the slack in packing


@dataclass(frozen=True, eq=False)
class Unit:
    file: ChangedFile
    focus: tuple[int, ...]  # the changed rows that this unit answers for, by index
    shown: tuple[int, ...]  # those rows and their context, in order

    @cached_property
    def text(self) -> str:
        return render_rows(self.file, self.shown)


def unit_size(files: Iterable[ChangedFile]) -> int:
    """The smallest step at which the whole change can be in flight at once, else the largest."""
    total = 0
    for file in files:
        total += row_tokens(file, context_rows(file, file.changed))
        if total > _STEPS[-1] * _FULL_REQUESTS_IN_A_WAVE:
            return _STEPS[-1]
    return next(size for size in _STEPS if total <= size * _FULL_REQUESTS_IN_A_WAVE)


def build_units(file: ChangedFile, size: int) -> list[Unit]:
    """Every changed row is in the focus of exactly one unit."""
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
    if len(units) > 1:
        return units[: len(units) // 2], units[len(units) // 2 :]
    file, focus = units[0].file, units[0].focus
    if len(focus) < 2:
        return None
    first, second = (
        [_unit(file, half, context_rows(file, half, margin=3))]
        for half in (focus[: len(focus) // 2], focus[len(focus) // 2 :])
    )
    return first, second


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
