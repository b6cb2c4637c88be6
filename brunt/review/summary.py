"""The summary pass: one look at every pack's findings, to merge, rank and refute them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256

from brunt.repo.rows import ChangedFile
from brunt.review.anchor import locate, squeeze
from brunt.review.answers import Verdict
from brunt.review.candidates import Candidate
from brunt.review.causes import moved
from brunt.review.context import context_rows, words_in
from brunt.review.gutter import GUTTER, Shown, joined, quote_text, render_shown
from brunt.review.merge import combine
from brunt.text import one_line, split_lines, visible
from brunt.vectors import Severity, rank

_FINDINGS_AT_ONCE = 25
_LINES_AROUND = 4
_LINES_AROUND_RELATED = 1
_LIKELY_CAUSES = 6
_FEWEST_WORDS_OF_EVIDENCE = 2  # `return` and `}` are whole lines too


@dataclass(frozen=True)
class Batch:
    """Findings that are judged in one request. Most changes have only one batch."""

    candidates: Sequence[Candidate]
    changed: Sequence[ChangedFile]

    @cached_property
    def shown(self) -> Shown:
        return joined(part for each in self.candidates for part in self._code_for(each))

    @property
    def sections(self) -> list[str]:
        return [render_shown({file: rows}, bare=True) for file, rows in self.shown.items()]

    def halves(self) -> list["Batch"]:
        middle = len(self.candidates) // 2
        halves = (self.candidates[:middle], self.candidates[middle:])
        return [Batch(half, self.changed) for half in halves] if middle else []

    def apply(self, verdicts: Sequence[Verdict], gate: Severity) -> list[Candidate]:
        """The candidates after their verdicts. One without a valid verdict stays as it is."""
        results = dict(enumerate(self.candidates, 1))
        given = {verdict.id: verdict for verdict in reversed(verdicts) if verdict.id in results}
        for number, verdict in given.items():
            if verdict.action != "duplicate":
                results[number] = self._judged(results[number], verdict, gate)
        originals: dict[int, int] = {}
        for number, verdict in sorted(given.items()):
            target = _original(verdict.duplicate_of or 0, originals)
            valid = verdict.action == "duplicate" and target in results and target != number
            # Calling it a duplicate of a dismissed finding would dismiss it without evidence.
            if valid and not results[target].dismissal:
                pair = (results[target], results[number])
                results[target] = combine(*pair)
                results[number] = pair[results[target].location == pair[0].location]
                originals[number] = target
                results[target] = _with_duplicate(results[target], results[number])
        for number in originals:
            kept = results[_original(number, originals)]
            reason = f"duplicate of: {kept.title}"
            results[number] = replace(results[number], dismissal=reason, duplicate_of=kept.location)
        return list(results.values())

    def _code_for(self, candidate: Candidate) -> Iterator[tuple[ChangedFile, set[int]]]:
        if candidate.earlier:
            yield from _surroundings(candidate)
        ends = {candidate.row, candidate.span[-1]}
        yield candidate.file, context_rows(candidate.file, ends, _LINES_AROUND)
        for file, row in [*candidate.rests_on, *self._likely_causes(candidate)]:
            rows = range(row - _LINES_AROUND_RELATED, row + _LINES_AROUND_RELATED + 1)
            yield file, {index for index in rows if 0 <= index < len(file.rows)}

    def _likely_causes(self, candidate: Candidate) -> list[tuple[ChangedFile, int]]:
        """For a finding on an old line: the changed rows that most likely caused it."""
        if candidate.in_change and not candidate.approximate:
            return []
        if candidate.file.changed:
            nearest = sorted(candidate.file.changed, key=lambda row: abs(row - candidate.row))
            return [(candidate.file, row) for row in nearest[:_LIKELY_CAUSES]]
        told = {*re.findall(r"\w{4,}", candidate.scenario)}
        told |= words_in(candidate.file, candidate.span).keys()
        rows = [(file, row) for file in self.changed for row in file.changed]
        rows.sort(key=lambda at: -len(told & words_in(at[0], [at[1]]).keys()))
        return rows[:_LIKELY_CAUSES]

    def _judged(self, candidate: Candidate, verdict: Verdict, gate: Severity) -> Candidate:
        needs_evidence = verdict.takes_below(gate) and rank(candidate.severity) >= rank(gate)
        needs_evidence |= bool(candidate.earlier) and verdict.action == "dismiss"
        if candidate.is_settled or (
            needs_evidence and not self._is_evidence(verdict.evidence, candidate)
        ):
            return candidate
        if verdict.action == "dismiss":
            return replace(candidate, dismissal=one_line(verdict.reason) or "refuted")
        kept = replace(candidate, severity=verdict.severity or candidate.severity, confirmed=True)
        if kept.in_change and not kept.approximate:
            return kept
        changed = {file: rows.intersection(file.changed) for file, rows in self.shown.items()}
        own = next(file for file in changed if file.path == kept.file.path)
        spot = locate(verdict.cause, kept.location.line, changed, own)
        is_tied = spot and spot.first in changed[spot.file]
        return moved(kept, spot.file, spot.first) if spot and is_tied else kept

    def _is_evidence(self, quote: str, accused: Candidate) -> bool:
        """A whole line of live code. Comments are the change's own claims, and prove nothing."""
        quoted = {
            squeeze(line)
            for line in split_lines(GUTTER.sub("", quote))
            if len(re.findall(r"\w+", line)) >= _FEWEST_WORDS_OF_EVIDENCE
        }
        quoted -= {squeeze(accused.file.rows[index].text) for index in accused.span}
        return any(
            squeeze(file.rows[index].text) in quoted and index in file.head.code_rows
            for file, rows in self.shown.items()
            for index in rows
        )


