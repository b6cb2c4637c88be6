"""Results as values, from which every format is made: of a run, the list of runs, and a tuning."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Literal

from brunt.bench.compare import ScoreChange, VariantComparison, VariantScans, compare, variant_scans
from brunt.bench.grid import CaseGrid, case_grid
from brunt.bench.measures import MEASURES, CaseScans, by_variant, runs_for_stable_gate
from brunt.bench.records import BenchRun, RunManifest, StoredFinding
from brunt.bench.stats import Interval, interval_of, sample_variance, value_of
from brunt.report.model import RULES
from brunt.report.value import Value
from brunt.report.wording import dollars
from brunt.text import count
from brunt.vectors import SEVERITIES

LISTED_MEASURES = [MEASURES[name] for name in ("recall", "precision", "cost_usd")]

# These count every scan already, and an untrusted scan neither passes nor fails the gate.
_NOT_OF_UNTRUSTED = ("canary_recall", "decoys_flagged", "completed", "gate_flips")
_PRIVATE_SETUP = ("destination", "judge.destination", "settings.ignore", "settings.guidelines")


class CountSpread(Value):
    mean: float
    sd: float | None
    """From one scan of a change to the next."""
    least: int
    most: int


class ScoreSet(Value):
    scores: dict[str, float | None]
    intervals: dict[str, Interval]
    """95%."""
    findings_per_scan: CountSpread | None
    by_severity: dict[str, CountSpread]
    by_vector: dict[str, CountSpread]
    runs_for_stable_gate: int | None
    """None if `gate_flips` is None too, or if no number up to 25 is enough."""


class ScanCounts(Value):
    planned: int
    complete: int
    untrusted: int
    failed: int
    pending: int


class UsageTotals(Value):
    """Of every attempt, failed and unfinished ones included."""

    seconds: float
    input_tokens: int
    output_tokens: int
    cost_usd: float | None


class VariantSummary(ScoreSet):
    """Its results are those of its complete scans."""

    name: str
    setup: dict[str, str]
    scans: ScanCounts
    failures: dict[str, int]
    totals: UsageTotals
    untrusted: ScoreSet | None
    """What its untrusted scans found. A scan that fails its canaries stops early."""


class RunSummary(Value):
    version: Literal[1] = 1
    id: str
    label: str
    started_at: str
    status: Literal["complete", "incomplete"]
    repeats: int
    case_counts: dict[str, int]
    variants: tuple[VariantSummary, ...]
    comparisons: tuple[VariantComparison, ...]
    """Each further variant against the first."""
    cases: tuple[CaseGrid, ...]
    notes: tuple[str, ...]

    def to_publish(self) -> "RunSummary":
        """Without findings, paths, addresses and errors, which may be private."""

        def public(each: VariantSummary | VariantComparison) -> dict[str, object]:
            return {key: value for key, value in each.setup.items() if key not in _PRIVATE_SETUP}

        variants = [
            v.model_copy(update={"setup": public(v), "failures": {}}) for v in self.variants
        ]
        comparisons = [c.model_copy(update={"setup": public(c)}) for c in self.comparisons]
        return self.model_copy(
            update={"variants": tuple(variants), "comparisons": tuple(comparisons), "cases": ()}
        )


class ListedVariant(Value):
    name: str
    model: str | None
    scans: ScanCounts
    scores: dict[str, float | None]


class ListedRun(Value):
    id: str
    label: str
    started_at: str
    cases: int
    repeats: int
    variants: tuple[ListedVariant, ...]


class RunList(Value):
    version: Literal[1] = 1
    runs: tuple[ListedRun, ...]


class NoteTrial(Value):
    note: str
    kept: bool
    reason: str
    f1: ScoreChange | None = None
    run: str | None = None


class Tuning(Value):
    version: Literal[1] = 1
    practice_cases: tuple[str, ...]
    held_out_cases: tuple[str, ...]
    baseline_run: str
    trials: tuple[NoteTrial, ...]
    stopped: str | None
    """Why it ended early."""
    charged_usd: float


def summarise(run: BenchRun) -> RunSummary:
    manifest, by_name = run.manifest, variant_scans(run)
    variants = tuple(_variant(run, side) for side in by_name.values())
    first, *others = by_name.values()
    kinds = Counter(
        "unlabelled" if case.bugs is None else "with bugs" if case.bugs else "clean"
        for case in manifest.cases
    )
    by_case = zip(*(side.cases for side in by_name.values()), strict=True)
    whole = all(each.scans.complete == each.scans.planned for each in variants)
    return RunSummary(
        id=run.id,
        label=manifest.label,
        started_at=manifest.started_at,
        status="complete" if whole else "incomplete",
        repeats=manifest.repeats,
        case_counts=dict(kinds),
        variants=variants,
        comparisons=tuple(compare(first, other) for other in others),
        cases=tuple(
            case_grid(dict(zip(by_name, each, strict=True)), manifest.repeats) for each in by_case
        ),
        notes=tuple(_notes(run)),
    )


def _count_scans(manifest: RunManifest, cases: Sequence[CaseScans]) -> ScanCounts:
    outcomes = Counter(scan.outcome for each in cases for scan in each.ended)
    planned = len(cases) * manifest.repeats
    return ScanCounts(
        planned=planned,
        complete=outcomes["complete"],
        untrusted=outcomes["untrusted"],
        failed=outcomes["failed"] + outcomes["not-started"],
        pending=planned - outcomes.total(),
    )


def _variant(run: BenchRun, side: VariantScans) -> VariantSummary:
    scans, consensus = (
        _count_scans(run.manifest, side.cases),
        int(side.setup.get("settings.runs", 1)),
    )
    attempts = [each for each in run.attempts if each.variant == side.title]
    costs = [each.cost_usd for each in attempts if each.outcome != "unfinished" or each.cost_usd]
    ended = [scan for each in side.cases for scan in each.ended]
    failures = [scan.reason for scan in ended if scan.outcome in ("failed", "not-started")]
    failures += [scan.judge_failure for scan in attempts if scan.judge_failure]
    untrusted = [replace(each, scored="untrusted") for each in side.cases]
    return VariantSummary(
        **dict(_results(side.cases, consensus)),
        name=side.title,
        setup=side.setup,
        scans=scans,
        failures=Counter(failures),
        totals=UsageTotals(
            seconds=round(sum(each.seconds for each in attempts), 2),
            input_tokens=sum(each.input_tokens for each in attempts),
            output_tokens=sum(each.output_tokens for each in attempts),
            cost_usd=None if None in costs else round(sum(filter(None, costs)), 6),
        ),
        untrusted=_results(untrusted, consensus, _NOT_OF_UNTRUSTED) if scans.untrusted else None,
    )


def _results(
    cases: Sequence[CaseScans], consensus: int, unmeasured: Sequence[str] = ()
) -> ScoreSet:
    scores: dict[str, float | None] = {}
    intervals: dict[str, Interval] = {}
    for name, measure in MEASURES.items():
        sample = measure.sample([] if name in unmeasured else cases)
        value = value_of(measure.statistic, sample)
        scores[name] = value and round(value, 6)
        if len(cases) == 1:  # with one change, each repeat counts as a case of its own
            sample = {n: [each] for seen in sample.values() for n, each in enumerate(seen)}
        if len(cases) > 1 or len(sample) > 1:
            ends = interval_of(measure.statistic, sample, is_share=measure.unit == "share")
            intervals |= {name: (round(ends[0], 6), round(ends[1], 6))} if ends else {}
    found = [[scan.findings for scan in each.scans] for each in cases if each.scans]
    repeated = [each.scans for each in cases if len(each.scans) > 1]
    return ScoreSet(
        scores=scores,
        intervals=intervals,
        findings_per_scan=_spread([list(map(len, each)) for each in found]) if found else None,
        by_severity=_spread_by(found, lambda finding: finding.severity, SEVERITIES[::-1]),
        by_vector=_spread_by(found, lambda finding: finding.vector),
        runs_for_stable_gate=None
        if scores["gate_flips"] is None
        else runs_for_stable_gate(repeated, consensus),
    )


def _spread_by(
    cases: Sequence[Sequence[Sequence[StoredFinding]]],
    key: Callable[[StoredFinding], str],
    order: Sequence[str] = (),
) -> dict[str, CountSpread]:
    counts = [[Counter(map(key, findings)) for findings in scans] for scans in cases]
    seen = {name for scans in counts for each in scans for name in each}
    return {
        name: _spread([[each[name] for each in scans] for scans in counts])
        for name in order or sorted(seen)
        if name in seen
    }


def _spread(cases: Sequence[Sequence[int]]) -> CountSpread:
    variances = [sample_variance(counts) for counts in cases if len(counts) > 1]
    return CountSpread(
        mean=round(fmean(map(fmean, cases)), 6),
        sd=round(math.sqrt(fmean(variances)), 6) if variances else None,
        least=min(map(min, cases)),
        most=max(map(max, cases)),
    )


def _notes(run: BenchRun) -> Iterator[str]:
    if len(run.manifest.cases) == 1:
        yield "With one change, the intervals come from its repeats, and speak of it alone."
    if run.manifest.repeats == 1:
        yield "With one scan of each change, agreement and gate flips cannot be measured."
    if judge := run.manifest.judge:
        cost = sum(each.judge_usd for each in run.attempts)
        price = f" It cost {dollars(cost)}, on top of the scans." if cost else ""
        yield f"A judge ({judge.name}) matched findings to bugs by meaning.{price}"
        if skipped := sum(each.unjudged for cases in by_variant(run).values() for each in cases):
            yield f"THE JUDGE SAID NOTHING of {count(skipped, 'finding')}: recall may be too low."
    complete = [scan for scan in run.scans if scan.outcome == "complete"]
    for variant in run.manifest.variants:
        own = [scan for scan in complete if scan.variant == variant.name]
        if idle := sum(not scan.files_reviewed for scan in own):
            yield f"Variant {variant.name} skipped every file in {count(idle, 'scan')}."
        if variant.setup["provider"] == RULES:
            yield f"Variant {variant.name} uses no model; its canaries are of kinds it covers."
        elif own and not any(scan.canaries_planted for scan in own):
            yield f"Variant {variant.name} ran without canaries: its model was not tested."
    if any(scan.canaries_planted for scan in run.scans):
        yield "Canary recall shows that a reviewer is awake. It is no estimate of real recall."


def list_entry(run: BenchRun) -> ListedRun:
    variants = [
        ListedVariant(
            name=side.title,
            model=side.setup.get("model"),
            scans=_count_scans(run.manifest, side.cases),
            scores={m.name: value_of(m.statistic, m.sample(side.cases)) for m in LISTED_MEASURES},
        )
        for side in variant_scans(run).values()
    ]
    about = run.manifest.model_dump(include={"label", "started_at", "repeats"})
    return ListedRun(id=run.id, cases=len(run.manifest.cases), variants=tuple(variants), **about)
