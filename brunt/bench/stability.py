"""How far the scans of one change agree, and how many merged runs would steady its gate."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from math import comb, prod
from statistics import fmean

from brunt.bench.matching import recurring
from brunt.bench.records import StoredScan

STABLE_FLIPS = 0.05
MOST_RUNS = 25  # that a scan accepts


def agreement(scans: Sequence[StoredScan]) -> float:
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


def gate_flips(scans: Sequence[StoredScan]) -> float:
    """The share of pairs in which one scan passes and the other fails."""
    failing = sum(scan.gated for scan in scans)
    return failing * (len(scans) - failing) / comb(len(scans), 2)


def runs_for_stable_gate(cases: Sequence[Sequence[StoredScan]], consensus: int) -> int | None:
    """The least `scan --runs` at which few gates would flip, or None if no number is enough.

    `consensus` is the number that these scans had. Beyond it, this is a forecast: it takes each
    finding to recur by itself, at the rate that was seen, and to gate with a majority of votes.
    """
    if fmean(map(gate_flips, cases)) <= STABLE_FLIPS:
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
