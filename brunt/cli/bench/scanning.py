"""The commands that scan: run and tune."""

import os
import sys
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from brunt.bench.cases import load_cases, range_case
from brunt.bench.plan import CostForecast, RunPlan, check_cap, plan_resumed_run, plan_run
from brunt.bench.records import BenchCase
from brunt.bench.render import render
from brunt.bench.runner import finish_run
from brunt.bench.summary import summarise
from brunt.bench.tune import Tuner, require_enough_cases
from brunt.bench.variants import choose_judge, choose_variants
from brunt.bench.workspace import Workspace
from brunt.cli.bench import MOST_MINED_CASES
from brunt.cli.bench.mining import mine_here
from brunt.cli.bench.reading import store_here
from brunt.cli.console import emit, say
from brunt.cli.options import as_overrides
from brunt.cli.running import run_interruptible
from brunt.errors import BruntError
from brunt.providers.budget import DEFAULT_CAP_USD
from brunt.report.json import render_json
from brunt.report.wording import dollars
from brunt.text import count, one_line

_ALLOWED_WITH_RESUME = ("resume", "max_cost", "format_", "dry_run")


def run(
    *,
    range_: str | None,
    cases_file: Path | None,
    label: str,
    resume: str | None,
    fresh: bool,
    max_cost: float | None,
    dry_run: bool,
    format_: str,
    **options: Any,
) -> None:
    run_id: str | None
    if resume:
        plan, run_id = _plan_stored_run(resume)
    else:
        if cases_file and range_ is None:
            cases, default_label = _read_cases(cases_file), cases_file.stem
        elif range_ and cases_file is None:
            cases, default_label = (
                {range_: range_case(range_, Path.cwd(), dict(os.environ))},
                range_,
            )
        else:
            raise BruntError("Give either a range, such as main..HEAD, or --cases FILE.")
        plan = _plan(cases, one_line(label or default_label, 80), **options)
        run_id = None if fresh else plan.unfinished_run()
    if max_cost is not None:
        plan.require_prices()
    stored = plan.load_run(run_id, max_cost)
    forecast = plan.forecast(stored.remaining, stored.awaiting_judge)
    _announce(plan, forecast, stored.manifest.max_cost)
    if dry_run:
        _show_dry_run(forecast, format_)
        return
    with plan.open_run(run_id, max_cost) as begun:
        ended = run_interruptible(partial(finish_run, plan, begun, say))
    emit(render(summarise(ended), format_))
    if ended.remaining:
        more = " --max-cost USD, with a higher cap" if "cost cap" in ended.why_unfinished else ""
        say(f"The run is not finished. Go on with: brunt bench run --resume {ended.id}{more}")
    outcomes = {scan.outcome for scan in ended.scans}
    if outcomes == {"not-started"}:
        sys.exit(2)
    sys.exit(3 if ended.remaining or outcomes != {"complete"} else 0)


def tune(
    *,
    cases_file: Path | None,
    notes: int,
    max_cost: float | None,
    dry_run: bool,
    format_: str,
    **options: Any,
) -> None:
    if cases_file:
        cases = _read_cases(cases_file)
    else:
        cases = {f"Case {c.id}": c for c in mine_here("HEAD", None, MOST_MINED_CASES).cases}
    require_enough_cases(list(cases.values()))
    plan = _plan(cases, "tune, baseline", **options)
    tuner = Tuner(plan, DEFAULT_CAP_USD if max_cost is None else max_cost, notes, say)
    if max_cost is not None:
        plan.require_prices()
    forecast = tuner.forecast([*plan.manifest.cases, *tuner.held_out * notes])
    _announce(plan, forecast, tuner.cap)
    baseline, trial = tuner.forecast(plan.manifest.cases), tuner.forecast(tuner.held_out)
    say(
        f"Of those requests, the baseline makes {baseline.requests:,} and each note "
        f"{trial.requests:,}. One more asks for the notes."
    )
    if dry_run:
        _show_dry_run(forecast, format_)
        return
    check_cap(forecast.cost_usd, tuner.cap, 0)
    tuning = run_interruptible(tuner.tune)
    emit(render(tuning, format_))
    sys.exit(3 if tuning.stopped else 0)


def _read_cases(path: Path) -> dict[str, BenchCase]:
    if cases := load_cases(path):
        return cases
    raise BruntError(f"{path} holds no cases. Make some with `brunt bench mine -o {path}`.")


def _plan(
    cases: Mapping[str, BenchCase],
    label: str,
    *,
    repeats: int,
    jobs: int,
    config: Path | None,
    names: Sequence[str],
    providers: Sequence[str],
    models: Sequence[str],
    match: str | None,
    judge: str | None,
    **settings: Any,
) -> RunPlan:
    if judge and match == "lines":
        raise BruntError("A judge matches by meaning. Drop --judge or --match lines.")
    workspace = Workspace.open(Path.cwd(), dict(os.environ), config)
    variants = choose_variants(workspace, names, providers, models, as_overrides(settings))
    chosen = choose_judge(workspace, judge, variants) if judge or match == "meaning" else None
    return plan_run(workspace, cases, variants, chosen, label=label, repeats=repeats, jobs=jobs)


def _plan_stored_run(name: str) -> tuple[RunPlan, str]:
    context = click.get_current_context()
    for key in context.params.keys() - _ALLOWED_WITH_RESUME:
        if context.get_parameter_source(key) is ParameterSource.COMMANDLINE:
            raise BruntError(
                "A run goes on as it began, so --resume takes only --max-cost and --format. "
                "Drop the rest; or drop --resume, as the same command resumes by itself."
            )
    store = store_here()
    run_id = store.find(name)
    manifest = store.manifest(run_id)
    config = Path(manifest.config) if manifest.config else None
    workspace = Workspace.open(store.home, dict(os.environ), config)
    return plan_resumed_run(workspace, run_id, manifest), run_id


def _announce(plan: RunPlan, forecast: CostForecast, cap: float) -> None:
    for stored in plan.manifest.variants:
        say(f"Variant {stored.name}: {_where(stored.setup)}")
    if judge := plan.manifest.judge:
        say(f"Judge, which is sent labels, findings and diffs: {_where(judge.setup)}")
    everyone = plan.reviewers_and_judge
    for name in dict.fromkeys(each.name for each in everyone if not each.can_be_capped):
        say(f"The price of {name}'s model is not known, so no cap covers it.", label="note")
    for cut in dict.fromkeys(note for each in plan.variants for note in each.guidelines.notes):
        say(cut, label="note")
    cost = dollars(forecast.cost_usd)
    if forecast.unpriced:
        cost = f"{cost} and an unknown cost" if forecast.cost_usd else dollars(None)
    limit = f" The cap is {dollars(cap)}." if any(each.can_be_capped for each in everyone) else ""
    say(
        f"Estimate: {count(forecast.scans, 'scan')}, {count(forecast.requests, 'request')}, "
        f"{forecast.input_tokens:,} tokens in and {forecast.output_tokens:,} out, {cost}, "
        f"before verdicts.{limit}"
    )


def _where(setup: Mapping[str, str]) -> str:
    model = f" ({setup['model']}) at {setup['destination']}" if "model" in setup else ""
    login = f", login: {setup['cli_login']}" if "cli_login" in setup else ""
    return f"{setup['provider']}{model}{login}"


def _show_dry_run(forecast: CostForecast, format_: str) -> None:
    emit(render_json(forecast) if format_ == "json" else "DRY RUN: nothing was sent or reviewed.\n")
