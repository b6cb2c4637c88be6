"""Runs the Python API's scan in a terminal: with progress, signals and outputs."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

import anyio

from brunt.api import PreparedScan, prepare_scan
from brunt.cli.console import say, signals_handled_by, sigterm_as_ctrl_c
from brunt.cli.options import ScanArguments
from brunt.cli.output import choose_outputs, show_in_actions
from brunt.cli.progress import live_progress
from brunt.cli.proving import announce_proof
from brunt.pipeline.job import Job
from brunt.report.model import NO_PROVIDER, Report
from brunt.text import count

Result = TypeVar("Result")


def scan_and_report(arguments: ScanArguments) -> int:
    """All that `scan` and `audit` do. Gives the exit code."""
    with prepared(arguments) as scan:
        usual_format = None if arguments.outputs else scan.job.settings.format
        outputs = choose_outputs(arguments.format or usual_format, arguments.outputs)
        if arguments.dry_run:
            outputs.show_estimate(scan.estimate())
            return 0
        report = run_scan(scan)
        outputs.write(report)
        commented = scan.post(report)
    show_in_actions(report, commented)
    return report.exit_code


@contextmanager
def prepared(arguments: ScanArguments) -> Iterator[PreparedScan]:
    range_, options, dry_run = arguments.range, arguments.options, arguments.dry_run
    scan = prepare_scan(range_, options, dry_run=dry_run, ci=arguments.ci, on_proof=announce_proof)
    with sigterm_as_ctrl_c(), scan as opened:
        if options.get("unsafe_no_sandbox") and not dry_run:
            say("Tests will run with no sandbox, with your files and network.", label="note")
        yield opened


def run_scan(scan: PreparedScan) -> Report:
    _announce(scan.job)
    # A local model's download draws a bar of its own, which must end first.
    with live_progress(after_first_answer=scan.job.provider_name == "local") as on_progress:
        on_outage = partial(say, label="trying again")
        report = run_interruptible(lambda stop: scan.review(on_progress, stop, on_outage))
    return scan.finish(report)


def run_interruptible(work: Callable[[anyio.Event], Awaitable[Result]]) -> Result:
    """Ctrl-C and SIGTERM set the event, so that the work can end in good order."""

    async def main() -> Result:
        interrupt, loop = anyio.Event(), asyncio.get_running_loop()
        with signals_handled_by(lambda *_: loop.call_soon_threadsafe(interrupt.set)):
            return await work(interrupt)

    return anyio.run(main)


def _announce(job: Job) -> None:
    listing, provider = job.change.listing, job.provider
    reviewer = "rules, as no model is available" if job.provider_name == NO_PROVIDER else "rules"
    if provider:
        model = f" ({provider.model})" if provider.model else ""
        reviewer = f"{provider.name}{model} at {provider.destination}"
    say(f"Scanning {listing.label}, {count(len(listing.deltas), 'file')}, with {reviewer}")
    if job.target.trace:
        say(f"Tracing to a new folder in {job.target.trace}")
    also_sent = []
    if job.settings.lookups:
        also_sent.append("code that the model looks up in the repository (--lookups 0)")
    if job.settings.intent and listing.kind in ("range", "working-tree"):
        also_sent.append("commit messages and any pull request text (--no-intent)")
    if provider and also_sent:
        say(f"Also sent, unless you turn it off: {'; '.join(also_sent)}")
