"""The page's plots, as SVG. Colours come from the page's style sheet, so both themes work."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape

from brunt.bench.measures import MEASURES, Measure
from brunt.bench.sections import amount, score
from brunt.bench.summary import Results
from brunt.text import one_line, visible

_LONGEST_NAME = 28
_QUARTERS = (0, 0.25, 0.5, 0.75, 1)


@dataclass(frozen=True)
class Series:
    title: str
    style: str  # class names
    results: Results


def safe(text: str) -> str:
    return escape(visible(text))


def score_plot(series: Sequence[Series], names: Sequence[str]) -> str:
    """For each of these shares, a row of dots with their intervals."""
    left, width, row = 184, 306, 14
    marks, y = [], 26
    for measure in map(MEASURES.__getitem__, names):
        known = [each for each in series if each.results.scores[measure.name] is not None]
        if not known:
            continue
        height = row * len(known) + 14
        marks.append(_line("rule", 0, y, left + width + 50, y))
        arrow = " ↓" if measure.better == "lower" else ""
        marks.append(_text("label", 0, y + height / 2 + 4, measure.title + arrow))
        for place, each in enumerate(known):
            middle = y + 7 + row * (place + 0.5)
            value, low, high = _estimate(measure, each.results)
            bar = _line("bar", left + low * width, middle, left + high * width, middle)
            marks.append(_point(each, [measure], bar, left + value * width, middle))
            marks.append(_text("value end", left + width + 50, middle + 4, amount(measure, value)))
        y += height
    axis = [
        _line("rule", left + tick * width, 20, left + tick * width, y)
        + _text("tick middle", left + tick * width, 12, f"{tick:.0%}")
        for tick in _QUARTERS
    ]
    return _svg("Scores with intervals", left + width + 50, y + 2, axis + marks) if marks else ""


def trade_off(series: Sequence[Series]) -> tuple[str, str]:
    """Cost against recall, and its title. Where either is lacking, the nearest thing to it."""
    up = _first_known(series, ("recall", "agreement"))
    priced = any(each.results.scores["cost_usd"] for each in series)
    across = MEASURES["cost_usd" if priced else "seconds"]
    shown = [
        each
        for each in series
        if up and None not in (each.results.scores[up.name], each.results.scores[across.name])
    ]
    if not (up and shown):
        return "", ""
    left, top, width, height = 44, 14, 406, 250
    ticks = _ticks(max(_estimate(across, each.results)[2] for each in shown))
    marks = []
    for share in _QUARTERS:
        y = top + (1 - share) * height
        marks.append(_line("rule", left, y, left + width, y))
        marks.append(_text("tick end", left - 8, y + 4, f"{share:.0%}"))
    for tick in ticks:
        x = left + tick / ticks[-1] * width
        marks.append(_line("rule", x, top, x, top + height))
        label = f"${tick:g}" if priced else f"{tick:g} s"
        marks.append(_text("tick middle", x, top + height + 18, label))
    marks.append(_text("label middle", left + width / 2, top + height + 40, across.title))
    taken: list[tuple[float, float]] = []
    names = []  # drawn last, over the bars
    for each in shown:
        x, x1, x2 = (left + v / ticks[-1] * width for v in _estimate(across, each.results))
        y, y1, y2 = (top + (1 - v) * height for v in _estimate(up, each.results))
        bars = _line("bar", x1, y, x2, y) + _line("bar", x, y1, x, y2)
        marks.append(_point(each, [up, across], bars, x, y))
        names.append(
            _name(
                each, x, y, x + 7 * len(one_line(each.title, _LONGEST_NAME)) > left + width, taken
            )
        )
    title = f"{'Cost' if priced else 'Time'} against {up.title.lower()}"
    return title, _svg(title, left + width + 24, top + height + 46, marks + names)


def _name(
    each: Series, x: float, y: float, leftward: bool, taken: list[tuple[float, float]]
) -> str:
    step = 14 if y < 60 else -14
    y += 17 if y < 60 else -8
    while any(abs(y - other_y) < 13 and abs(x - other_x) < 150 for other_x, other_y in taken):
        y += step
    taken.append((x, y))
    style = f"name {each.style}" + (" end" if leftward else "")
    return _text(style, x + (-9 if leftward else 9), y, one_line(each.title, _LONGEST_NAME))


def _first_known(series: Sequence[Series], names: Sequence[str]) -> Measure | None:
    scores: list[Mapping[str, float | None]] = [each.results.scores for each in series]
    return next((MEASURES[n] for n in names if any(each[n] is not None for each in scores)), None)


def _estimate(measure: Measure, results: Results) -> tuple[float, float, float]:
    value = results.scores[measure.name] or 0.0
    return value, *results.intervals.get(measure.name, (value, value))


def _ticks(most: float) -> list[float]:
    """Round numbers from 0 to beyond `most`."""
    most = most or 0.01
    unit = 10.0 ** math.floor(math.log10(most / 4))
    step = next(unit * each for each in (1, 2, 5, 10) if unit * each * 5 >= most)
    return [step * number for number in range(math.ceil(most / step) + 1)]


def _point(each: Series, measures: Sequence[Measure], bars: str, x: float, y: float) -> str:
    about = "; ".join(f"{m.title} {score(m, each.results)}" for m in measures)
    return (
        f'<g class="{each.style}"><title>{safe(f"{each.title}: {about}")}</title>{bars}'
        f'<circle cx="{x:.1f}" cy="{y:.1f}" r="4.5"/></g>'
    )


def _line(style: str, x1: float, y1: float, x2: float, y2: float) -> str:
    return f'<path class="{style}" d="M{x1:.1f} {y1:.1f}L{x2:.1f} {y2:.1f}"/>'


def _text(style: str, x: float, y: float, text: str) -> str:
    return f'<text class="{style}" x="{x:.1f}" y="{y:.1f}">{safe(text)}</text>'


def _svg(title: str, width: float, height: float, marks: Sequence[str]) -> str:
    box = f"0 0 {width:.0f} {height:.0f}"
    return f'<svg viewBox="{box}" role="img" aria-label="{title}">{"".join(marks)}</svg>'
