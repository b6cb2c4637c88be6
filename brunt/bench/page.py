"""A summary as one HTML page that needs no network and runs no script."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from brunt.bench import sections
from brunt.bench.grid import CaseGrid, Sighting
from brunt.bench.measures import MEASURES
from brunt.bench.plots import Series, safe, score_plot, trade_off
from brunt.bench.sections import Section
from brunt.bench.summary import Summary, VariantSummary

_COLOURS = 6  # in page.css
_HEADLINE_SCORES = ("recall", "precision", "agreement", "gate_flips", "completed", "cost_usd")
_QUALITY = ("recall", "precision", "f1", "false_alarm_rate")
_STEADINESS = ("agreement", "gate_flips", "completed", "canary_recall", "decoys_flagged")
_LOWER = "↓ lower is better"
_MARKS = {"passed": "✓", "gated": "✗", "untrusted": "?", "failed": "!", "pending": "·"}
_DOT = '<i class="dot"></i>'
_KEY = (
    '<p class="key"><span><i class="hit"></i>found</span><span><i></i>not found</span>'
    '<span><i class="untrusted hit"></i>found by a scan that was untrusted or failed</span>'
    '<span><i class="untrusted"></i>no result</span>'
    "<span>Gate: ✓ passed, ✗ failed on findings, ? untrusted, ! scan failed, · to do</span></p>"
)


def render_page(summary: Summary) -> str:
    style = Path(__file__).with_name("page.css").read_text("utf-8")
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        '<meta http-equiv="Content-Security-Policy" '
        "content=\"default-src 'none'; style-src 'unsafe-inline'\">"
        f"<title>brunt bench: {safe(summary.label)}</title><style>{style}</style></head>"
        f"<body><main>\n{''.join(_body(summary))}</main></body></html>\n"
    )


def _body(summary: Summary) -> Iterator[str]:
    started = summary.started_at.replace("T", " ").removesuffix("+00:00")
    yield (
        f'<header><p class="quiet">brunt bench · run {safe(summary.id)} · {safe(started)} UTC</p>'
        f"<h1>{safe(summary.label)}</h1><p>{safe(sections.headline(summary))}</p></header>\n"
    )
    if summary.status != "complete":
        short = tuple(v for v in summary.variants if v.scans.complete < v.scans.planned)
        yield _section(sections.outcome(summary.model_copy(update={"variants": short})), "warning")
    yield f'<div class="cards">{"".join(map(_card, _series(summary), summary.variants))}</div>\n'
    spread = _section(sections.findings_per_scan(summary))
    yield f'<div class="plots">{"".join(_plots(summary))}{spread}</div>\n'
    for compared in summary.comparisons:
        changed, scores = sections.comparison(compared)
        yield f'<div class="pair">{_section(changed)}{_section(scores)}</div>'
    yield f"<section><h2>Findings by run</h2>{_KEY}"
    yield f'<div class="wide">{_grid(summary)}</div></section>\n'
    yield _section(sections.scores(summary))
    yield _section(sections.setup(summary))
    yield _section(Section("Notes", lines=summary.notes))


def _series(summary: Summary) -> list[Series]:
    return [Series(v.name, f"v{n % _COLOURS}", v) for n, v in enumerate(summary.variants)]


def _card(series: Series, variant: VariantSummary) -> str:
    known = [(MEASURES[name], variant.scores[name]) for name in _HEADLINE_SCORES]
    figures = [
        f"<div><dd>{sections.amount(measure, value)}</dd><dt>{measure.title}</dt></div>"
        for measure, value in known
        if value is not None and (measure.name != "completed" or value < 1)
    ]
    about = [variant.setup.get(key) for key in ("provider", "model", "cli_login")]
    return (
        f'<article class="{series.style}"><h2>{_DOT}{safe(variant.name)}</h2>'
        f'<p class="quiet">{safe(" · ".join(filter(None, about)))}</p><dl>{"".join(figures)}</dl>'
        f'<p class="quiet">{sections.scan_counts(variant.scans)}<br>'
        f"{sections.spending(variant)}</p></article>"
    )


def _plots(summary: Summary) -> Iterator[str]:
    series = []
    for each, variant in zip(_series(summary), summary.variants, strict=True):
        series.append(each)
        if variant.untrusted:
            title = f"{each.title}, untrusted"
            series.append(Series(title, f"{each.style} hollow", variant.untrusted))
    key = "".join(f'<span class="{s.style}">{_DOT}{safe(s.title)}</span>' for s in series)
    plots = [
        ("Against the labels, with 95% intervals", score_plot(series, _QUALITY), _LOWER),
        (*trade_off(series), "Up and to the left is better"),
        ("Steadiness, with 95% intervals", score_plot(series, _STEADINESS), _LOWER),
    ]
    for title, plot, hint in plots:
        if plot:
            shown = hint if hint != _LOWER or "↓" in plot else ""
            yield f'<section><h2>{title}</h2>{plot}<p class="key">{key}<span>{shown}</span></p>'
            yield "</section>\n"


def _grid(summary: Summary) -> str:
    series = _series(summary)
    heading = "".join(f'<th class="{each.style}">{_DOT}{safe(each.title)}</th>' for each in series)
    cases = "".join(f"<tbody>{''.join(_case(each, series))}</tbody>\n" for each in summary.cases)
    return f'<table class="grid"><thead><tr><th></th>{heading}</tr></thead>{cases}</table>'


def _case(case: CaseGrid, series: Sequence[Series]) -> Iterator[str]:
    gates = "".join(f"<td>{_gates(case.outcomes[each.title])}</td>" for each in series)
    clean = ' <span class="tag">clean change</span>' if case.bugs == () else ""
    yield f'<tr class="case"><th>{safe(case.id)}{clean}</th>{gates}</tr>'
    for role, sighting in sections.sightings(case):
        cells = "".join(_cells(case, sighting, each) for each in series)
        yield (
            f'<tr><td><span class="tag {role.replace(" ", "-")}">{role}</span> '
            f"<code>{safe(sighting.path)}:{sighting.line}</code> {safe(sighting.title)}</td>"
            f"{cells}</tr>"
        )


def _gates(outcomes: Sequence[str]) -> str:
    return "".join(
        f'<b class="{word}" title="run {number}: {word}">{_MARKS[word]}</b>'
        for number, word in enumerate(outcomes, 1)
    )


def _cells(case: CaseGrid, sighting: Sighting, series: Series) -> str:
    had = set(sighting.runs[series.title])
    cells = []
    for repeat, word in enumerate(case.outcomes[series.title], 1):
        styles = ["untrusted"] * (word not in ("passed", "gated")) + ["hit"] * (repeat in had)
        cells.append(f'<i class="{" ".join(styles)}"></i>' if styles else "<i></i>")
    rate = sections.hits(sighting, case, series.title)
    return f'<td class="{series.style}">{"".join(cells)}<small>{rate}</small></td>'


def _section(section: Section, style: str = "") -> str:
    if not (section.table or section.lines):
        return ""
    table = ""
    if section.table:
        heading, *rows = section.table
        head = "".join(f"<th>{safe(cell)}</th>" for cell in heading)
        body = "".join(f"<tr>{''.join(map(_cell, row))}</tr>" for row in rows)
        table = f'<div class="wide"><table><thead><tr>{head}</tr></thead>{body}</table></div>'
    lines = "".join(f"<p>{safe(line)}</p>" for line in section.lines)
    return f'<section class="{style}"><h2>{safe(section.title)}</h2>{table}{lines}</section>\n'


def _cell(text: str) -> str:
    if text in ("better", "worse", "higher", "lower", "within noise"):
        return f'<td><span class="tag {text.replace(" ", "-")}">{text}</span></td>'
    value, bracket, rest = text.partition(" (")
    if bracket and " to " in rest:
        return f'<td><span class="figure">{safe(value)}</span> <small>({safe(rest)}</small></td>'
    return f"<td>{safe(text)}</td>"
