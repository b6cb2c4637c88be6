"""Estimates and intervals where a case's repeats are one cluster.

Every score is a function of column totals: each case adds the mean of its observations. The
function's slopes give each observation's influence on the score (the delta method), and the
variance of the influences between cases gives the interval.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from operator import mul
from statistics import NormalDist, fmean, pvariance

from brunt.canary.score import wilson

Observation = tuple[float, ...]
Sample = Mapping[int, Sequence[Observation]]  # by the case's index; none is empty
Statistic = Callable[[Sequence[float]], float | None]
Interval = tuple[float, float]

ALPHA = 0.05
_MOST_RUNS = 1000
_STEP = 1e-7  # for slopes
_NEGLIGIBLE = 1e-9


def ratio(totals: Sequence[float]) -> float | None:
    """With observations of the form (value, 1), this is the mean over runs, then cases."""
    return totals[0] / totals[1] if totals[1] else None


def f1(totals: Sequence[float]) -> float | None:
    """The harmonic mean of two ratios: precision's columns, then recall's."""
    precision, recall = ratio(totals[:2]) or 0.0, ratio(totals[2:])
    if recall is None:
        return None
    return 2 * precision * recall / (precision + recall) if recall else 0.0


def value_of(statistic: Statistic, sample: Sample) -> float | None:
    return statistic(_totals(sample)) if sample else None


def interval_of(statistic: Statistic, sample: Sample, *, is_share: bool) -> Interval | None:
    value = value_of(statistic, sample)
    if value is None:
        return None
    informative = {case: each for case, each in sample.items() if any(map(any, each))}
    cases = len(informative)
    variance = _variance_of_sum(map(fmean, _influences(statistic, informative).values()))
    if not is_share:
        if not variance:  # cases that are all alike do not show how far others could differ
            return None
        half = t_quantile(cases - 1) * math.sqrt(variance)
        return max(value - half, 0.0), value + half
    if cases == 1 or not _NEGLIGIBLE < value < 1 - _NEGLIGIBLE:
        # Nothing shows how alike a case's repeats are, so each case counts as a single trial.
        return wilson(value, cases, NormalDist().inv_cdf(1 - ALPHA / 2))
    # Korn and Graubard: the number of independent trials that would vary as much as this.
    trials = sum(max(each) for observations in informative.values() for each in observations)
    effective = min(trials, value * (1 - value) / variance) if variance else trials
    return wilson(value, effective, t_quantile(cases - 1))


@dataclass(frozen=True)
class Difference:
    before: float
    after: float
    margin: float
    case_margin: float  # from the choice of cases alone, which no number of runs narrows

    @property
    def change(self) -> float:
        return self.after - self.before

    @property
    def is_noise(self) -> bool:
        return abs(self.change) <= self.margin + _NEGLIGIBLE


def difference(
    statistic: Statistic, before: Sample, after: Sample, alpha: float = ALPHA
) -> Difference | None:
    """Paired by case, over the cases in both. The margin is the wider of two kinds of noise."""
    cases = [case for case in before if case in after]
    first, second = ({case: side[case] for case in cases} for side in (before, after))
    old, new = value_of(statistic, first), value_of(statistic, second)
    if old is None or new is None:
        return None
    # Noise between repeats: how far apart two halves of one reviewer's scans would be.
    pooled = _influences(statistic, {case: [*first[case], *second[case]] for case in cases})
    repeat_variance = sum(
        sample_variance(pooled[case]) * (1 / len(first[case]) + 1 / len(second[case]))
        for case in cases
    )
    margin = t_quantile(sum(len(each) - 1 for each in pooled.values()), alpha) * math.sqrt(
        repeat_variance
    )
    case_margin = 0.0
    if len(cases) > 1:
        # Noise between cases: whether the difference holds from one case to the next.
        old_influences, new_influences = (
            _influences(statistic, first),
            _influences(statistic, second),
        )
        variance = _variance_of_sum(
            fmean(new_influences[case]) - fmean(old_influences[case]) for case in cases
        )
        case_margin = t_quantile(len(cases) - 1, alpha) * math.sqrt(variance)
    return Difference(old, new, max(margin, case_margin), case_margin)


def runs_needed(
    statistic: Statistic, before: Sample, after: Sample, alpha: float = ALPHA
) -> int | None:
    """The runs that would show this difference, if the present runs are too few to show it.

    They are too few if the difference would pass for noise even with no spread between runs.
    """
    cases = [case for case in before if case in after]
    first, second = (
        {case: [tuple(_totals({case: side[case]}))] * len(side[case]) for case in cases}
        for side in (before, after)
    )
    steady = difference(statistic, first, second, alpha)
    if not steady or not steady.is_noise or abs(steady.change) <= steady.case_margin + _NEGLIGIBLE:
        return None
    pooled = _influences(statistic, {case: [*before[case], *after[case]] for case in cases})
    spread = sum(map(pvariance, pooled.values()))
    fewest = min(len(side[case]) for side in (before, after) for case in cases)
    for runs in range(fewest + 1, _MOST_RUNS + 1):
        freedom = 2 * runs - 1  # of one case
        repeat_variance = (
            4 * spread / freedom
        )  # as in `difference`, with this many runs on each side
        if t_quantile(len(cases) * freedom, alpha) * math.sqrt(repeat_variance) < abs(
            steady.change
        ):
            return runs
    return None


def sample_variance(values: Sequence[float]) -> float:
    """`statistics.variance` computes in fractions, which is too slow for large runs."""
    mean = fmean(values)
    return sum((each - mean) ** 2 for each in values) / (len(values) - 1)


def t_quantile(freedom: int, alpha: float = ALPHA) -> float:
    """Student's two-sided critical value: exact to 2 degrees, then Fisher's expansion (to 2%)."""
    p = 1 - alpha / 2
    if freedom == 1:
        return math.tan(math.pi * (p - 0.5))
    if freedom == 2:
        return (2 * p - 1) / math.sqrt(2 * p * (1 - p))
    z = NormalDist().inv_cdf(p)
    terms = (
        z,
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    )
    return float(sum(term / freedom**power for power, term in enumerate(terms)))


def _totals(sample: Sample) -> list[float]:
    means = [tuple(map(fmean, zip(*each, strict=True))) for each in sample.values()]
    return [sum(column) for column in zip(*means, strict=True)]


def _influences(statistic: Statistic, sample: Sample) -> dict[int, list[float]]:
    totals = _totals(sample)
    value = statistic(totals) or 0.0
    slopes = []
    for column, total in enumerate(totals):
        step = _STEP * (total or 1)
        moved = statistic([*totals[:column], total + step, *totals[column + 1 :]]) or 0.0
        slopes.append((moved - value) / step)
    return {
        case: [sum(map(mul, slopes, each)) for each in observations]
        for case, observations in sample.items()
    }


def _variance_of_sum(influences: Iterable[float]) -> float:
    each = list(influences)
    return len(each) * sample_variance(each) if len(each) > 1 else 0.0
