"""Places claims on rows. The quote decides; the model's line number only picks among equals."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from brunt.repo.rows import ChangedFile
from brunt.review.answers import Claim
from brunt.review.candidates import Candidate
from brunt.review.gutter import GUTTER, Shown
from brunt.review.replacement import usable_replacement
from brunt.text import one_line, split_lines, visible
from brunt.vectors import OTHER, Vector, all_kinds

_SHORTEST_FRAGMENT = 8
_LONGEST_PROSE = 1000
_MOST_RELATED = 5
_SLIP = 2  # lines by which a model's number is often off


class Spot(NamedTuple):
    file: ChangedFile
    first: int
    last: int
    exact: bool  # the quote is these whole rows


def anchor(claim: Claim, shown: Shown, vectors: Sequence[Vector], sample: int = 0) -> Candidate:
    named = _named_file(claim.path, list(shown))
    spot = locate(claim.quote, claim.line, shown, named)
    first, last = (spot.first, spot.last) if spot else (_nearest_row(named, claim.line),) * 2
    kind = claim.kind if claim.kind in all_kinds() else OTHER.name
    file = spot.file if spot else named
    code = claim.replacement if spot and spot.exact else ""
    related = [each for each in dict.fromkeys(_related(claim, shown)) if each != (file, first)]
    return Candidate(
        file=file,
        row=first,
        last_row=last if last > first else None,
        vector=_vector(claim, vectors),
        kind=kind,
        severity=claim.severity,
        title=one_line(claim.title, 200) or all_kinds()[kind].title,
        scenario=one_line(claim.scenario, _LONGEST_PROSE),
        fix=one_line(claim.fix, _LONGEST_PROSE),
        approximate=spot is None,
        replacement=usable_replacement(code, file, first, last),
        rests_on=tuple(related[:_MOST_RELATED]),
        samples=frozenset([sample]),
    )


def locate(quote: str, line: int, shown: Shown, named: ChangedFile) -> Spot | None:
    """The best place for a quote: in the named file if it is there, else among the shown rows."""

    def rank(spot: Spot) -> tuple[object, ...]:
        row = spot.file.rows[spot.first]
        distance = max(0, row.number - line, line - spot.file.rows[spot.last].number)
        unseen = spot.first not in shown[spot.file]
        return (
            unseen and distance > 0,
            distance > (0 if row.mark == " " else _SLIP) and not spot.exact,
            distance > _SLIP,
            distance > 0 and not spot.exact,
            distance,
            not spot.exact,
            "+ -".index(row.mark),
        )

    def spots_of(wanted: str) -> list[Spot]:
        return list(_occurrences(named, wanted)) or [
            spot
            for file in shown
            for spot in _occurrences(file, wanted)
            if spot.first in shown[file] and (spot.exact or len(wanted) >= _SHORTEST_FRAGMENT)
        ]

    wholes, fragments = _forms_of(quote)
    for wanted in wholes:
        if spots := spots_of(wanted):
            best = min(spots, key=rank)
            return best._replace(exact=best.exact and wanted == wholes[0])
    # Of a quote's separate lines, a changed one is the likeliest to be the one at fault.
    pieces = [min(spots, key=rank) for spots in map(spots_of, fragments) if spots]
    pieces.sort(key=lambda spot: (spot.file.rows[spot.first].mark == " ", rank(spot)))
    return pieces[0]._replace(exact=False) if pieces else None


def squeeze(text: str) -> str:
    """Text as it is compared with a quote: as it was shown, less white space."""
    return "".join(visible(text).split())


def _forms_of(quote: str) -> tuple[list[str], list[str]]:
    """The quote as given and without gutters or diff marks; and each of its longer lines alone."""
    bare = split_lines(GUTTER.sub("", quote))
    unmarked = [re.sub(r"^[+-]", "", line) for line in bare]
    wholes = ["".join(map(squeeze, lines)) for lines in (split_lines(quote), bare, unmarked)]
    parts = [squeeze(part) for line in unmarked[:50] for part in re.split(r"\.\.\.|…", line)]
    fragments = [part for part in dict.fromkeys(parts) if len(part) >= _SHORTEST_FRAGMENT]
    return [each for each in dict.fromkeys(wholes) if each], fragments


def _occurrences(file: ChangedFile, wanted: str) -> Iterator[Spot]:
    for text, starts, indexes in _searchable(file):
        at = text.find(wanted)
        while at >= 0:
            end = at + len(wanted)
            first, last = bisect_right(starts, at) - 1, bisect_right(starts, end - 1) - 1
            exact = starts[first] == at and starts[last + 1] == end
            yield Spot(file, indexes[first], indexes[last], exact)
            at = text.find(wanted, starts[first + 1])


@lru_cache(maxsize=32)
def _searchable(file: ChangedFile) -> list[tuple[str, list[int], Sequence[int]]]:
    """The head's text and the base's, squeezed, with where each row starts in them."""
    squeezed = [squeeze(row.text) for row in file.rows]
    sides: list[tuple[str, list[int], Sequence[int]]] = []
    for indexes in (file.head_indexes, file.base.places):
        lines = [squeezed[index] for index in indexes]
        sides.append(("".join(lines), list(accumulate(map(len, lines), initial=0)), indexes))
    return sides


def _named_file(path: str, files: Sequence[ChangedFile]) -> ChangedFile:
    by_name = {visible(file.path): file for file in files}
    return by_name.get(path) or by_name[get_close_matches(path[:500], by_name, n=1, cutoff=0)[0]]


def _related(claim: Claim, shown: Shown) -> Iterator[tuple[ChangedFile, int]]:
    """Only lines that the reviewer was shown, since any other line number is a guess."""
    by_name = {visible(file.path): file for file in shown}
    for place in claim.related:
        if file := by_name.get(place.path):
            rows = [index for index in shown[file] if file.rows[index].number == place.line]
            if rows:
                yield file, max(rows)  # removed rows come before the live one of their number


def _nearest_row(file: ChangedFile, line: int) -> int:
    rows = file.changed or range(len(file.rows))
    return min(rows, key=lambda i: (abs(file.rows[i].number - line), file.rows[i].mark == "-"))


def _vector(claim: Claim, vectors: Sequence[Vector]) -> str:
    """A provider that enforces no schema can name any vector; then the kind tells it."""
    if any(vector.name == claim.vector for vector in vectors):
        return claim.vector
    owners = (each for each in vectors if any(kind.name == claim.kind for kind in each.kinds))
    return next(owners, vectors[0]).name
