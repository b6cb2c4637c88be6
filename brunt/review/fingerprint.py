"""Names a finding by where it is, so that the name survives moved lines and new wording."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from hashlib import sha256

from brunt.repo.rows import ChangedFile
from brunt.review.anchor import squeeze
from brunt.review.candidates import Candidate


def fingerprints(candidates: Sequence[Candidate]) -> list[str]:
    """One for each; `place`, or `place:kind` where several share a place. This is stored."""
    places = [place_of(each.file, each.row, each.vector, each.identity) for each in candidates]
    sharing = Counter(places)
    seen: Counter[str] = Counter()
    names = []
    for place, candidate in zip(places, candidates, strict=True):
        name = place if sharing[place] == 1 else f"{place}:{candidate.kind}"
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name}:{seen[name]}")
    return names


def place_of(file: ChangedFile, index: int, vector: str, identity: str = "") -> str:
    row = file.rows[index]
    # Removing a line is another act than writing it, so accepting one must not accept the other.
    which = f"{'-' * (row.mark == '-')}{_twin_numbers(file)[index]}{identity}"
    parts = (file.path, file.symbol_at(index), squeeze(row.text), vector, which)
    return sha256("\0".join(parts).encode()).hexdigest()[:20]


@lru_cache(maxsize=4)
def _twin_numbers(file: ChangedFile) -> dict[int, int]:
    """Equal lines in one symbol, numbered in order. A new one never takes an old one's number."""
    seen: Counter[tuple[str, str, bool]] = Counter()
    numbers = {}
    for index in sorted(range(len(file.rows)), key=lambda index: file.rows[index].mark == "+"):
        mark, _, text = file.rows[index]
        key = (file.symbol_at(index), squeeze(text), mark == "-")
        numbers[index] = seen[key]
        seen[key] += 1
    return numbers
