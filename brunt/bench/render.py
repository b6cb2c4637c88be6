"""Sections as plain text or Markdown."""

from collections.abc import Iterable, Iterator, Sequence

from brunt.bench import sections
from brunt.bench.compare import Comparisons
from brunt.bench.sections import Section
from brunt.bench.summary import Summary
from brunt.bench.tune import Tuning
from brunt.report.json import render_json
from brunt.report.markup import prose
from brunt.text import inert

_ROWS_IN_A_TERMINAL = 20


def render_summary(summary: Summary, format_: str) -> str:
    if format_ == "json":
        return render_json(summary)
    title = Section(f"Run {summary.id} ({summary.label})", lines=[sections.headline(summary)])
    body = [
        sections.scores(summary),
        *(each for compared in summary.comparisons for each in sections.comparison(compared)),
        sections.findings_per_scan(summary),
        sections.hit_rates(summary, _ROWS_IN_A_TERMINAL if format_ == "text" else None),
        Section("Notes", lines=summary.notes),
    ]
    if format_ == "text":  # what went wrong comes last, where the eye ends up
        return as_text([title, *body, sections.outcome(summary)])
    return as_markdown([title, sections.outcome(summary), *body, sections.setup(summary)])


def render_comparisons(compared: Comparisons, format_: str) -> str:
    if format_ == "json":
        return render_json(compared)
    parts = [part for each in compared.comparisons for part in sections.comparison(each)]
    return as_text(parts) if format_ == "text" else as_markdown(parts)


def render_tuning(tuning: Tuning, format_: str) -> str:
    if format_ == "json":
        return render_json(tuning)
    return (as_text if format_ == "text" else as_markdown)([sections.tuning(tuning)])


def as_text(parts: Iterable[Section]) -> str:
    blocks = [
        [inert(part.title), *(f"  {line}" for line in aligned(part.table))]
        + [f"  {inert(line)}" for line in part.lines]
        for part in parts
        if part.table or part.lines
    ]
    return "\n\n".join("\n".join(block) for block in blocks) + "\n"


def aligned(table: Sequence[Sequence[str]]) -> Iterator[str]:
    rows = [list(map(inert, row)) for row in table]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(map(str.ljust, row, widths)).rstrip()


def as_markdown(parts: Iterable[Section]) -> str:
    blocks = []
    for part in parts:
        if part.table or part.lines:
            blocks.append(f"## {prose(part.title)}")
        if part.table:
            heading, *rows = (
                "| " + " | ".join(prose(cell).replace("|", "\\|") for cell in row) + " |"
                for row in part.table
            )
            blocks.append("\n".join([heading, "|" + "---|" * len(part.table[0]), *rows]))
        blocks += map(prose, part.lines)
    return "\n\n".join(blocks) + "\n"
