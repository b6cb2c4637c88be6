"""Joins a scan's candidates with the earlier findings. Memory never lowers a new finding."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

from brunt.policy.settings import Settings
from brunt.review.candidates import Candidate
from brunt.review.summary import surroundings_hash
from brunt.vectors import rank

Place = tuple[str, int, str]


def carry_over(
    candidates: Sequence[Candidate],
    earlier: Sequence[Candidate],
    settings: Settings,
    was_rechecked: Callable[[Candidate], bool],
) -> list[Candidate]:
    """An earlier finding that nobody found again is added, unless a rule has rechecked it."""
    known = {id(each.earlier) for each in candidates}
    waiting: dict[Place, list[Candidate]] = defaultdict(list)
    for each in earlier:
        if id(each.earlier) not in known:
            waiting[_place(each)].append(_with_its_votes(each, settings))
    live: dict[Place, list[Candidate]] = defaultdict(list)
    for each in candidates:
        if not each.dismissal:
            live[_place(each)].append(each)
    result = []
    for place, found in live.items():
        is_one_to_one = len(found) == len(waiting[place]) == 1
        for each in found:
            match = next((old for old in waiting[place] if _same(each, old, is_one_to_one)), None)
            waiting[place] = [old for old in waiting[place] if old is not match]
            result.append(_found_again(each, match) if match else each)
    carried = [old for group in waiting.values() for old in group if not was_rechecked(old)]
    standing = set(map(_place, carried))
    dismissed = [c for c in candidates if c.dismissal and (c.earlier or _place(c) not in standing)]
    return [*result, *carried, *dismissed]


def split_for_second_look(
    candidates: Sequence[Candidate], found: Sequence[Candidate]
) -> tuple[list[Candidate], list[Candidate]]:
    """The candidates to judge again, and the rest. `found` are those that this scan found itself.

    A carried finding is judged again if the code around it has changed. If its file has a new
    finding, it is sent as settled, since the new finding may be the same bug on another line.
    """
    severities = {_place(each): rank(each.severity) for each in found if not each.dismissal}
    live = [each for each in candidates if not each.dismissal]
    carried = {
        id(each): each.earlier.surroundings != surroundings_hash(each)
        for each in live
        if each.earlier and severities.get(_place(each), -1) < rank(each.severity)
    }
    paths = {each.file.path for each in live if id(each) in carried}
    paths &= {each.file.path for each in live if not each.earlier}
    chosen = {id(c) for c in live if carried.get(id(c)) or c.file.path in paths}
    return (
        [replace(c, is_settled=not carried.get(id(c))) for c in live if id(c) in chosen],
        [each for each in candidates if id(each) not in chosen],
    )


def _place(candidate: Candidate) -> Place:
    return candidate.file.path, candidate.row, candidate.vector


def _same(new: Candidate, old: Candidate, is_one_to_one: bool) -> bool:
    """Models name kinds loosely. But a graver bug must not inherit a lesser one's dismissal."""
    is_alike = is_one_to_one and rank(new.severity) <= rank(old.severity)
    return new.earlier is None and (new.kind == old.kind or is_alike)


def _found_again(new: Candidate, old: Candidate) -> Candidate:
    has_more_votes = new.samples is None or len(new.samples) >= len(old.samples or ())
    return replace(
        new,
        kind=old.kind,
        severity=max(new.severity, old.severity, key=rank),
        samples=new.samples if has_more_votes else old.samples,
        earlier=old.earlier,
    )


def _with_its_votes(candidate: Candidate, settings: Settings) -> Candidate:
    """A finding that gated keeps enough votes to gate, even if `runs` has changed."""
    assert candidate.earlier is not None
    votes = max(candidate.earlier.votes, settings.votes_needed * candidate.earlier.gates)
    return replace(candidate, samples=frozenset(range(min(votes, settings.runs))))
