"""Makes one candidate of several that report one bug: across vectors, passes and runs."""

from collections.abc import Iterable
from dataclasses import replace

from brunt.report.model import MODEL
from brunt.review.candidates import Candidate
from brunt.vectors import OTHER, rank

_NEARBY_LINES = 2
_LONGEST_SCENARIO = 3000


def by_file(candidates: Iterable[Candidate]) -> list[list[Candidate]]:
    groups: dict[str, list[Candidate]] = {}
    for candidate in candidates:
        groups.setdefault(candidate.file.path, []).append(candidate)
    return [groups[path] for path in sorted(groups)]


def merge_by_file(candidates: Iterable[Candidate]) -> list[Candidate]:
    return [each for group in by_file(candidates) for each in merge(group)]


def merge(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Candidates of one file, merged by place and kind. The order they came in changes nothing."""
    ordered = sorted(candidates, key=_precedence)
    # Merge those on the same rows first, so that a nearby bug does not get their votes.
    for same in (_same_rows, _same_bug_in_another_run):
        merged: list[Candidate] = []
        by_line: dict[int, list[int]] = {}
        for candidate in ordered:
            first, last = _lines(candidate)
            near = range(first - _NEARBY_LINES, last + _NEARBY_LINES + 1)
            others = sorted({at for line in near for at in by_line.get(line, ())})
            at = next((at for at in others if same(merged[at], candidate)), None)
            if at is not None:
                merged[at] = combine(merged[at], candidate)
                continue
            for line in range(first, last + 1):
                by_line.setdefault(line, []).append(len(merged))
            merged.append(candidate)
        ordered = merged
    return sorted(ordered, key=lambda candidate: (candidate.row, _precedence(candidate)))


def combine(kept: Candidate, other: Candidate) -> Candidate:
    """One candidate with the votes of both, and the higher severity."""
    if _must_stay(other) > _must_stay(kept):
        kept, other = other, kept
    unvoted = kept.samples is None or other.samples is None
    # Two claims of one kind on one line share a fingerprint, but may be two bugs. Keep both texts.
    is_same_place = len({(each.vector, each.kind, each.location) for each in (kept, other)}) == 1
    is_new_text = other.title not in kept.title + kept.scenario
    is_second_bug = _same_answer(kept, other) and is_same_place and is_new_text
    also = f" Also: {other.title}. {other.scenario}" if is_second_bug else ""
    return replace(
        kept,
        scenario=(kept.scenario + also).strip()[:_LONGEST_SCENARIO],
        severity=max(kept.severity, other.severity, key=rank),
        samples=None if unvoted else frozenset([*(kept.samples or ()), *(other.samples or ())]),
        identity="".join(sorted({kept.identity, other.identity})),
        rests_on=tuple(dict.fromkeys(kept.rests_on + other.rests_on)),
        confirmed=kept.confirmed or other.confirmed,
        earlier=kept.earlier or other.earlier,
    )


def _must_stay(candidate: Candidate) -> tuple[bool, ...]:
    """A secret's fingerprint, for one, must not depend on whether a model reported it too."""
    stays = (candidate.identity, candidate.in_change, candidate.earlier, candidate.replacement)
    return tuple(map(bool, stays))


def _precedence(candidate: Candidate) -> tuple[object, ...]:
    """A merge keeps a located claim, then a model's, then the most severe."""
    by_rule = candidate.source != MODEL
    return (
        *(candidate.approximate, by_rule, -rank(candidate.severity), candidate.row),
        *(candidate.vector, candidate.kind, candidate.title, candidate.scenario, candidate.source),
    )


def _lines(candidate: Candidate) -> tuple[int, int]:
    rows = candidate.file.rows
    first = rows[candidate.row].number
    return first, max(first, rows[candidate.span[-1]].number)


def _same_rows(a: Candidate, b: Candidate) -> bool:
    if a.row not in b.span and b.row not in a.span:
        return False
    if a.title.lower() == b.title.lower() and (a.row == b.row or a.kind == b.kind):
        return True
    if _same_answer(a, b) and (
        a.row != b.row or a.kind == OTHER.name or a.approximate or b.approximate
    ):
        return False  # an answer that lists both means two bugs
    return _same_kind(a, b)


def _same_bug_in_another_run(a: Candidate, b: Candidate) -> bool:
    both_voted = a.samples is not None and b.samples is not None
    return both_voted and not (a.samples or set()) & (b.samples or set()) and _same_kind(a, b)


def _same_answer(a: Candidate, b: Candidate) -> bool:
    return a.source == b.source and bool((a.samples or {0}) & (b.samples or {0}))


def _same_kind(a: Candidate, b: Candidate) -> bool:
    return a.kind == b.kind and (a.kind != OTHER.name or a.vector == b.vector)
