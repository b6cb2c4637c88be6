"""Stored runs at a glance."""

from collections.abc import Sequence
from typing import Literal

from brunt.bench.measures import MEASURES, by_variant
from brunt.bench.records import Run
from brunt.bench.sections import NOTHING, amount, scan_counts
from brunt.bench.stats import value_of
from brunt.bench.summary import Tally, tally
from brunt.report.value import Value

_SHOWN = [MEASURES[name] for name in ("recall", "precision", "cost_usd")]


class ListedVariant(Value):
    name: str
    model: str | None
    scans: Tally
    scores: dict[str, float | None]


class Entry(Value):
    id: str
    label: str
    started_at: str
    cases: int
    repeats: int
    variants: tuple[ListedVariant, ...]


class Listing(Value):
    version: Literal[1] = 1
    runs: tuple[Entry, ...]


def entry(run: Run) -> Entry:
    manifest, cases = run.manifest, by_variant(run)
    variants = [
        ListedVariant(
            name=each.name,
            model=each.setup.get("model"),
            scans=tally(manifest, cases[each.name]),
            scores={m.name: value_of(m.statistic, m.sample(cases[each.name])) for m in _SHOWN},
        )
        for each in manifest.variants
    ]
    return Entry(
        id=run.id,
        label=manifest.label,
        started_at=manifest.started_at,
        cases=len(manifest.cases),
        repeats=manifest.repeats,
        variants=tuple(variants),
    )


def table(entries: Sequence[Entry]) -> list[list[str]]:
    rows = [["Run", "Label", "Variant", "Model", *(each.title for each in _SHOWN), "Scans"]]
    for run in entries:
        for variant in run.variants:
            values = [(measure, variant.scores[measure.name]) for measure in _SHOWN]
            scores = [NOTHING if value is None else amount(m, value) for m, value in values]
            who = [variant.name, variant.model or NOTHING]
            rows.append([run.id, run.label, *who, *scores, scan_counts(variant.scans)])
    return rows