def batches(candidates: Sequence[Candidate], changed: Sequence[ChangedFile]) -> list[Batch]:
    """In order of place, so that neighbours, which may be duplicates, are seen together."""
    ordered = sorted(candidates, key=lambda each: (each.file.path, each.row))
    return [
        Batch(ordered[start : start + _FINDINGS_AT_ONCE], changed)
        for start in range(0, len(ordered), _FINDINGS_AT_ONCE)
    ]


def describe(candidate: Candidate) -> str:
    """A finding as the summary pass reads it."""
    file, row = candidate.file, candidate.file.rows[candidate.row]
    marks = {
        "not located": candidate.approximate,
        "on a removed line": row.mark == "-",
        "outside the change": not candidate.in_change,
        "from an earlier push; keep it unless the code has since been mended": candidate.earlier,
    }
    place = ", ".join([f"{visible(file.path)}:{row.number}", *filter(marks.get, marks)])
    lines = [candidate.title, candidate.scenario]
    lines += [] if candidate.approximate else [f"Accused: {one_line(row.text, 200)}"]
    if related := ", ".join(f"{at.path}:{at.line}" for at in candidate.related):
        lines.append(f"Rests on: {related}")
    told = quote_text("\n".join(filter(None, lines)))
    return f"{candidate.severity} {candidate.kind} ({candidate.vector}), at {place}\n{told}"


def summary_text(sections: Sequence[str], findings: Sequence[str]) -> str:
    numbered = [f"FINDING {number}: {text}" for number, text in enumerate(findings, 1)]
    return "\n\n".join([*sorted(sections), *numbered])


def surroundings_hash(candidate: Candidate) -> str:
    """A hash of the code that a second look would see. Moving that code does not change it."""
    lines = [
        squeeze(file.rows[row].text)
        for file, rows in _surroundings(candidate)
        for row in sorted(rows)
    ]
    return sha256("\n".join(lines).encode()).hexdigest()[:12]


def _surroundings(candidate: Candidate) -> Iterator[tuple[ChangedFile, set[int]]]:
    for file, row in [(candidate.file, candidate.row), *candidate.rests_on]:
        yield file, context_rows(file, [row])


def _with_duplicate(kept: Candidate, duplicate: Candidate) -> Candidate:
    """Lists a duplicate in another file among the related lines, so that it gets fixed too."""
    places = (*kept.rests_on, (duplicate.file, duplicate.row))
    return replace(kept, rests_on=places) if duplicate.file is not kept.file else kept


def _original(number: int, originals: dict[int, int]) -> int:
    while number in originals:
        number = originals[number]
    return number
