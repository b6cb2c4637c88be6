"""From candidates to what is reported: findings, and those dismissed or suppressed."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from brunt.change.load import Change
from brunt.memory.lines import EqualLines
from brunt.policy.ignores import find_ignore
from brunt.policy.load import Policy
from brunt.report.model import EXCERPT_WIDTH, CodeLine, Finding, SetAside
from brunt.review.candidates import Candidate
from brunt.review.fingerprint import fingerprints, stored_place
from brunt.review.merge import by_file, merge
from brunt.review.summary import surroundings_hash
from brunt.text import visible
from brunt.vectors import rank, reaches

Place = Callable[[Candidate], str]

_LINES_AROUND = 2
_LONGEST_EXCERPT = 12


@dataclass
class SortedFindings:
    reported: list[Finding] = field(default_factory=list)
    dismissed: list[SetAside] = field(default_factory=list)
    suppressed: list[SetAside] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def sort_findings(
    candidates: Collection[Candidate], policy: Policy, change: Change
) -> SortedFindings:
    place = partial(stored_place, stored=policy.baseline.places, reader=change.reader)
    lines = EqualLines(change)
    result = _sort(candidates, policy, place, lines)
    # Restore a duplicate when its original is dismissed or suppressed.
    standing = {(each.path, each.line) for each in result.reported}
    standing -= {(each.path, each.line) for each in result.suppressed}
    orphans = {
        id(each)
        for each in candidates
        if each.duplicate_of and (each.duplicate_of.path, each.duplicate_of.line) not in standing
    }
    if not orphans:
        return result
    restored = (
        replace(each, dismissal=None, duplicate_of=None) if id(each) in orphans else each
        for each in candidates
    )
    return _sort(restored, policy, place, lines)


def _sort(
    found: Iterable[Candidate], policy: Policy, place: Place, lines: EqualLines
) -> SortedFindings:
    def findings(group: Sequence[Candidate]) -> Iterator[tuple[Candidate, Finding]]:
        for each, name in zip(group, fingerprints(group, place), strict=True):
            yield each, _finding(each, name, policy, lines)

    result = SortedFindings()
    live: list[tuple[Candidate, Finding]] = []
    for candidates in by_file(found):
        live += findings(merge(each for each in candidates if not each.dismissal))
        for candidate, finding in findings(merge(each for each in candidates if each.dismissal)):
            result.dismissed.append(_dismissed(finding, candidate))
    accepted = policy.baseline.covered([finding for _, finding in live])
    for candidate, finding in live:
        reason = "in the baseline" if finding.fingerprint in accepted else None
        if reason := reason or _ignore_reason(candidate, policy, result.notes):
            result.suppressed.append(finding.set_aside(reason))
        else:
            result.reported.append(finding)
    for group in (result.reported, result.dismissed, result.suppressed):
        group.sort(key=lambda f: (not f.gates, -rank(f.severity), f.path, f.line, f.fingerprint))
    return result


def _ignore_reason(candidate: Candidate, policy: Policy, notes: list[str]) -> str | None:
    file = candidate.file
    ignore = find_ignore(file, candidate.row, candidate.span[-1])
    if ignore is None:
        return None
    place = f"{visible(file.path)}:{ignore.row.number}"
    if not ignore.reason:
        notes.append(f"The `brunt: ignore` at {place} gives no reason, so it does not apply.")
    elif not policy.trust.trusts_ignore(file.path, ignore):
        notes.append(
            f"The change itself adds the `brunt: ignore` at {place} or edits the code under it, "
            "so it applies only with --trust-change."
        )
    else:
        return f"brunt: ignore {visible(ignore.reason)}"
    return None


def _finding(candidate: Candidate, fingerprint: str, policy: Policy, lines: EqualLines) -> Finding:
    settings, rows = policy.settings, candidate.file.rows
    first, last = rows[candidate.row], rows[candidate.span[-1]]
    votes = settings.runs if candidate.samples is None else len(candidate.samples)
    agreed = votes >= settings.votes_needed
    first_name = candidate.earlier.lasting_id if candidate.earlier else None
    unseen = None if candidate.is_settled else candidate.earlier  # it still needs a second look
    return Finding(
        path=candidate.file.path,
        line=first.number,
        end_line=first.number if first.mark == "-" else max(first.number, last.number),
        vector=candidate.vector,
        kind=candidate.kind,
        severity=candidate.severity,
        title=candidate.title,
        scenario=candidate.scenario,
        fix=candidate.fix,
        replacement=candidate.replacement,
        fingerprint=fingerprint,
        first_fingerprint=None if first_name == fingerprint else first_name,
        surroundings=unseen.surroundings if unseen else surroundings_hash(candidate),
        copies=lines.copies(candidate.file, candidate.row),
        symbol=candidate.file.symbol_at(candidate.row),
        source=candidate.source,
        votes=votes,
        gates=candidate.in_change and agreed and reaches(candidate.severity, settings.fail_on),
        confirmed=candidate.confirmed,
        approximate=candidate.approximate,
        on_removed_code=first.mark == "-",
        outside_change=not candidate.in_change,
        excerpt=_excerpt(candidate),
        related=candidate.related,
    )


def _excerpt(candidate: Candidate) -> tuple[CodeLine, ...]:
    rows, span = candidate.file.rows, candidate.span
    indexes = range(max(0, span[0] - _LINES_AROUND), min(len(rows), span[-1] + _LINES_AROUND + 1))
    lines = [
        CodeLine.model_construct(
            line=rows[index].number,
            mark=rows[index].mark,
            text=rows[index].text[:EXCERPT_WIDTH],
            flagged=index in span,
        )
        for index in indexes[:_LONGEST_EXCERPT]
    ]
    while lines and not lines[-1].text.strip():
        lines.pop()
    while lines and not lines[0].text.strip():
        del lines[0]
    return tuple(lines)


def _dismissed(finding: Finding, candidate: Candidate) -> SetAside:
    fields: dict[str, object] = {"was_reported": candidate.earlier is not None}
    if original := candidate.duplicate_of:
        elsewhere = original.path if original.path != finding.path else None
        # The original is reported, and gates in place of its duplicate.
        fields |= {"would_gate": False, "duplicate_of": original.line, "duplicate_in": elsewhere}
    return finding.set_aside(candidate.dismissal or "").model_copy(update=fields)
