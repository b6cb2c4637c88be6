"""Sets a report beside the earlier findings: what is new, still open, fixed or dismissed."""

from collections.abc import Iterable, Sequence

from brunt.memory.locate import Earlier
from brunt.memory.stored import Dismissal, Memory
from brunt.policy.baseline import Accepted, Baseline
from brunt.report.model import Finding, Report
from brunt.text import count
from brunt.vectors import Severity, rank


def with_history(report: Report, memory: Memory, earlier: Earlier) -> Report:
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
    everything = [*report.findings, *report.suppressed]
    reasons = {
        finding.fingerprint: f"dismissed by {each.who}: {each.reason}"
        for each in dismissals
        for finding in covered_by(each.fingerprint, each.kind, each.severity, everything)
    }
    gone = [
        each.set_aside(reason)
        for each in report.findings
        if (reason := reasons.get(each.fingerprint))
    ]
    kept = tuple(each for each in report.findings if each.fingerprint not in reasons)
    return report.model_copy(update={"findings": kept, "suppressed": (*report.suppressed, *gone)})


def covered_by(
    fingerprint: str, kind: str, severity: Severity, findings: Sequence[Finding]
) -> list[Finding]:
    """What dismissing such a comment dismisses: never another bug on its line, or a graver one."""
    return [
        each
        for each in named(fingerprint, kind, findings)
        if each.kind == kind and rank(each.severity) <= rank(severity)
    ]


def named(fingerprint: str, kind: str, findings: Sequence[Finding]) -> list[Finding]:
    """The findings that a comment with this fingerprint is about. It matches as a baseline does."""
    place = fingerprint.partition(":")[0]
    near = [each for each in findings if each.lasting_id.startswith(place)]
    exact = [each for each in near if (each.lasting_id, each.kind) == (fingerprint, kind)]
    entry = Baseline(version=1, accepted=(Accepted(fingerprint=fingerprint, kind=kind),))
    covered = entry.covered(
        [each.model_copy(update={"fingerprint": each.lasting_id}) for each in near]
    )
    return exact or [each for each in near if each.lasting_id in covered]


def _ids(findings: Iterable[Finding]) -> set[str]:
    return {each.lasting_id for each in findings}
