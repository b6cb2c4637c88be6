"""What differs between two variants, in set-up and in scores, and whether it is more than noise."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from brunt.bench.measures import MEASURES, CaseScans, Measure, by_variant
from brunt.bench.records import BenchCase, BenchRun
from brunt.bench.stats import ALPHA, Interval, difference, runs_needed
from brunt.bench.store import RunStore
from brunt.errors import BruntError
from brunt.policy.settings import nearest
from brunt.report.value import Value
from brunt.text import count

Verdict = Literal["better", "worse", "higher", "lower", "within noise", "too few runs"]
_FEW_CASES = 6  # the fewest on which a sign test can reach 95%


class ScoreChange(Value):
    before: float
    after: float
    interval: Interval
    """Of after minus before."""
    verdict: Verdict
    runs_needed: int | None = None
    """With too few runs: how many would show a difference like this one."""


class VariantComparison(Value):
    before: str
    after: str
    cases: int
    setup: dict[str, tuple[str | None, str | None]]
    """Only what differs."""
    scores: dict[str, ScoreChange]
    notes: tuple[str, ...]


class ComparisonReport(Value):
    version: Literal[1] = 1
    comparisons: tuple[VariantComparison, ...]


@dataclass(frozen=True)
class VariantScans:
    title: str
    setup: dict[str, str]
    cases: Sequence[CaseScans]


def variant_scans(run: BenchRun, prefix: str = "") -> dict[str, VariantScans]:
    result = {}
    for stored, cases in zip(run.manifest.variants, by_variant(run).values(), strict=True):
        models = sorted({model for each in cases for scan in each.ended for model in scan.models})
        setup = run.manifest.setup_of(stored) | {"scans_at_once": str(run.manifest.jobs)}
        setup |= {"models_that_answered": ", ".join(models)} if models else {}
        result[stored.name] = VariantScans(prefix + stored.name, setup, cases)
    return result


def compare_runs(store: RunStore, first: str, second: str) -> ComparisonReport:
    """Each is RUN or RUN:VARIANT. Several variants pair up by name, or each with a lone one."""
    before, after = _load_variants(store, first), _load_variants(store, second)
    if 1 in (len(before), len(after)):
        pairs = [(old, new) for old in before.values() for new in after.values()]
    else:
        pairs = [(old, after[name]) for name, old in before.items() if name in after]
    if not pairs:
        example = f"{first}:{next(iter(before))} {second}:{next(iter(after))}"
        raise BruntError(f"The runs have no variant in common. Name one of each: {example}")
    return ComparisonReport(comparisons=tuple(compare(old, new) for old, new in pairs))


def compare(before: VariantScans, after: VariantScans) -> VariantComparison:
    old, new = _in_common(before.cases, after.cases)
    if not old:
        raise BruntError(
            f"{before.title} and {after.title} have no change in common, with the same commits "
            "and labels, so their scores cannot be compared. Run both on the same cases."
        )
    setup = {
        key: (before.setup.get(key), after.setup.get(key))
        for key in before.setup | after.setup
        if before.setup.get(key) != after.setup.get(key)
    }
    notes = []
    if apart := len(before.cases) + len(after.cases) - 2 * len(old):
        notes.append(f"Left out: {count(apart, 'case')} with no equal on the other side.")
    if old[0].by_meaning != new[0].by_meaning:
        old, new = ([replace(each, by_meaning=False) for each in side] for side in (old, new))
        notes.append("Only one side has a judge, so both are matched by lines here.")
    elif any(key.startswith("judge.") for key in setup):
        notes.append("The judges differ, which alone can move recall and precision.")
    if 1 < len(old) < _FEW_CASES:
        notes.append("With so few changes, even a large difference can pass for noise. Add cases.")
    for side in (before, after):
        outcomes = Counter(scan.outcome == "complete" for r in side.cases for scan in r.ended)
        if outcomes[False]:
            notes.append(
                f"In {side.title}, {outcomes[False]} of {count(outcomes.total(), 'scan')} "
                "failed or were untrusted. Only complete scans' findings are compared."
            )
    if len(old) == 1 and len(old[0].ended) == len(new[0].ended) == 1:
        notes.append("With one scan on each side, nothing can be told from noise. Raise --runs.")
    models = setup.get("models_that_answered", ())
    if "provider" in setup and models and all(models):
        notes.append("Both the provider and the model differ, so either may be the cause.")
    scores = {name: score_change(measure, old, new) for name, measure in MEASURES.items()}
    return VariantComparison(
        before=before.title,
        after=after.title,
        cases=len(old),
        setup=setup,
        scores={name: each for name, each in scores.items() if each},
        notes=tuple(notes),
    )


def score_change(
    measure: Measure, before: Sequence[CaseScans], after: Sequence[CaseScans], alpha: float = ALPHA
) -> ScoreChange | None:
    """`before` and `after` hold the same cases, in the same order."""
    old, new = measure.sample(before), measure.sample(after)
    found = difference(measure.statistic, old, new, alpha)
    if found is None:
        return None
    verdict: Verdict = "higher" if found.change > 0 else "lower"
    needed = None
    if found.is_noise:
        needed = None if measure.once_per_case else runs_needed(measure.statistic, old, new, alpha)
        verdict = "too few runs" if needed else "within noise"
    elif measure.better:
        verdict = "better" if verdict == measure.better else "worse"
    low, high = found.change - found.margin, found.change + found.margin
    if measure.unit == "share":
        low, high = max(low, -1), min(high, 1)
    return ScoreChange(
        before=round(found.before, 6),
        after=round(found.after, 6),
        interval=(round(low, 6), round(high, 6)),
        verdict=verdict,
        runs_needed=needed,
    )


def _in_common(
    before: Sequence[CaseScans], after: Sequence[CaseScans]
) -> tuple[list[CaseScans], list[CaseScans]]:
    """Pairs the cases that have the same commits and labelled lines, whatever their names."""

    def identity(case: BenchCase) -> object:
        places = case.bugs and frozenset((bug.path, bug.lines) for bug in case.bugs)
        return case.base, case.head, places

    unpaired: dict[object, list[CaseScans]] = {}
    for each in reversed(after):
        unpaired.setdefault(identity(each.case), []).append(each)
    old, new = [], []
    for each in before:
        if equals := unpaired.get(identity(each.case)):
            old.append(each)
            new.append(equals.pop())
    return old, new


def _load_variants(store: RunStore, spec: str) -> dict[str, VariantScans]:
    try:
        run_id, variant = store.find(spec), ""
    except BruntError:
        if ":" not in spec:
            raise
        name, _, variant = spec.partition(":")
        run_id = store.find(name)
    known = variant_scans(store.load(run_id), f"{run_id}:")
    if variant and variant not in known:
        raise BruntError(f"Run {run_id} has no variant '{variant}'. {nearest(variant, known)}")
    return {variant: known[variant]} if variant else known
