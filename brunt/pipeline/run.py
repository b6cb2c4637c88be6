"""The one entry point of a scan: a Job in, a Report out."""

import secrets
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import nullcontext
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import TypeVar

import anyio

from brunt.concurrency import compute
from brunt.errors import BruntError
from brunt.files import check_writable
from brunt.memory.locate import EarlierFindings, locate_earlier
from brunt.memory.sources import cache_key
from brunt.memory.stored import Memory, memory_of
from brunt.pipeline.by_model import review_by_model
from brunt.pipeline.by_rules import review_by_rules
from brunt.pipeline.job import Job
from brunt.pipeline.ledger import Ledger, Observer
from brunt.pipeline.reporting import make_report, usage_of
from brunt.pipeline.review_cache import ReviewCache
from brunt.providers.budget import can_keep_a_cap
from brunt.providers.cache import AnswerCache, default_cache_path
from brunt.providers.client import Client
from brunt.providers.trace import Trace
from brunt.repo.masking import Masker
from brunt.report.model import CROSS_FILE, Report, Usage
from brunt.text import count

Result = TypeVar("Result")

INTERRUPTED = "the scan was interrupted"

# Further work on a finished report, such as proving its findings, with the scan's own client.
Afterwards = Callable[[Report, Client], Awaitable[Report]]


async def run_job(
    job: Job,
    *,
    observer: Observer | None = None,
    interrupt: anyio.Event | None = None,
    afterwards: Afterwards | None = None,
    on_outage: Callable[[str], None] | None = None,
) -> Report:
    """Setting `interrupt` ends the scan at once, with a report of what was done."""
    started, clock = datetime.now(UTC), time.monotonic() - job.seconds_spent
    cache = AnswerCache(default_cache_path(job.env)) if job.settings.cache else None
    job = replace(job, seed=_seed(job), memory=job.memory or _cached_memory(job, cache))
    before = job.memory.all_findings if job.memory else ()
    earlier = await compute(partial(locate_earlier, before, job.change, job.vector_names))
    trace = _open_trace(job)
    ledger = Ledger(job.change, job.settings.runs)
    async with open_client(job, on_outage, trace) if job.provider else nullcontext() as client:
        if observer:
            ledger.on_progress = lambda: observer(ledger.progress(usage_of(client)))
        review = partial(_review, job, client, cache, ledger, earlier)
        if not await unless_interrupted(review, interrupt):
            ledger.stopped = INTERRUPTED
            ledger.fail_stage(CROSS_FILE if client else "review", INTERRUPTED)
        report = make_report(job, ledger, earlier, client, started)
        _save_memory(job, cache, report)
        if afterwards and client and not client.stopped and ledger.stopped is None:
            later = await unless_interrupted(partial(afterwards, report, client), interrupt)
            report = later or report.with_failed_stage("proof", INTERRUPTED)
    scan = report.scan.model_copy(update={"seconds": round(time.monotonic() - clock, 2)})
    usage = usage_of(client, ledger.cached_reviews)
    notes = (*report.notes, *_closing_notes(cache, client, trace, usage))
    return report.model_copy(update={"scan": scan, "usage": usage, "notes": notes})


async def _review(
    job: Job,
    client: Client | None,
    cache: AnswerCache | None,
    ledger: Ledger,
    earlier: EarlierFindings,
) -> Ledger:
    if client is None:
        await review_by_rules(job, ledger)
    else:
        reviews = ReviewCache(job, cache, earlier.gone)
        await review_by_model(job, client, reviews, ledger, earlier.candidates)
    return ledger


def _seed(job: Job) -> int:
    return secrets.randbelow(10**9) if job.settings.seed is None else job.settings.seed


def _cached_memory(job: Job, cache: AnswerCache | None) -> Memory | None:
    return cache.get(key, Memory) if cache and (key := _memory_key(job)) else None


def _save_memory(job: Job, cache: AnswerCache | None, report: Report) -> None:
    if cache is None:
        return
    cache.tidy()
    if key := _memory_key(job):
        # The cache has the reviews themselves.
        cache.put({key: memory_of(report).model_copy(update={"reviews": {}})})


def _memory_key(job: Job) -> str | None:
    """Each reviewer has its own memory, so that two can be compared."""
    reviewer = [job.provider_name, job.provider and job.provider.model, job.settings.canaries == 0]
    return cache_key(job.change.listing, job.branch, reviewer, job.vector_names, job.scope)


def _open_trace(job: Job) -> Trace | None:
    if job.target.trace is None:
        return None
    folder = job.target.folder.resolve() / job.target.trace
    check_writable(folder / ".trace", job.change.listing.head.git.root.resolve())
    return Trace(folder, job.env, Masker(job.env).mask_text)


def _closing_notes(
    cache: AnswerCache | None, client: Client | None, trace: Trace | None, usage: Usage
) -> Iterator[str]:
    if cache and cache.problem:
        yield f"The scan went on without its cache: {cache.problem}."
    if (
        client
        and usage.requests
        and client.provider.metered
        and not can_keep_a_cap(client.provider)
    ):
        yield "The model has no list price, so no cost cap applied. Set BRUNT_PRICE."
    yield from sorted(client.provider.notes) if client else ()
    if trace and trace.problem:
        yield f"Some of the trace could not be written: {trace.problem}."
    if trace and usage.cached_answers:
        cached = count(usage.cached_answers, "answer")
        yield f"The trace lacks {cached} from the cache. To ask again, add --no-cache."
    elif trace and not usage.requests:
        yield "The trace is empty, as nothing was sent to a model."


def open_client(
    job: Job, on_outage: Callable[[str], None] | None = None, trace: Trace | None = None
) -> Client:
    assert job.provider is not None
    settings = job.settings
    return Client(
        job.provider,
        concurrency=settings.concurrency,
        retries=settings.retries,
        timeout=settings.timeout,
        max_cost=settings.max_cost,
        on_outage=on_outage,
        trace=trace,
    )


async def unless_interrupted(
    work: Callable[[], Awaitable[Result]], interrupt: anyio.Event | None
) -> Result | None:
    """The work's result, or None if it was cut short."""
    result = None

    async def watch() -> None:
        await (interrupt or anyio.Event()).wait()
        tasks.cancel_scope.cancel()

    try:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(watch)
            result = await work()
            tasks.cancel_scope.cancel()
    except* BruntError as group:
        error: BaseException = group
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        raise error from None
    return result
