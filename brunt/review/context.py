"""Chooses the context of some rows: by syntax where there is a grammar, else by distance."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from brunt.repo.rows import ChangedFile
from brunt.repo.syntax import Definition

SHORT_FUNCTION = 44  # rows, removed ones included
_LONGEST_SIGNATURE = 8
_MARGIN_IN_CODE = 6
_MARGIN_BETWEEN_FUNCTIONS = 2
_SHORT_HELPER = 12
_ROWS_FOR_HELPERS = 24
_CALL_OR_CONSTANT = re.compile(r"\b(\w+)\s*\(|\b([A-Z][A-Z0-9_]{2,})\b")
_CONSTANT = re.compile(r"(?:(?:export|pub|const|static|final|let|var) )*([A-Z][A-Z0-9_]{2,})\b.*=")


def context_rows(file: ChangedFile, rows: Iterable[int], margin: int | None = None) -> set[int]:
    """`rows` with their function if it is short, else with its signature and a margin.

    A given `margin` holds for short functions too, so that halving a unit makes it smaller.
    """
    shown: set[int] = set()
    seen: set[int] = set()
    whole: tuple[Definition, ...] | None = None  # the short function that was last shown whole
    for index in rows:
        around = file.definitions_around(index)
        if around is whole:
            continue
        functions = [each for each in around if each.is_function]
        short = [each for each in functions if each.last - each.first < SHORT_FUNCTION]
        if short and margin is None:
            first, last, whole = short[0].first, short[0].last, around
            while first and file.rows[first - 1].text.lstrip().startswith(("@", "#[")):
                first -= 1
        else:
            between = file.language and not functions
            reach = margin or (_MARGIN_BETWEEN_FUNCTIONS if between else _MARGIN_IN_CODE)
            first, last = max(0, index - reach), min(len(file.rows) - 1, index + reach)
        shown.update(range(first, last + 1))
        for each in around:
            if id(each) not in seen:
                seen.add(id(each))
                end = min(each.signature_last, each.first + _LONGEST_SIGNATURE)
                shown.update(range(each.first, end + 1))
    return shown


class Helpers:
    """The short functions and the constants of a file, for the code that leans on them."""

    def __init__(self, file: ChangedFile) -> None:
        self._file = file
        self._spans: dict[str, list[range]] = defaultdict(list)
        for each in file.definitions:
            if each.is_function:
                self._spans[each.name].append(range(each.first, each.last + 1))
        for index, row in enumerate(file.rows):
            if row.mark == " " and (constant := _CONSTANT.match(row.text)):
                self._spans[constant[1]].append(range(index, index + 1))

    def rows_for(self, focus: Sequence[int], shown: set[int]) -> set[int]:
        added = "\n".join(self._file.rows[i].text for i in focus if self._file.rows[i].mark == "+")
        rows: set[int] = set()
        for call, constant in dict.fromkeys(_CALL_OR_CONSTANT.findall(added)):
            spans = self._spans.get(call or constant, [])
            # A name defined twice could be either, and the wrong one would mislead.
            if len(spans) == 1 and len(spans[0]) <= _SHORT_HELPER:
                wider = rows | (set(spans[0]) - shown)
                rows = wider if len(wider) <= _ROWS_FOR_HELPERS else rows
        return rows
