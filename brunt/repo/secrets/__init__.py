"""Masks the secrets in texts that may leave the machine, and says where they were."""

import hashlib
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from brunt.repo.secrets.literals import SourceText
from brunt.repo.secrets.looks import Look, look_of
from brunt.repo.secrets.passwords import find_passwords
from brunt.repo.secrets.tokens import (
    SecretHit,
    find_private_keys,
    find_tokens,
    find_vendor_tokens,
    is_public,
    looks_random,
)
from brunt.repo.secrets.values import ValueFinder

PLACEHOLDER = "[secret masked]"
# A value like this cannot also be an ordinary word, name or phrase.
_DISTINCTIVE = re.compile(r"(?=.*[^A-Za-z_.-])(?=.*[A-Za-z])\S{6,}|[A-Za-z-]{12,}")


@dataclass(frozen=True)
class Secret:
    line: int  # counted from 0
    last_line: int
    name: str
    digest: str  # tells a moved secret from a new one; not stored, as a weak value could be guessed
    certain: bool  # precise enough to gate a change


@dataclass(frozen=True)
class MaskedText:
    text: str
    secrets: tuple[Secret, ...]


def mask_secrets(texts: Sequence[tuple[str, str]], known: dict[str, SecretHit]) -> list[MaskedText]:
    """Takes (path, text) pairs. A value that is found is masked in all, and added to `known`."""
    sources = [SourceText(path, text) for path, text in texts]
    found = [_find(source) for source in sources]
    for source, hits in zip(sources, found, strict=True):
        for hit in hits:
            for start, end in hit.spans:
                value = source.text[start:end]
                if _is_distinctive(value, hit) and (hit.certain or value not in known):
                    known[value] = hit
    if known:
        values = ValueFinder(known)
        found = [
            _without_overlaps([*hits, *_repeats(source, values, known)])
            for source, hits in zip(sources, found, strict=True)
        ]
    return [_mask(source.text, hits) for source, hits in zip(sources, found, strict=True)]


def _find(source: SourceText) -> list[SecretHit]:
    text = source.text
    hits = _without_overlaps([*find_private_keys(text), *find_tokens(text)])
    # Some of Kingfisher's rules would take a long variable name for a vendor's key.
    from_kingfisher = [
        hit
        for hit in find_vendor_tokens(text, hits)
        if source.is_data(*hit.spans[0]) or looks_random(text[slice(*hit.spans[0])])
    ]
    return [
        hit._replace(certain=False, reported=False) if is_public(text, *hit.spans[0]) else hit
        for hit in _without_overlaps([*hits, *from_kingfisher, *find_passwords(source)])
    ]


def _is_distinctive(value: str, hit: SecretHit) -> bool:
    if not (hit.certain or (hit.spreads and look_of(value) >= Look.NUMBERED)):
        return False
    # Long values that overlap themselves would match at every place in a text made of them.
    return bool(_DISTINCTIVE.fullmatch(value)) and (len(value) < 48 or value[:8] not in value[1:])


def _repeats(
    source: SourceText, values: ValueFinder, known: dict[str, SecretHit]
) -> Iterator[SecretHit]:
    for start, end in values.spans_in(source.text):
        hit = known[source.text[start:end]]
        if hit.certain and end - start >= 20:
            # One line of a private key is no secret of its own.
            yield SecretHit(((start, end),), hit.name, certain=len(hit.spans) == 1)
        elif source.is_a_value(start, end):
            yield SecretHit(((start, end),), hit.name, certain=False, reported=False)


def _without_overlaps(hits: list[SecretHit]) -> list[SecretHit]:
    """Certain hits win, then long hits, then those listed first."""
    taken = bytearray(max((hit.spans[-1][1] for hit in hits), default=0))
    kept = []
    for hit in sorted(hits, key=lambda hit: (not hit.certain, hit.spans[0][0] - hit.spans[-1][1])):
        if all(taken.find(1, start, end) < 0 for start, end in hit.spans):
            kept.append(hit)
            for start, end in hit.spans:
                taken[start:end] = b"\1" * (end - start)
    return sorted(kept)


def _mask(text: str, hits: list[SecretHit]) -> MaskedText:
    if not hits:
        return MaskedText(text, ())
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
    return MaskedText(PLACEHOLDER.join([*kept, text[at:]]), secrets)
