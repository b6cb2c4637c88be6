import sys
from pathlib import Path
from typing import Any

import click

from brunt.cli.bench.options import cases_option, format_option, scanning_options
from brunt.cli.console import emit, say
from brunt.errors import BruntError


@click.command()
@cases_option
@click.option(
    "--notes", "most", type=click.IntRange(1, 10), default=3, metavar="N", help="To try [3]."
)
@format_option
@scanning_options
def tune(
    cases_file: Path | None,
    most: int,
    max_cost: float | None,
    dry_run: bool,
    format_: str,
    **options: Any,
) -> None:
    """Practise on cases, and keep the review notes that help.

    The model writes notes from its mistakes on a third of the cases. A note
    goes into .brunt-notes.md only if it raises F1 on the rest, beyond noise.
    Without --cases, they are mined from this repository's history.
    """
    from brunt.bench.render import render_tuning
    from brunt.bench.session import check_cap, make_plan, require_prices
    from brunt.bench.tune import Tuner, check_tunable, forecast
    from brunt.cli.bench.mine import mined_cases
    from brunt.cli.bench.scanning import Terminal, announce, read_cases, show_dry_run, take_variants
    from brunt.providers.budget import DEFAULT_CAP_USD

    sizes = {key: options.pop(key) for key in ("repeats", "jobs")}
    workspace, variants = take_variants(options)
    if len(variants) > 1:
        raise BruntError("Tune one variant at a time.")
    check_tunable(workspace, variants[0])
    if max_cost is not None:
        require_prices(workspace, variants)
    cases = read_cases(cases_file) if cases_file else mined_cases()
    plan = make_plan(workspace, cases, variants, label="tune, baseline", **sizes)
    cap, expected = DEFAULT_CAP_USD if max_cost is None else max_cost, forecast(plan, most)
    announce(plan, expected, cap)
    if dry_run:
        show_dry_run(expected, format_)
        return
    check_cap(expected.cost_usd, cap, 0)
    tuning = Tuner(plan, cap, most, Terminal()).tune(
        lambda trial: say(f"{'Kept' if trial.kept else 'Dropped'}: {trial.note}")
    )
    emit(render_tuning(tuning, format_))
    sys.exit(3 if tuning.stopped else 0)
