"""Masks the secrets in texts that may leave the machine, and says where they were."""

import hashlib
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from brunt.repo.secrets.literals import Source
from brunt.repo.secrets.looks import Look, look_of
from brunt.repo.secrets.passwords import find_passwords
from brunt.repo.secrets.tokens import (
    Hit,
    find_catalogued,
    find_private_keys,
    find_tokens,
    is_public,
    looks_random,
)
from brunt.repo.secrets.values import Values

PLACEHOLDER = "[secret masked]"
# A value like this cannot also be an ordinary word, name or phrase.
_DISTINCTIVE = re.compile(r"(?=.*[^A-Za-z_.-])(?=.*[A-Za-z])\S{6,}|[A-Za-z-]{12,}")


@dataclass(frozen=True)
class Secret:
    line: int  # counted from 0
    last_line: int
    name: str
    digest: str  # tells a moved secret from a new one; never store it, a weak value can be guessed
    certain: bool  # precise enough to gate a change


@dataclass(frozen=True)
class Masked:
    text: str
    secrets: tuple[Secret, ...]


def mask_secrets(texts: Sequence[tuple[str, str]], known: dict[str, Hit]) -> list[Masked]:
    """Take (path, text) pairs. A value found in one is masked in all, and joins the `known`."""
    sources = [Source(path, text) for path, text in texts]
    found = [_find(source) for source in sources]
    for source, hits in zip(sources, found, strict=True):
        for hit in hits:
            for start, end in hit.spans:
                value = source.text[start:end]
                if _is_distinctive(value, hit) and (hit.certain or value not in known):
                    known[value] = hit
    if known:
        values = Values(known)
        found = [
            _apart([*hits, *_repeats(source, values, known)])
            for source, hits in zip(sources, found, strict=True)
        ]
    return [_mask(source.text, hits) for source, hits in zip(sources, found, strict=True)]


def _find(source: Source) -> list[Hit]:
    text = source.text
    hits = _apart([*find_private_keys(text), *find_tokens(text)])
    # Some of the catalogue's rules would take a long variable name for a vendor's key.
    catalogued = [
        hit
        for hit in find_catalogued(text, hits)
        if source.is_data(*hit.spans[0]) or looks_random(text[slice(*hit.spans[0])])
    ]
    return [
        hit._replace(certain=False, reported=False) if is_public(text, *hit.spans[0]) else hit
        for hit in _apart([*hits, *catalogued, *find_passwords(source)])
    ]


def _is_distinctive(value: str, hit: Hit) -> bool:
    if not (hit.certain or (hit.spreads and look_of(value) >= Look.NUMBERED)):
        return False
    # Long values that overlap themselves would match at every place in a text made of them.
    return bool(_DISTINCTIVE.fullmatch(value)) and (len(value) < 48 or value[:8] not in value[1:])


def _repeats(source: Source, values: Values, known: dict[str, Hit]) -> Iterator[Hit]:
    for start, end in values.spans_in(source.text):
        hit = known[source.text[start:end]]
        if hit.certain and end - start >= 20:
            # One line of a private key is no secret of its own.
            yield Hit(((start, end),), hit.name, certain=len(hit.spans) == 1)
        elif source.is_a_value(start, end):
            yield Hit(((start, end),), hit.name, certain=False, reported=False)


def _apart(hits: list[Hit]) -> list[Hit]:
    """Hits without overlaps. Certain ones win, then long ones, then those listed first."""
    taken = bytearray(max((hit.spans[-1][1] for hit in hits), default=0))
    kept = []
    for hit in sorted(hits, key=lambda hit: (not hit.certain, hit.spans[0][0] - hit.spans[-1][1])):
        if all(taken.find(1, start, end) < 0 for start, end in hit.spans):
            kept.append(hit)
            for start, end in hit.spans:
                taken[start:end] = b"\1" * (end - start)
    return sorted(kept)


def _mask(text: str, hits: list[Hit]) -> Masked:
    if not hits:
        return Masked(text, ())
    line_ends = list(accumulate(len(line) + 1 for line in text.split("\n")))
    secrets = tuple(
        Secret(
            line=bisect_right(line_ends, hit.spans[0][0]),
            last_line=bisect_right(line_ends, hit.spans[-1][0]),
            name=hit.name,
            digest=hashlib.sha256("".join(text[a:b] for a, b in hit.spans).encode()).hexdigest(),
            certain=hit.certain,
        )
        for hit in hits
        if hit.reported
    )
    kept, at = [], 0
    for start, end in sorted(span for hit in hits for span in hit.spans):
        kept.append(text[at:start])
        at = end
    return Masked(PLACEHOLDER.join([*kept, text[at:]]), secrets)
