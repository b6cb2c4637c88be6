import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from brunt.cli.bench.options import cases_option, format_option, scanning_options, store_here
from brunt.cli.console import emit, say
from brunt.errors import BruntError

if TYPE_CHECKING:
    from brunt.bench.session import Plan

_WITH_RESUME = ("resume", "max_cost", "format_", "dry_run")


@click.command()
@click.argument("range_", metavar="[RANGE]", required=False)
@cases_option
@click.option("--label", default="", help="A name to find the run by.")
@click.option("--resume", metavar="[RUN]", is_flag=False, flag_value="last", help="Go on with it.")
@click.option("--fresh", is_flag=True, help="Start over, though this run was begun before.")
@format_option
@scanning_options
def run(
    resume: str | None,
    fresh: bool,
    max_cost: float | None,
    dry_run: bool,
    format_: str,
    **options: Any,
) -> None:
    """Scan a RANGE, or each of --cases, several times, and score the results.

    Repeat --variant, --provider or --model to compare several. The same
    command takes up a run that was interrupted.

    \b
    Exit 0  every scan was complete
         2  could not start
         3  some scans failed, were untrusted or are still to do
    """
    from brunt.bench.session import as_it_stands, open_run, require_prices, unfinished_twins
    from brunt.cli.bench.scanning import announce, carry_out, show_dry_run

    plan, run_id = _stored_plan(resume) if resume else (_new_plan(options), None)
    if max_cost is not None:
        require_prices(plan.workspace, plan.variants)
    if dry_run:
        run_id = run_id or (None if fresh else next(unfinished_twins(plan), None))
        begun = as_it_stands(plan, run_id, max_cost)
        announce(plan, plan.forecast(begun), begun.manifest.max_cost)
        show_dry_run(plan.forecast(begun), format_)
        return
    with open_run(plan, run_id, max_cost, fresh) as begun:
        announce(plan, plan.forecast(begun), begun.manifest.max_cost)
        ended = carry_out(plan, begun)
    from brunt.bench.render import render_summary
    from brunt.bench.summary import summarise

    emit(render_summary(summarise(ended), format_))
    outcomes = {scan.outcome for scan in ended.scans}
    if ended.owed:
        capped = any("cost cap" in each.reason for each in ended.attempts[len(begun.attempts) :])
        more = " --max-cost USD, with a higher cap" if capped else ""
        say(f"The run is not finished. Go on with: brunt bench run --resume {ended.id}{more}")
    sys.exit(
        2 if outcomes == {"not-started"} else 3 if ended.owed or outcomes != {"complete"} else 0
    )


def _new_plan(options: dict[str, Any]) -> "Plan":
    from brunt.bench.session import make_plan
    from brunt.bench.survey import range_case
    from brunt.cli.bench.scanning import read_cases, take_variants
    from brunt.text import one_line

    spec, file = options.pop("range_"), options.pop("cases_file")
    if (spec is None) == (file is None):
        raise BruntError("Give either a range, such as main..HEAD, or --cases FILE.")
    cases = read_cases(file) if file else {spec: range_case(spec, Path.cwd(), dict(os.environ))}
    label, repeats, jobs = (options.pop(key) for key in ("label", "repeats", "jobs"))
    workspace, variants = take_variants(options)
    label = one_line(label or (file.stem if file else spec), 80)
    return make_plan(workspace, cases, variants, label=label, repeats=repeats, jobs=jobs)


def _stored_plan(name: str) -> tuple["Plan", str]:
    from brunt.bench.session import plan_again
    from brunt.bench.workspace import Workspace

    context, env = click.get_current_context(), dict(os.environ)
    for key in context.params.keys() - _WITH_RESUME:
        if context.get_parameter_source(key) is ParameterSource.COMMANDLINE:
            raise BruntError(
                "A run goes on as it began, so --resume takes only --max-cost and --format. "
                "Drop the rest; or drop --resume, as the same command resumes by itself."
            )
    store = store_here()
    run_id = store.find(name)
    manifest = store.manifest(run_id)
    workspace = Workspace.open(store.home, env, Path(manifest.config) if manifest.config else None)
    return plan_again(workspace, run_id, manifest), run_id
