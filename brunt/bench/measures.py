"""Every score: how it is computed from a case's scans, and its title and unit."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from math import comb, prod
from statistics import fmean
from typing import Literal

from brunt.bench.matching import match, recurring
from brunt.bench.records import BenchCase, BenchRun, ScanOutcome, StoredFinding, StoredScan
from brunt.bench.stats import Observation, Sample, Statistic, f1, ratio

STABLE_FLIPS = 0.05
MOST_RUNS = 25  # that a scan accepts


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
        return {n: seen for n, each in enumerate(cases) if (seen := self.observe(each))}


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


def _agreement(scans: Sequence[StoredScan]) -> float:
    """The mean Jaccard index of all pairs. Two scans that found nothing agree."""
    sets: list[set[int]] = [set() for _ in scans]
    for number, finding in enumerate(recurring([scan.findings for scan in scans])):
        for scan in finding.by_scan:
            sets[scan].add(number)
    alike = Counter(map(frozenset, sets))
    total = sum(comb(times, 2) for times in alike.values()) + sum(
        alike[a] * alike[b] * len(a & b) / len(a | b) for a, b in combinations(alike, 2)
    )
    return total / comb(len(scans), 2)


def _gate_flips(scans: Sequence[StoredScan]) -> float:
    """The share of pairs in which one scan passes and the other fails."""
    failing = sum(scan.gated for scan in scans)
    return failing * (len(scans) - failing) / comb(len(scans), 2)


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
    Measure("agreement", "Agreement", _all_pairs(_agreement), once_per_case=True),
    Measure(
        "gate_flips",
        "Gate flips",
        _all_pairs(_gate_flips),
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


def runs_for_stable_gate(cases: Sequence[Sequence[StoredScan]], consensus: int) -> int | None:
    """The least `scan --runs` at which few gates would flip, or None if no number is enough.

    `consensus` is the number that these scans had. Beyond it, this is a forecast: it takes each
    finding to recur by itself, at the rate that was seen, and to gate with a majority of votes.
    """
    if fmean(map(_gate_flips, cases)) <= STABLE_FLIPS:
        return consensus
    rates = [_gating_rates(scans, consensus) for scans in cases]
    for runs in range(consensus + 1 + consensus % 2, MOST_RUNS + 1, 2):
        passes = [prod(1 - _majority(rate, runs) for rate in each) for each in rates]
        if fmean(2 * chance * (1 - chance) for chance in passes) <= STABLE_FLIPS:
            return runs
    return None


def _gating_rates(scans: Sequence[StoredScan], consensus: int) -> list[float]:
    return [
        sum(each.votes for each in finding.by_scan.values() if each.severe)
        / (len(scans) * consensus)
        for finding in recurring([scan.found for scan in scans])
    ]


def _majority(rate: float, runs: int) -> float:
    votes = range(runs // 2 + 1, runs + 1)
    return sum(comb(runs, n) * rate**n * (1 - rate) ** (runs - n) for n in votes)
