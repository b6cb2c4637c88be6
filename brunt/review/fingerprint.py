"""Names a finding by where it is, so that the name survives moved lines and new wording."""

from collections import Counter
from collections.abc import Sequence
from hashlib import sha256

from brunt.review.anchor import squeeze
from brunt.review.candidates import Candidate


def fingerprints(candidates: Sequence[Candidate]) -> list[str]:
    """One for each; `place`, or `place:kind` where several share a place. This is stored."""
    places = [_place(candidate) for candidate in candidates]
    sharing = Counter(places)
    seen: Counter[str] = Counter()
    names = []
    for place, candidate in zip(places, candidates, strict=True):
        name = place if sharing[place] == 1 else f"{place}:{candidate.kind}"
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name}:{seen[name]}")
    return names


def symbol_of(candidate: Candidate) -> str:
    around = candidate.file.definitions_around(candidate.row)
    return around[-1].qualified_name if around else ""


def _place(candidate: Candidate) -> str:
    file, index = candidate.file, candidate.row
    row, around = file.rows[index], file.definitions_around(index)
    code = row.text.strip()
    # Equal lines in one symbol are told apart by their order.
    twins = sum(
        (other.mark == "-") == (row.mark == "-") and file.definitions_around(at) == around
        for at in range(around[-1].first if around else 0, index)
        if (other := file.rows[at]).text.strip() == code
    )
    parts = (file.path, symbol_of(candidate), squeeze(code), candidate.vector, str(twins))
    return sha256("\0".join(parts).encode()).hexdigest()[:20]
