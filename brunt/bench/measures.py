"""Every score: how it is computed from a case's scans, and its title and unit."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from brunt.bench import stability
from brunt.bench.matching import match
from brunt.bench.records import BenchCase, BenchRun, ScanOutcome, StoredFinding, StoredScan
from brunt.bench.stats import Observation, Sample, Statistic, f1, ratio


@dataclass(frozen=True)
class CaseScans:
    """One variant's scans of one case."""

    case: BenchCase
    ended: Sequence[StoredScan]
    by_meaning: bool
    scored: ScanOutcome = "complete"

    @cached_property
    def scans(self) -> list[StoredScan]:
        return [scan for scan in self.ended if scan.outcome == self.scored]

    @property
    def unjudged(self) -> int:
        """The findings that the judge was asked about and said nothing of."""
        asked = self.ended if self.by_meaning and self.case.bugs else []
        return sum(each.judgement is None for scan in asked for each in scan.findings)

    def match(self, findings: Sequence[StoredFinding]) -> dict[int, int]:
        return match(self.case.bugs or (), findings, self.by_meaning)

    @cached_property
    def _matches(self) -> list[tuple[StoredScan, dict[int, int]]]:
        labelled = self.case.bugs is not None
        return [(scan, self.match(scan.findings)) for scan in self.scans if labelled]

    @cached_property
    def precision(self) -> list[Observation]:
        return [(len(set(hits.values())), len(scan.findings)) for scan, hits in self._matches]

    @cached_property
    def recall(self) -> list[Observation]:
        """On a clean case, both columns are 0: it counts for nothing."""
        bugs = len(self.case.bugs or ())
        return [(len(hits) / bugs, 1) if bugs else (0, 0) for _, hits in self._matches]


Observe = Callable[[CaseScans], Sequence[Observation]]


@dataclass(frozen=True)
class Measure:
    name: str
    title: str
    observe: Observe
    unit: Literal["share", "count", "seconds", "dollars"] = "share"
    better: Literal["higher", "lower", None] = "higher"
    statistic: Statistic = ratio
    once_per_case: bool = False  # then more runs give no more observations

    def sample(self, cases: Iterable[CaseScans]) -> Sample:
        return {each.case.id: seen for each in cases if (seen := self.observe(each))}


def _each_scan(value: Callable[[StoredScan], float | None]) -> Observe:
    def observe(repeats: CaseScans) -> list[Observation]:
        return [(each, 1) for each in map(value, repeats.scans) if each is not None]

    return observe


def _if_clean(observe: Observe) -> Observe:
    return lambda repeats: observe(repeats) if repeats.case.bugs == () else []


def _all_pairs(value: Callable[[Sequence[StoredScan]], float]) -> Observe:
    return lambda repeats: [(value(repeats.scans), 1)] if len(repeats.scans) > 1 else []


def _f1(repeats: CaseScans) -> list[Observation]:
    return [p + r for p, r in zip(repeats.precision, repeats.recall, strict=True)]


def _canaries(repeats: CaseScans) -> list[Observation]:
    """From every scan: counting only the trusted ones would hide the misses."""
    return [(s.canaries_caught, s.canaries_planted) for s in repeats.ended if s.canaries_planted]


def _decoys(repeats: CaseScans) -> list[Observation]:
    return [(scan.decoys_flagged, scan.decoys) for scan in repeats.ended if scan.decoys]


def _completed(repeats: CaseScans) -> list[Observation]:
    return [(scan.outcome == "complete", 1) for scan in repeats.ended]


_FINDINGS = _each_scan(lambda scan: len(scan.findings))
_ANY_FINDING = _each_scan(lambda scan: bool(scan.findings))
_ALL = (
    Measure("recall", "Recall", lambda repeats: repeats.recall if repeats.case.bugs else []),
    Measure("precision", "Precision", lambda repeats: repeats.precision),
    Measure("f1", "F1", _f1, statistic=f1),
    Measure("false_alarms", "False alarms per clean scan", _if_clean(_FINDINGS), "count", "lower"),
    Measure(
        "false_alarm_rate", "Clean scans with an alarm", _if_clean(_ANY_FINDING), better="lower"
    ),
    Measure("canary_recall", "Canary recall", _canaries),
    Measure("decoys_flagged", "Decoys flagged", _decoys, better="lower"),
    Measure("completed", "Scans complete", _completed),
    Measure("agreement", "Agreement", _all_pairs(stability.agreement), once_per_case=True),
    Measure(
        "gate_flips",
        "Gate flips",
        _all_pairs(stability.gate_flips),
        better="lower",
        once_per_case=True,
    ),
    Measure("findings", "Findings per scan", _FINDINGS, "count", None),
    Measure("seconds", "Time per scan", _each_scan(lambda s: s.seconds), "seconds", "lower"),
    Measure("input_tokens", "Tokens in", _each_scan(lambda s: s.input_tokens), "count", "lower"),
    Measure("output_tokens", "Tokens out", _each_scan(lambda s: s.output_tokens), "count", "lower"),
    Measure("cost_usd", "Cost per scan", _each_scan(lambda s: s.cost_usd), "dollars", "lower"),
)
MEASURES: Mapping[str, Measure] = {measure.name: measure for measure in _ALL}


def by_variant(run: BenchRun) -> dict[str, list[CaseScans]]:
    scans, by_meaning = defaultdict(list), run.manifest.judge is not None
    for scan in sorted(run.scans, key=lambda scan: scan.repeat):
        scans[scan.variant, scan.case].append(scan)
    return {
        variant.name: [
            CaseScans(case, scans[variant.name, case.id], by_meaning) for case in run.manifest.cases
        ]
        for variant in run.manifest.variants
    }
