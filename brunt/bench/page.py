"""A summary as one HTML page that needs no network and runs no script."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from brunt.bench import sections
from brunt.bench.measures import MEASURES, Measure
from brunt.bench.summary import RunSummary, ScoreSet
from brunt.text import visible

_COLOURS = 6  # in page.css


class PlotSeries(NamedTuple):
    title: str
    style: str  # CSS classes
    results: ScoreSet

    def has(self, measure: Measure) -> bool:
        return self.results.scores[measure.name] is not None

    def estimate(self, measure: Measure) -> tuple[float, float, float]:
        """The score, and the two ends of its interval."""
        value = self.results.scores[measure.name] or 0.0
        return value, *self.results.intervals.get(measure.name, (value, value))


class ScatterPlot(NamedTuple):
    x: Measure
    y: Measure
    x_ticks: list[float]
    series: list[PlotSeries]


def render_page(summary: RunSummary) -> str:
    styles = {variant.name: f"v{n % _COLOURS}" for n, variant in enumerate(summary.variants)}
    series = []
    for variant in summary.variants:
        series.append(PlotSeries(variant.name, styles[variant.name], variant))
        if variant.untrusted:
            title, style = f"{variant.name}, untrusted", f"{styles[variant.name]} outlined"
            series.append(PlotSeries(title, style, variant.untrusted))
    templates = Environment(
        loader=PackageLoader("brunt.bench"),
        autoescape=True,  # titles, paths and labels come from models and users
        finalize=lambda value: visible(value) if type(value) is str else value,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(sections=sections, MEASURES=MEASURES)
    return templates.get_template("page.html").render(
        summary=summary, styles=styles, series=series, trade_off=_trade_off(series)
    )


def _trade_off(series: Sequence[PlotSeries]) -> ScatterPlot | None:
    """Cost against recall. Time stands in for an unknown cost, and agreement for recall."""
    x = MEASURES["cost_usd" if any(s.results.scores["cost_usd"] for s in series) else "seconds"]
    for y in (MEASURES["recall"], MEASURES["agreement"]):
        if shown := [each for each in series if each.has(x) and each.has(y)]:
            shown.sort(key=lambda each: -each.estimate(y)[0])
            return ScatterPlot(x, y, _ticks(max(each.estimate(x)[2] for each in shown)), shown)
    return None


def _ticks(most: float) -> list[float]:
    """Round numbers from 0 to beyond `most`."""
    most = most or 0.01
    unit = 10.0 ** math.floor(math.log10(most / 4))
    step = next(unit * each for each in (1, 2, 5, 10) if unit * each * 5 >= most)
    return [step * number for number in range(math.ceil(most / step) + 1)]
