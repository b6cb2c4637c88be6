"""The search for breakage between files. What it finds is reported at the change that causes it."""

from collections.abc import Sequence
from dataclasses import replace

from brunt.repo.rows import ChangedFile
from brunt.report.model import CROSS_FILE
from brunt.review.anchor import anchor
from brunt.review.answers import Claim
from brunt.review.candidates import Candidate
from brunt.review.crossfile.facts import Fact
from brunt.review.packing import pack
from brunt.text import estimate_tokens
from brunt.vectors import Vector

_RELATED_WITHOUT_A_POINTER = 5


def shard(facts: Sequence[Fact], size: int) -> list[tuple[Fact, ...]]:
    """What nothing uses can break nothing, but a deleted file is covered here all the same."""
    searched = [
        fact
        for fact in facts
        if fact.uses or (fact.subject.sort == "file" and fact.subject.file.status == "deleted")
    ]
    return pack(
        searched,
        size,
        path=lambda fact: fact.subject.file.path,
        tokens=lambda fact: estimate_tokens(fact.text),
    )


def halve_facts(facts: Sequence[Fact]) -> tuple[Sequence[Fact], Sequence[Fact]] | None:
    if len(facts) > 1:
        return facts[: len(facts) // 2], facts[len(facts) // 2 :]
    fact, middle = facts[0], len(facts[0].uses) // 2
    if not middle:
        return None
    return [replace(fact, uses=fact.uses[:middle])], [replace(fact, uses=fact.uses[middle:])]


def place_claim(
    claim: Claim, facts: Sequence[Fact], vectors: Sequence[Vector], sample: int
) -> Candidate:
    shown: dict[ChangedFile, frozenset[int]] = {}
    for fact in facts:
        for file, rows in [(fact.subject.file, []), *fact.sections]:
            shown[file] = shown.get(file, frozenset()).union(rows)
    found = replace(anchor(claim, shown, vectors, sample), source=CROSS_FILE, replacement=None)
    words = f"{claim.title} {claim.scenario} {claim.quote}"
    # One line can use several subjects; the one that the model names comes first.
    ranked = sorted(facts, key=lambda fact: fact.subject.name not in words)
    if at_cause := blame(found, ranked):
        return at_cause
    about = [
        fact for fact in ranked if found.file in (fact.subject.file, *(u.file for u in fact.uses))
    ]
    live = [fact for fact in about if fact.uses]
    if not live:
        return replace(found, dismissal="the code is deleted, and no use of it remains")
    at_subject = [fact for fact in live if _shows(fact, found)]
    subject = (at_subject or live)[0].subject
    if found.file is subject.file and not (at_subject or found.approximate):
        if found.file.status == "deleted":
            return replace(found, dismissal="it is about deleted code")
        return found
    uses = [use for fact in live if fact.subject is subject for use in fact.uses]
    related = tuple(use.location for use in uses[:_RELATED_WITHOUT_A_POINTER])
    return replace(found, file=subject.file, row=subject.row, last_row=None, related=related)


def blame(candidate: Candidate, facts: Sequence[Fact]) -> Candidate | None:
    """A candidate on a use of a subject, moved to the subject, with the use beside it."""
    for fact in facts if not candidate.approximate else ():
        for use in fact.uses:
            if use.file is candidate.file and set(use.rows) & set(candidate.span):
                subject = fact.subject
                return replace(
                    candidate,
                    file=subject.file,
                    row=subject.row,
                    last_row=None,
                    replacement=None,
                    related=(candidate.location,),
                )
    return None


def _shows(fact: Fact, candidate: Candidate) -> bool:
    subject = fact.subject
    return subject.file is candidate.file and candidate.row in (subject.row, *subject.shown)
