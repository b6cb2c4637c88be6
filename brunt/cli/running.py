"""From a command's options to a finished scan, with progress shown and signals heeded."""

import asyncio
import os
import signal
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import anyio

from brunt.cli.console import say
from brunt.cli.progress import live_progress
from brunt.errors import BruntError
from brunt.pipeline.job import Job, Target, prepare
from brunt.pipeline.run import Afterwards, run_job
from brunt.repo.limits import MAX_PATCH_BYTES
from brunt.report.model import NO_PROVIDER, Report
from brunt.text import count

Result = TypeVar("Result")
_SIGNALS = (signal.SIGINT, signal.SIGTERM, *([signal.SIGHUP] if os.name == "posix" else []))


def take_target(options: dict[str, Any], *, audit: bool = False) -> Target:
    """Takes its own out of `options`."""
    ranges = {options.pop(key, None) for key in ("range_", "diff")} - {None}
    if len(ranges) > 1:
        raise BruntError("Give the range once: as an argument or with --diff.")
    patch, intent = options.pop("patch", None), options.pop("intent_text", None)
    if intent and options.get("intent") is False:
        raise BruntError("Give either --intent or --no-intent.")
    return Target(
        folder=Path.cwd(),
        range=next(iter(ranges), None),
        staged=options.pop("staged", False),
        patch=patch.read(MAX_PATCH_BYTES + 1) if patch else None,
        audit=audit,
        scope=options.pop("scope", ()),
        config=options.pop("config", None),
        trust_change=options.pop("trust_change", None),
        intent=intent or "",
        previous=options.pop("previous", None),
        trace=options.pop("trace", None),
    )


def as_overrides(options: dict[str, Any]) -> dict[str, Any]:
    """What is left of `options`, as settings."""
    overrides = dict(options)
    if overrides.pop("no_canary", False):
        if overrides.get("canaries"):
            raise BruntError("Give either --canaries or --no-canary.")
        overrides["canaries"] = 0
    return overrides


def prepare_job(target: Target, options: dict[str, Any]) -> Job:
    with sigterm_as_ctrl_c():
        return prepare(target, as_overrides(options), dict(os.environ))


def run_scan(job: Job, afterwards: Afterwards | None = None) -> Report:
    _announce(job)
    # A local model's download draws a bar of its own, which must end first.
    with live_progress(after_first_answer=job.provider_name == "local") as observer:
        return run_interruptible(
            lambda interrupt: run_job(
                job,
                observer=observer,
                interrupt=interrupt,
                afterwards=afterwards,
                on_outage=partial(say, label="trying again"),
            )
        )


def run_interruptible(work: Callable[[anyio.Event], Awaitable[Result]]) -> Result:
    """Ctrl-C and SIGTERM set the event, so that the work can end in good order."""

    async def main() -> Result:
        interrupt, loop = anyio.Event(), asyncio.get_running_loop()
        with _signals_handled(lambda *_: loop.call_soon_threadsafe(interrupt.set)):
            return await work(interrupt)

    return anyio.run(main)


def sigterm_as_ctrl_c() -> AbstractContextManager[None]:
    """So that it unwinds, and scratch folders and git processes go too."""
    return _signals_handled(signal.default_int_handler)


@contextmanager
def _signals_handled(handler: Callable[[int, Any], Any]) -> Iterator[None]:
    wanted = [each for each in _SIGNALS if each.name != "SIGHUP" or not signal.getsignal(each)]
    before = {number: signal.signal(number, handler) for number in wanted}
    try:
        yield
    finally:
        for number, old in before.items():
            signal.signal(number, old)


def _announce(job: Job) -> None:
    listing, provider = job.change.listing, job.provider
    reviewer = "rules, as no model is available" if job.provider_name == NO_PROVIDER else "rules"
    if provider:
        model = f" ({provider.model})" if provider.model else ""
        reviewer = f"{provider.name}{model} at {provider.destination}"
    say(f"Scanning {listing.label}, {count(len(listing.deltas), 'file')}, with {reviewer}")
    if job.target.trace:
        say(f"Tracing to a new folder in {job.target.trace}")
    has_history = listing.kind in ("range", "working-tree")
    besides = {
        "code that the model looks up in the repository (--lookups 0)": job.settings.lookups,
        "commit messages and any pull request text (--no-intent)": job.settings.intent
        and has_history,
    }
    if provider and (sent := [what for what, is_sent in besides.items() if is_sent]):
        say(f"Also sent, unless you turn it off: {'; '.join(sent)}")
