"""Sets a report beside the earlier findings: what is new, still open, fixed or dismissed."""

from collections.abc import Iterable, Sequence

from brunt.memory.locate import Earlier
from brunt.memory.stored import Dismissal, Memory
from brunt.policy.baseline import Accepted, Baseline
from brunt.report.model import Finding, Report, SetAside
from brunt.text import count


def with_history(report: Report, memory: Memory, earlier: Earlier) -> Report:
    report = report.model_copy(update={"findings": (*report.findings, *earlier.unreadable)})
    before = _names(memory.findings)
    now = [*report.findings, *report.suppressed]
    accounted = _names([*now, *report.dismissed, *earlier.outside])
    notes = report.notes
    if left := len(earlier.outside):
        notes += (f"This scan no longer covers the code of {count(left, 'earlier finding')}.",)
    return report.model_copy(
        update={
            "still_open": tuple(each.fingerprint for each in now if _names([each]) & before),
            "fixed": tuple(each for each in memory.findings if not _names([each]) & accounted),
            "notes": notes,
        }
    )


def with_dismissals(report: Report, dismissals: Sequence[Dismissal]) -> Report:
    everything = [*report.findings, *report.suppressed]
    reasons = {
        finding.fingerprint: f"dismissed by {each.who}: {each.reason}"
        for each in dismissals
        for finding in named(each.fingerprint, each.kind, everything)
    }
    gone = [
        SetAside(**{**dict(each), "gates": False}, reason=reason, would_gate=each.gates)
        for each in report.findings
        if (reason := reasons.get(each.fingerprint))
    ]
    kept = tuple(each for each in report.findings if each.fingerprint not in reasons)
    return report.model_copy(update={"findings": kept, "suppressed": (*report.suppressed, *gone)})


def named(fingerprint: str, kind: str, findings: Sequence[Finding]) -> list[Finding]:
    """The findings that a comment with this fingerprint is about. It matches as a baseline does."""
    place = fingerprint.partition(":")[0]
    near = [each for each in findings if any(name.startswith(place) for name in _names([each]))]
    exact = [each for each in near if (each.lasting_id, each.kind) == (fingerprint, kind)]
    entry = Baseline(version=1, accepted=(Accepted(fingerprint=fingerprint, kind=kind),))
    covered = entry.covered(near)
    return exact or [each for each in near if each.fingerprint in covered]


def _names(findings: Iterable[Finding]) -> set[str]:
    return {name for each in findings for name in (each.fingerprint, each.lasting_id)}
