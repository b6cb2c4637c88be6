"""Finds every occurrence of many values at once, overlapping ones included."""

from collections import defaultdict
from collections.abc import Collection, Iterator

import re2

from brunt.repo.secrets.tokens import one_byte_each

SHORTEST = 6  # characters in a value


class ValueFinder:
    def __init__(self, values: Collection[str]) -> None:
        self._values = values
        # A value is filed under its first 6, 12, 24... characters, so a false start ends early.
        self._lengths: dict[str, set[int]] = defaultdict(set)
        for value in values:
            size = SHORTEST
            while 2 * size <= len(value):
                self._lengths.setdefault(value[:size], set())
                size *= 2
            self._lengths[value[:size]].add(len(value))
        starts = sorted({one_byte_each(value[:SHORTEST]) for value in values})
        options = re2.Options()
        options.max_mem += 2048 * len(starts)
        self._start = re2.compile(b"|".join(map(re2.escape, starts)), options)

    def spans_in(self, text: str) -> Iterator[tuple[int, int]]:
        for match in self._start.finditer(one_byte_each(text)):
            for start in range(*match.span()):  # another value may start inside this match
                size = SHORTEST
                while start + size <= len(text) and text[start : start + size] in self._lengths:
                    for length in self._lengths[text[start : start + size]]:
                        end = start + length
                        if end <= len(text) and text[start:end] in self._values:
                            yield start, end
                    size *= 2
