"""What differs between two variants, in set-up and in scores, and whether it is more than noise."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from brunt.bench.measures import MEASURES, Measure, Repeats, by_variant
from brunt.bench.records import Case, Run
from brunt.bench.stats import ALPHA, Interval, difference, runs_needed
from brunt.bench.store import Store
from brunt.errors import BruntError
from brunt.policy.settings import nearest
from brunt.report.value import Value
from brunt.text import count

Verdict = Literal["better", "worse", "higher", "lower", "within noise", "too few runs"]
_FEW_CASES = 6  # the fewest on which a sign test can reach 95%


class Shift(Value):
    before: float
    after: float
    interval: Interval
    """Of after minus before."""
    verdict: Verdict
    runs_needed: int | None = None
    """With too few runs: how many would show a difference like this one."""


class Comparison(Value):
    before: str
    after: str
    cases: int
    setup: dict[str, tuple[str | None, str | None]]
    """Only what differs."""
    scores: dict[str, Shift]
    notes: tuple[str, ...]


class Comparisons(Value):
    version: Literal[1] = 1
    comparisons: tuple[Comparison, ...]


@dataclass(frozen=True)
class Side:
    title: str
    setup: dict[str, str]
    cases: Sequence[Repeats]


def sides(run: Run, prefix: str = "") -> dict[str, Side]:
    result = {}
    for stored, cases in zip(run.manifest.variants, by_variant(run).values(), strict=True):
        models = sorted({model for each in cases for scan in each.ended for model in scan.models})
        setup = run.manifest.setup_of(stored) | {"scans_at_once": str(run.manifest.jobs)}
        setup |= {"models_that_answered": ", ".join(models)} if models else {}
        result[stored.name] = Side(prefix + stored.name, setup, cases)
    return result


def compare_runs(store: Store, first: str, second: str) -> Comparisons:
    """Each is RUN or RUN:VARIANT. Several variants pair up by name, or each with a lone one."""
    before, after = _chosen(store, first), _chosen(store, second)
    if 1 in (len(before), len(after)):
        pairs = [(old, new) for old in before.values() for new in after.values()]
    else:
        pairs = [(old, after[name]) for name, old in before.items() if name in after]
    if not pairs:
        example = f"{first}:{next(iter(before))} {second}:{next(iter(after))}"
        raise BruntError(f"The runs have no variant in common. Name one of each: {example}")
    return Comparisons(comparisons=tuple(compare(old, new) for old, new in pairs))


def compare(before: Side, after: Side) -> Comparison:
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
    scores = {name: shift(measure, old, new) for name, measure in MEASURES.items()}
    notes = []
    if apart := len(before.cases) + len(after.cases) - 2 * len(old):
        notes.append(f"Left out: {count(apart, 'case')} with no equal on the other side.")
    if before.cases[0].by_meaning != after.cases[0].by_meaning:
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
    return Comparison(
        before=before.title,
        after=after.title,
        cases=len(old),
        setup=setup,
        scores={name: each for name, each in scores.items() if each},
        notes=tuple(notes),
    )


def shift(
    measure: Measure, before: Sequence[Repeats], after: Sequence[Repeats], alpha: float = ALPHA
) -> Shift | None:
    old, new = measure.sample(before), measure.sample(after)
    found = difference(measure.statistic, old, new, alpha)
    if found is None:
        return None
    verdict: Verdict = "higher" if found.change > 0 else "lower"
    needed = None
    if found.is_noise:
        # A measure of agreement has one observation a case, however many runs there are.
        grows = any(len(old.get(each.case.id, ())) == len(each.ended) for each in before) or any(
            len(each) > 1 for each in old.values()
        )
        needed = runs_needed(measure.statistic, old, new, alpha) if grows else None
        verdict = "too few runs" if needed else "within noise"
    elif measure.better:
        verdict = "better" if verdict == measure.better else "worse"
    low, high = found.change - found.margin, found.change + found.margin
    if measure.unit == "share":
        low, high = max(low, -1), min(high, 1)
    return Shift(
        before=round(found.before, 6),
        after=round(found.after, 6),
        interval=(round(low, 6), round(high, 6)),
        verdict=verdict,
        runs_needed=needed,
    )


def _in_common(
    before: Sequence[Repeats], after: Sequence[Repeats]
) -> tuple[list[Repeats], list[Repeats]]:
    """A case is its commits and labelled lines, whatever it was called or wherever it lay."""

    def essence(case: Case) -> object:
        places = case.bugs and frozenset((bug.path, bug.lines) for bug in case.bugs)
        return case.base, case.head, places

    waiting: dict[object, list[Repeats]] = {}
    for each in reversed(after):
        waiting.setdefault(essence(each.case), []).append(each)
    old, new = [], []
    for each in before:
        if twins := waiting.get(essence(each.case)):
            twin = twins.pop()
            by_meaning = each.by_meaning and twin.by_meaning
            case = twin.case.model_copy(update={"id": each.case.id})
            old.append(replace(each, by_meaning=by_meaning))
            new.append(Repeats(case, twin.ended, by_meaning))
    return old, new


def _chosen(store: Store, spec: str) -> dict[str, Side]:
    try:
        run_id, variant = store.find(spec), ""
    except BruntError:
        if ":" not in spec:
            raise
        name, _, variant = spec.partition(":")
        run_id = store.find(name)
    known = sides(store.load(run_id), f"{run_id}:")
    if variant and variant not in known:
        raise BruntError(f"Run {run_id} has no variant '{variant}'. {nearest(variant, known)}")
    return {variant: known[variant]} if variant else known
