"""A summary in words and tables. Text, Markdown and HTML all show these same sections."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from brunt.bench.compare import ScoreChange, VariantComparison
from brunt.bench.grid import CaseGrid, GridRow
from brunt.bench.measures import MEASURES, MOST_RUNS, STABLE_FLIPS, Measure
from brunt.bench.summary import (
    LISTED_MEASURES,
    CountSpread,
    RunList,
    RunSummary,
    ScanCounts,
    ScoreSet,
    Tuning,
    VariantSummary,
)
from brunt.policy.settings import NOTES_FILE
from brunt.report.wording import dollars
from brunt.text import count, one_line

NOTHING = "-"
_MOST_REASONS = 5


@dataclass(frozen=True)
class BenchSection:
    title: str
    table: Sequence[Sequence[str]] = ()  # its first row is the heading
    lines: Sequence[str] = ()


def headline(summary: RunSummary) -> str:
    kinds = ", ".join(f"{number} {kind}" for kind, number in summary.case_counts.items())
    return (
        f"{count(sum(summary.case_counts.values()), 'change')} ({kinds}), "
        f"{count(summary.repeats, 'run')} each, {count(len(summary.variants), 'variant')}."
    )


def amount(measure: Measure, value: float | None, sign: str = "") -> str:
    if value is None:
        return NOTHING
    if measure.unit == "dollars":
        digits = 4 if 0 < abs(value) < 1 else 2  # scans differ by fractions of a cent
        return f"{'-' if value < 0 else sign}${abs(value):,.{digits}f}"
    if measure.unit == "share":
        return f"{value:{sign}z.0%}"
    digits = 0 if abs(value) >= 100 or not value else 1 if abs(value) >= 10 else 2
    return f"{value:{sign}z,.{digits}f}" + (" s" if measure.unit == "seconds" else "")


def score(measure: Measure, results: ScoreSet) -> str:
    ends = [amount(measure, end) for end in results.intervals.get(measure.name, ())]
    return amount(measure, results.scores[measure.name]) + (
        f" ({' to '.join(ends)})" if len(set(ends)) > 1 else ""
    )


def _columns(summary: RunSummary) -> dict[str, ScoreSet]:
    result: dict[str, ScoreSet] = {}
    for variant in summary.variants:
        result[variant.name] = variant
        if variant.untrusted:
            result[f"{variant.name}, UNTRUSTED"] = variant.untrusted
    return result


def scores(summary: RunSummary) -> BenchSection:
    shown = _columns(summary)
    rows = [[m.title, *(score(m, each) for each in shown.values())] for m in MEASURES.values()]
    rows.append(["Stable with scan --runs", *map(_runs_needed, shown.values())])
    lines = [
        "Means over runs, then cases, with 95% intervals. Agreement is the Jaccard index of two "
        "scans' findings.",
        "Gate flips is how often two scans of a change disagree on pass or fail; stable is "
        f"{STABLE_FLIPS:.0%} or less.",
    ]
    filled = [row for row in rows if set(row[1:]) != {NOTHING}]
    return BenchSection(
        "Scores", [["", *shown], *filled] if filled else (), lines if filled else ()
    )


def findings_per_scan(summary: RunSummary) -> BenchSection:
    shown = _columns(summary)
    rows: dict[str, dict[str, CountSpread]] = {}
    for split in ("by_severity", "by_vector"):
        for title, results in shown.items():
            for name, spread in getattr(results, split).items():
                rows.setdefault(f"{name} {split.removeprefix('by_')}", {})[title] = spread
    if not rows:
        return BenchSection("Findings per scan")
    rows["all"] = {t: each.findings_per_scan for t, each in shown.items() if each.findings_per_scan}
    table = [
        [name, *(_spread(row.get(title), results) for title, results in shown.items())]
        for name, row in rows.items()
    ]
    lines = ["Mean ± standard deviation between scans of one change, and range."]
    return BenchSection("Findings per scan", [["", *shown], *table], lines)


def hit_rates(summary: RunSummary, most: int | None = None) -> BenchSection:
    rows = [
        [
            *(hits(row, case, variant.name) for variant in summary.variants),
            role,
            *([case.id] if len(summary.cases) > 1 else []),
            f"{row.path}:{row.line} {one_line(row.title, 80 if most else 300)}",
        ]
        for case in summary.cases
        for role, row in rows_by_role(case)
    ]
    cases = ["Case"] if len(summary.cases) > 1 else []
    heading = [*(variant.name for variant in summary.variants), "Kind", *cases, "Finding"]
    more = len(rows) - (most or len(rows))
    lines = [f"And {more:,} more: see `brunt bench report {summary.id}`."] if more > 0 else []
    return BenchSection("Hit rates", [heading, *rows[:most]] if rows else (), lines)


def rows_by_role(case: CaseGrid) -> Iterator[tuple[str, GridRow]]:
    """A labelled bug stands for the findings that matched it."""
    for bug in case.bugs or ():
        yield "labelled bug", bug
    for finding in case.findings:
        if finding.is_labelled_bug is None:
            yield finding.severity or "", finding
        elif not finding.is_labelled_bug:
            role = "judged real" if finding.judged_real else "no label"
            yield role if case.bugs else "false alarm", finding
        elif finding.is_surplus:
            yield "same bug again", finding


def comparison(compared: VariantComparison) -> list[BenchSection]:
    changed = [[key, *(each or NOTHING for each in pair)] for key, pair in compared.setup.items()]
    rows = []
    for name, shift in compared.scores.items():
        measure = MEASURES[name]
        if shift.before or shift.after or measure.unit == "share":
            values = [amount(measure, shift.before), amount(measure, shift.after)]
            rows.append([measure.title, *values, _change(measure, shift), shift.verdict])
    title = f"{compared.before} (A) and {compared.after} (B)"
    return [
        BenchSection(
            f"Set-up of {title}",
            [["", "A", "B"], *changed] if changed else (),
            () if changed else ["It is the same."],
        ),
        BenchSection(
            f"From A to B, on {count(compared.cases, 'change')}",
            [["", "A", "B", "Change (95% interval)", ""], *rows] if rows else (),
            [*compared.notes, _verdict(compared) if rows else "No scans can be compared yet."],
        ),
    ]


def _verdict(compared: VariantComparison) -> str:
    moved, unsettled = [], []
    for name, shift in compared.scores.items():
        if shift.runs_needed:
            unsettled.append(f"{MEASURES[name].title} (--runs {shift.runs_needed})")
        elif shift.verdict != "within noise":
            moved.append(f"{MEASURES[name].title} ({shift.verdict})")
    sentences = [f"Beyond noise: {', '.join(moved)}."] if moved else []
    if unsettled:
        sentences.append(
            "Too few runs to tell these differences from noise. If they hold, this many would do: "
            f"{', '.join(unsettled)}."
        )
    return " ".join(sentences) or (
        "Every difference is within noise. More cases or runs may still show one."
    )


def setup(summary: RunSummary) -> BenchSection:
    keys = dict.fromkeys(key for variant in summary.variants for key in variant.setup)
    rows = [
        [key, *(variant.setup.get(key, NOTHING) for variant in summary.variants)]
        for key in sorted(keys, key=lambda key: key.startswith("settings."))
    ]
    return BenchSection("Set-up", [["", *(variant.name for variant in summary.variants)], *rows])


def outcome(summary: RunSummary) -> BenchSection:
    lines = [line for variant in summary.variants for line in _outcome(variant)]
    if any(each.scans.failed or each.scans.untrusted for each in summary.variants):
        lines.append(
            "A failed or untrusted scan is no result: it counts against Scans complete, and not "
            "as a scan that found nothing. An untrusted one stops early, so it may find less."
        )
    return BenchSection(summary.status.upper(), lines=lines)


def tuning(result: Tuning) -> BenchSection:
    heading = ["", "Held-out F1", "Change (interval)", "Why", "Note"]
    rows = []
    for trial in result.trials:
        figures = [NOTHING, NOTHING]
        if f1 := trial.f1:
            figures = [f"{f1.before:.0%} to {f1.after:.0%}", _change(MEASURES["f1"], f1)]
        rows.append(["kept" if trial.kept else "dropped", *figures, trial.reason, trial.note])
    lines = [
        f"Practised on {count(len(result.practice_cases), 'case')}, with "
        f"{len(result.held_out_cases):,} held out. Run {result.baseline_run} is the baseline."
    ]
    if kept := [trial.f1 for trial in result.trials if trial.kept and trial.f1]:
        lines.append(
            f"GAIN: F1 on the held-out cases rose from {kept[0].before:.0%} to "
            f"{kept[-1].after:.0%}. Added {count(len(kept), 'note')} to {NOTES_FILE}. "
            "Read it, then commit it."
        )
    elif not result.stopped:
        why = "no note was shown to help on the held-out cases" if rows else "no note was proposed"
        lines.append(f"NO GAIN: {why}. {NOTES_FILE} was left as it was.")
    if result.stopped:
        lines.append(f"INCOMPLETE: {result.stopped}. Run the same command to go on.")
    return BenchSection("Tuning", [heading, *rows] if rows else (), lines)


def _change(measure: Measure, shift: ScoreChange) -> str:
    if not any(shift.interval):
        return "none"
    low, high = (amount(measure, end, "+") for end in shift.interval)
    return f"{amount(measure, shift.after - shift.before, '+')} ({low} to {high})"


def notes(summary: RunSummary) -> BenchSection:
    return BenchSection("Notes", lines=summary.notes)


def run_table(listing: RunList) -> list[list[str]]:
    rows = [["Run", "Label", "Variant", "Model", *(m.title for m in LISTED_MEASURES), "Scans"]]
    for run in listing.runs:
        for each in run.variants:
            figures = [amount(m, each.scores[m.name]) for m in LISTED_MEASURES]
            who = [each.name, each.model or NOTHING]
            rows.append([run.id, run.label, *who, *figures, scan_counts(each.scans)])
    return rows


def scan_counts(scans: ScanCounts) -> str:
    others = {"FAILED": scans.failed, "UNTRUSTED": scans.untrusted, "still to do": scans.pending}
    rest = "".join(f", {number:,} {word}" for word, number in others.items() if number)
    return f"{scans.complete:,} of {count(scans.planned, 'scan')} complete{rest}"


def spending(variant: VariantSummary) -> str:
    totals = variant.totals
    tokens = f"{totals.input_tokens:,} tokens in, {totals.output_tokens:,} out"
    return f"{tokens}, {dollars(totals.cost_usd)}; {totals.seconds:,.1f} s"


def _outcome(variant: VariantSummary) -> Iterator[str]:
    yield f"Variant {variant.name}: {scan_counts(variant.scans)}; {spending(variant)}."
    reasons = sorted(variant.failures.items(), key=lambda item: -item[1])
    for reason, times in reasons[:_MOST_REASONS]:
        yield f"Failed {count(times, 'time')}: {reason}"


def _runs_needed(results: ScoreSet) -> str:
    if results.scores["gate_flips"] is None:
        return NOTHING
    return str(results.runs_for_stable_gate or f"not even {MOST_RUNS}")


def _spread(spread: CountSpread | None, results: ScoreSet) -> str:
    if spread is None:
        return "0" if results.findings_per_scan else NOTHING
    deviation = "" if spread.sd is None else f" ±{spread.sd:.2f}"
    return f"{spread.mean:.2f}{deviation} ({spread.least} to {spread.most})"


def hits(row: GridRow, case: CaseGrid, variant: str) -> str:
    outcomes = case.outcomes[variant]
    had = [outcomes[repeat - 1] for repeat in row.runs[variant]]
    parts = [
        f"{sum(map(had.count, words))}/{scans}{suffix}"
        for suffix, words in (("", ("passed", "gated")), (" untrusted", ("untrusted",)))
        if (scans := sum(map(outcomes.count, words)))
    ]
    return ", ".join(parts) or NOTHING
