"""Results as plain text, Markdown or JSON."""

from collections.abc import Iterator, Sequence

from brunt.bench import sections
from brunt.bench.compare import ComparisonReport
from brunt.bench.sections import BenchSection
from brunt.bench.summary import RunSummary, Tuning
from brunt.report.json import render_json
from brunt.report.markup import prose
from brunt.text import inert

_ROWS_IN_A_TERMINAL = 20


def render(result: RunSummary | ComparisonReport | Tuning, format_: str) -> str:
    """`format_` is text, markdown or json."""
    if format_ == "json":
        return render_json(result)
    if isinstance(result, RunSummary):
        parts = _summary_sections(result, for_terminal=format_ == "text")
    elif isinstance(result, ComparisonReport):
        parts = [part for each in result.comparisons for part in sections.comparison(each)]
    else:
        parts = [sections.tuning(result)]
    write = _as_text if format_ == "text" else _as_markdown
    return "\n\n".join(write(part) for part in parts if part.table or part.lines) + "\n"


def _summary_sections(summary: RunSummary, *, for_terminal: bool) -> list[BenchSection]:
    title = BenchSection(f"Run {summary.id} ({summary.label})", lines=[sections.headline(summary)])
    body = [
        sections.scores(summary),
        *(each for compared in summary.comparisons for each in sections.comparison(compared)),
        sections.findings_per_scan(summary),
        sections.hit_rates(summary, _ROWS_IN_A_TERMINAL if for_terminal else None),
        sections.notes(summary),
    ]
    if for_terminal:  # failures come last, as a terminal shows the end
        return [title, *body, sections.outcome(summary)]
    return [title, sections.outcome(summary), *body, sections.setup(summary)]


def _as_text(section: BenchSection) -> str:
    lines = [*aligned(section.table), *map(inert, section.lines)]
    return "\n  ".join([inert(section.title), *lines])


def aligned(table: Sequence[Sequence[str]]) -> Iterator[str]:
    rows = [list(map(inert, row)) for row in table]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(map(str.ljust, row, widths)).rstrip()


def _as_markdown(section: BenchSection) -> str:
    cells = [[prose(cell).replace("|", "\\|") for cell in row] for row in section.table]
    rows = [f"| {' | '.join(row)} |" for row in cells]
    if rows:
        rows.insert(1, "|" + "---|" * len(cells[0]))
    blocks = [f"## {prose(section.title)}", "\n".join(rows), *map(prose, section.lines)]
    return "\n\n".join(filter(None, blocks))
