"""Chooses the context of some rows: by syntax where there is a grammar, else by distance."""

import re
from collections.abc import Iterable, Sequence

from brunt.repo.filetypes import is_prose, is_test_file
from brunt.repo.rows import ChangedFile
from brunt.repo.symbols.definitions import Definition

_WHOLE_FUNCTION = 60  # rows, removed ones included
_LONGEST_SIGNATURE = 8
_MARGIN_IN_A_LONG_FUNCTION = 16
_MARGIN_WITHOUT_A_GRAMMAR = 8
_SMALL_MARGIN = 2  # between functions, and in tests and prose
_SHORT_HELPER = 10
_ROWS_FOR_HELPERS = 20


def context_rows(file: ChangedFile, rows: Iterable[int], margin: int | None = None) -> set[int]:
    """`rows` with their whole function, or with its signature and a margin if it is long.

    A given `margin` holds for short functions too.
    """
    if margin is None and (is_test_file(file.path) or is_prose(file.path)):
        margin = _SMALL_MARGIN
    shown: set[int] = set()
    seen: set[int] = set()
    whole: tuple[Definition, ...] | None = None  # the function that was last shown whole
    for index in rows:
        around = file.definitions_around(index)
        if around is whole:
            continue
        functions = [each for each in around if each.is_function]
        short = [each for each in functions if each.last - each.first < _WHOLE_FUNCTION]
        if short and margin is None:
            first, last, whole = short[0].first, short[0].last, around
            while first and file.rows[first - 1].text.lstrip().startswith(("@", "#[")):
                first -= 1
        else:
            first, last = _window(file, index, functions, margin)
        shown.update(range(first, last + 1))
        for each in around:
            if id(each) not in seen:
                seen.add(id(each))
                end = min(each.signature_last, each.first + _LONGEST_SIGNATURE)
                shown.update(range(each.first, end + 1))
    return shown


def _window(
    file: ChangedFile, index: int, functions: Sequence[Definition], margin: int | None
) -> tuple[int, int]:
    first, last = 0, len(file.rows) - 1
    if margin is None and functions:
        first, last, margin = functions[0].first, functions[0].last, _MARGIN_IN_A_LONG_FUNCTION
    elif margin is None:
        margin = _SMALL_MARGIN if file.language else _MARGIN_WITHOUT_A_GRAMMAR
    return max(first, index - margin), min(last, index + margin)


def words_in(file: ChangedFile, rows: Iterable[int]) -> dict[str, None]:
    """Each word once, in order."""
    return dict.fromkeys(re.findall(r"\w+", "\n".join(file.rows[index].text for index in rows)))


class Helpers:
    """The short functions and the constants of a file, for the new code that uses them."""

    def __init__(self, file: ChangedFile) -> None:
        self._file = file
        self._spans: dict[str, list[range]] = {}
        is_all_shown = file.status == "added" or is_test_file(file.path)
        for each in () if is_all_shown else file.head.symbols:
            self._spans.setdefault(each.name, []).append(range(each.first, each.last + 1))

    def rows_for(self, focus: Sequence[int], shown: set[int]) -> set[int]:
        rows: set[int] = set()
        for word in words_in(self._file, (i for i in focus if self._file.rows[i].mark == "+")):
            spans = self._spans.get(word, [])
            # A name defined twice could be either, and a plain word is often another thing.
            if len(spans) == 1 and len(spans[0]) <= _SHORT_HELPER and is_distinctive(word):
                wider = rows | (set(spans[0]) - shown)
                rows = wider if len(wider) <= _ROWS_FOR_HELPERS else rows
        return rows


def is_distinctive(name: str) -> bool:
    """Unlike `get` or `value`, it is unlikely to mean two things."""
    return len(name) > 3 and ("_" in name or not name.islower())
