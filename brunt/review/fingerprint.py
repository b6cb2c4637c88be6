"""Names a finding by where it is, so that the name survives moved lines and new wording."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from functools import lru_cache
from hashlib import sha256
from itertools import islice

from brunt.repo.reader import Reader
from brunt.repo.rows import ChangedFile
from brunt.repo.secrets import PLACEHOLDER
from brunt.review.anchor import squeeze
from brunt.review.candidates import Candidate

_VALUE = re.compile(r"""(?<=["'`])[^"'`]{4,}(?=["'`])|[^\s"'`=:,;()<>@]{4,}""")
_MOST_VALUES = 50


def _place(candidate: Candidate) -> str:
    return places_of(candidate.file, candidate.row, candidate.vector, candidate.identity)[0]


def fingerprints(
    candidates: Sequence[Candidate], place: Callable[[Candidate], str] = _place
) -> list[str]:
    """One for each; `place`, or `place:kind` where several share a place. This is stored."""
    places = list(map(place, candidates))
    sharing = Counter(places)
    seen: Counter[str] = Counter()
    names = []
    for at, candidate in zip(places, candidates, strict=True):
        name = at if sharing[at] == 1 else f"{at}:{candidate.kind}"
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name}:{seen[name]}")
    return names


def stored_place(candidate: Candidate, stored: Collection[str], reader: Reader) -> str:
    """Its place, or the one under which it was stored when its line was read another way.

    The hash is of the line as brunt reads it, and releases differ in what they mask and decode.
    """
    if not stored:
        return _place(candidate)
    file, index = candidate.file, candidate.row
    readings = [file.rows[index].text, *reader.raw_lines(file, index)]
    for text in dict.fromkeys(readings):
        values = islice(_VALUE.finditer(text), _MOST_VALUES)
        readings += [text[: at.start()] + PLACEHOLDER + text[at.end() :] for at in values]
    vector, identity = candidate.vector, candidate.identity
    places = [
        place for text in readings for place in places_of(file, index, vector, identity, text)
    ]
    return next((place for place in places if place in stored), places[0])


def places_of(
    file: ChangedFile, index: int, vector: str, identity: str = "", text: str | None = None
) -> list[str]:
    """The row's place, and then any other under which release 1.0 may have stored it."""
    row, symbols = file.rows[index], [file.symbol_at(index)]
    # The Kotlin grammar of 1.0 missed some outer classes, and so left out their names.
    while file.language == "kotlin" and symbols[-1]:
        symbols.append(symbols[-1].partition(".")[2])
    # Accepting a finding on an added line must not accept one on the removal of that line.
    which = f"{'-' * (row.mark == '-')}{_numbers_of_equal_lines(file)[index]}{identity}"
    keys = (
        "\0".join([file.path, name, squeeze(text or row.text), vector, which]) for name in symbols
    )
    return [sha256(key.encode()).hexdigest()[:20] for key in keys]


@lru_cache(maxsize=4)
def _numbers_of_equal_lines(file: ChangedFile) -> dict[int, int]:
    """Numbers the equal lines of each symbol, old lines first, so that their numbers stay."""
    seen: Counter[tuple[str, str, bool]] = Counter()
    numbers = {}
    for index in sorted(range(len(file.rows)), key=lambda index: file.rows[index].mark == "+"):
        mark, _, text = file.rows[index]
        key = (file.symbol_at(index), squeeze(text), mark == "-")
        numbers[index] = seen[key]
        seen[key] += 1
    return numbers
