"""Sets a report beside the earlier findings: what is new, still open, fixed or dismissed."""

from collections.abc import Iterable, Sequence

from brunt.memory.locate import EarlierFindings
from brunt.memory.stored import Dismissal, Memory
from brunt.report.model import Finding, Report
from brunt.text import count
from brunt.vectors import Severity, rank


class FindingsByPlace:
    """Looks up the findings that a comment is about, by the fingerprint and kind in its marker."""

    def __init__(self, findings: Sequence[Finding]) -> None:
        self.all = findings
        self._by_place: dict[str, list[Finding]] = {}
        for each in findings:
            self._by_place.setdefault(each.lasting_id.partition(":")[0], []).append(each)

    def named_by(self, fingerprint: str, kind: str) -> list[Finding]:
        """Models name kinds loosely, so a finding that is alone on its line matches any kind."""
        near = self._by_place.get(fingerprint.partition(":")[0], [])
        exact = [each for each in near if (each.lasting_id, each.kind) == (fingerprint, kind)]
        return exact or [each for each in near if each.kind == kind or len(near) == 1]

    def dismissed_by(self, fingerprint: str, kind: str, severity: Severity) -> list[Finding]:
        """A dismissal never covers another kind of bug on its line, or a graver bug."""
        named = self.named_by(fingerprint, kind)
        return [e for e in named if e.kind == kind and rank(e.severity) <= rank(severity)]


def with_history(report: Report, memory: Memory, earlier: EarlierFindings) -> Report:
    report = report.model_copy(update={"findings": (*report.findings, *earlier.unreadable)})
    before = _ids(memory.all_findings)
    now = [*report.findings, *report.suppressed]
    accounted = _ids([*now, *report.dismissed, *earlier.outside])
    notes = report.notes
    if left := len(_ids(earlier.outside) & _ids(memory.findings)):
        notes += (f"This scan no longer covers the code of {count(left, 'earlier finding')}.",)
    return report.model_copy(
        update={
            "still_open": tuple(each.fingerprint for each in now if each.lasting_id in before),
            "fixed": tuple(
                each for each in memory.all_findings if each.lasting_id not in accounted
            ),
            "notes": notes,
        }
    )


def with_dismissals(report: Report, dismissals: Sequence[Dismissal]) -> Report:
    findings = FindingsByPlace([*report.findings, *report.suppressed])
    reasons = {
        finding.fingerprint: f"dismissed by {each.who}: {each.reason}"
        for each in dismissals
        for finding in findings.dismissed_by(each.fingerprint, each.kind, each.severity)
    }
    gone = [
        each.set_aside(reason)
        for each in report.findings
        if (reason := reasons.get(each.fingerprint))
    ]
    kept = tuple(each for each in report.findings if each.fingerprint not in reasons)
    return report.model_copy(update={"findings": kept, "suppressed": (*report.suppressed, *gone)})


def _ids(findings: Iterable[Finding]) -> set[str]:
    return {each.lasting_id for each in findings}
