"""For one case: which scan had which finding, and which found each labelled bug."""

from collections import Counter
from collections.abc import Iterable, Mapping

from brunt.bench.matching import recurring
from brunt.bench.measures import CaseScans
from brunt.bench.records import StoredScan
from brunt.report.value import Value
from brunt.vectors import Severity


class GridRow(Value):
    """A labelled bug or a finding."""

    path: str
    line: int
    vector: str
    title: str
    severity: Severity | None = None
    is_labelled_bug: bool | None = None
    """None where the case has no labels."""
    is_surplus: bool = False
    """Whether it counted against precision in some scan: off the labels, or second on one."""
    judged_real: bool = False
    """Whether the judge, in some scan, took it for a real defect."""
    runs: dict[str, tuple[int, ...]]
    """By variant, the repeats that had it, trusted or not."""
    hit_rate: dict[str, float | None]
    """By variant, over its complete scans."""


class CaseGrid(Value):
    id: str
    outcomes: dict[str, tuple[str, ...]]
    """By variant and repeat: passed, gated, untrusted, failed or pending."""
    bugs: tuple[GridRow, ...] | None
    findings: tuple[GridRow, ...]


def case_grid(variants: Mapping[str, CaseScans], repeats: int) -> CaseGrid:
    first = next(iter(variants.values()))
    case = first.case
    scans = [scan for each in variants.values() for scan in each.ended]
    findings = [scan.findings for scan in scans]
    matches = [first.match(each) for each in findings]
    credited = [
        {own[at].fingerprint for at in m.values()} for own, m in zip(findings, matches, strict=True)
    ]

    def tally(numbers: Iterable[int]) -> dict[str, object]:
        had = [scans[number] for number in sorted(numbers)]
        hits = Counter(scan.variant for scan in had if scan.outcome == "complete")
        return {
            "runs": {name: [s.repeat for s in had if s.variant == name] for name in variants},
            "hit_rate": {
                name: round(hits[name] / len(each.scans), 6) if each.scans else None
                for name, each in variants.items()
            },
        }

    bugs = [
        {"path": bug.path, "line": bug.lines[0], "vector": bug.vector, "title": bug.summary}
        | tally(number for number, each in enumerate(matches) if index in each)
        | {"is_labelled_bug": True}
        for index, bug in enumerate(case.bugs or ())
    ]
    seen = []
    for group in sorted(recurring(findings), key=lambda each: (each.first.path, each.first.line)):
        fields = group.first.model_dump(include={"path", "line", "vector", "title", "severity"})
        if case.bugs is not None:
            fields["is_labelled_bug"] = any(first.match([f]) for f in group.by_scan.values())
            fields["judged_real"] = any(
                each.judgement and each.judgement.verdict == "real"
                for each in group.by_scan.values()
            )
            fields["is_surplus"] = any(
                each.fingerprint not in credited[scan] for scan, each in group.by_scan.items()
            )
        seen.append(fields | tally(group.by_scan))
    return CaseGrid(
        id=case.id,
        outcomes={name: _outcomes(each.ended, repeats) for name, each in variants.items()},
        bugs=None if case.bugs is None else tuple(map(GridRow.model_validate, bugs)),
        findings=tuple(map(GridRow.model_validate, seen)),
    )


def _outcomes(scans: Iterable[StoredScan], repeats: int) -> tuple[str, ...]:
    words = ["pending"] * repeats
    for scan in scans:
        known = {"complete": "gated" if scan.gated else "passed", "untrusted": "untrusted"}
        words[scan.repeat - 1] = known.get(scan.outcome, "failed")
    return tuple(words)
