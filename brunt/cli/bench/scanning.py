"""What `run` and `tune` share once their options are read."""

import os
from collections.abc import Awaitable, Callable
from functools import partial
from itertools import count as numbers
from pathlib import Path
from typing import Any

from brunt.bench.cases import load_cases
from brunt.bench.notes import Proposal
from brunt.bench.records import Case, Run, Scan
from brunt.bench.runner import keeps_a_cap
from brunt.bench.session import Plan
from brunt.bench.survey import Forecast
from brunt.bench.variants import choose_variants
from brunt.bench.workspace import Variant, Workspace
from brunt.cli.console import emit, say
from brunt.cli.running import as_overrides, run_interruptible
from brunt.errors import BruntError
from brunt.pipeline.run import unless_interrupted
from brunt.report.json import render_json
from brunt.report.wording import dollars
from brunt.text import count


def take_variants(options: dict[str, Any]) -> tuple[Workspace, list[Variant]]:
    """What is left of `options` after the variants' own must be settings."""
    workspace = Workspace.open(Path.cwd(), dict(os.environ), options.pop("config"))
    names, providers, models = (options.pop(key) for key in ("names", "providers", "models"))
    return workspace, choose_variants(workspace, names, providers, models, as_overrides(options))


def read_cases(path: Path) -> dict[str, Case]:
    if cases := load_cases(path):
        return cases
    raise BruntError(f"{path} holds no cases. Make some with `brunt bench mine -o {path}`.")


def announce(plan: Plan, forecast: Forecast, cap: float) -> None:
    for variant, stored in zip(plan.variants, plan.manifest.variants, strict=True):
        setup = stored.setup
        reviewer = setup["provider"]
        if "model" in setup:
            reviewer += f" ({setup['model']}) at {setup['destination']}"
        login = f", login: {setup['cli_login']}" if "cli_login" in setup else ""
        say(f"Variant {variant.name}: {reviewer}{login}")
        if not keeps_a_cap(plan.workspace, variant):
            say(
                f"The price of {variant.name}'s model is not known, so no cap covers it.",
                label="note",
            )
        for cut in plan.workspace.guidelines(variant.settings).notes:
            say(cut, label="note")
    capped = any(keeps_a_cap(plan.workspace, variant) for variant in plan.variants)
    cost = dollars(forecast.cost_usd)
    if forecast.unpriced:
        cost = f"{cost} and an unknown cost" if forecast.cost_usd else dollars(None)
    say(
        f"Estimate: {count(forecast.scans, 'scan')}, {count(forecast.requests, 'request')}, "
        f"{forecast.input_tokens:,} tokens in and {forecast.output_tokens:,} out, {cost}, "
        f"before verdicts.{f' The cap is {dollars(cap)}.' if capped else ''}"
    )


def carry_out(plan: Plan, run: Run) -> Run:
    owed = len(run.owed)
    total = len(run.manifest.cases) * len(run.manifest.variants) * run.manifest.repeats
    done = numbers(total - owed + 1)
    say(f"Resuming run {run.id}: {owed} of {total} scans left" if run.attempts else f"Run {run.id}")

    def show(scan: Scan) -> None:
        result = count(len(scan.findings), "finding")
        if scan.outcome != "complete":
            result = f"{'failed' if scan.outcome == 'not-started' else scan.outcome}: {scan.reason}"
        say(f"[{next(done)}/{total}] {scan.variant}, {scan.case}, run {scan.repeat}: {result}")

    return run_interruptible(partial(plan.carry_out, run, show))


def show_dry_run(forecast: Forecast, format_: str) -> None:
    emit(render_json(forecast) if format_ == "json" else "DRY RUN: nothing was sent or reviewed.\n")


class Terminal:
    """Waits for tuning's work, with progress shown and signals heeded."""

    scans = staticmethod(carry_out)

    def request(self, work: Callable[[], Awaitable[Proposal]]) -> Proposal | None:
        say("Asking for notes")
        return run_interruptible(partial(unless_interrupted, work))
