"""The one entry point: a Job in, a Report out."""

import secrets
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AsyncExitStack
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import TypeVar

import anyio

from brunt import __version__
from brunt.concurrency import compute
from brunt.errors import BruntError
from brunt.files import check_writable
from brunt.memory.carry import carry_over
from brunt.memory.compare import with_dismissals, with_history
from brunt.memory.locate import EarlierFindings, locate_earlier
from brunt.memory.sources import cache_key
from brunt.memory.stored import Memory, memory_of, with_memory
from brunt.pipeline.by_model import ModelReview
from brunt.pipeline.by_rules import review_by_rules
from brunt.pipeline.findings import sort_out
from brunt.pipeline.job import Job
from brunt.pipeline.ledger import Ledger, Observer
from brunt.pipeline.review_cache import ReviewCache
from brunt.providers.budget import can_keep_a_cap
from brunt.providers.cache import AnswerCache, default_cache_path
from brunt.providers.client import Client
from brunt.providers.trace import Trace
from brunt.repo.masking import Masker
from brunt.report.model import CROSS_FILE, TURNED_OFF, Report, ScanInfo, Status, Usage
from brunt.review.checks import builtin_findings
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
    seed = job.settings.seed
    job = replace(job, seed=secrets.randbelow(10**9) if seed is None else seed)
    ledger = Ledger(job.change, job.settings.runs)
    cache = AnswerCache(default_cache_path(job.env)) if job.settings.cache else None
    key = _memory_key(job)
    if cache and key and job.memory is None:
        job = replace(job, memory=cache.get(key, Memory))
    before = job.memory.all_findings if job.memory else ()
    earlier = await compute(partial(locate_earlier, before, job.change, job.vector_names))
    trace = _open_trace(job)
    async with AsyncExitStack() as stack:
        client = None
        if job.provider:
            client = await stack.enter_async_context(open_client(job, on_outage, trace))

        def on_step() -> None:
            if observer:
                observer(ledger.progress(usage_of(client)))

        async def review() -> Ledger:
            if client is None:
                await review_by_rules(job, ledger)
            else:
                reviews = ReviewCache(job, cache, earlier.gone)
                await ModelReview(job, client, reviews, ledger, earlier.candidates, on_step).run()
            return ledger

        if not await unless_interrupted(review, interrupt):
            ledger.stopped = INTERRUPTED
            ledger.fail_stage(CROSS_FILE if client else "review", INTERRUPTED)
        if cache:
            cache.tidy()
        ledger.notes += _notes_on(cache, client)
        report = _report(job, ledger, earlier, client, started)
        if cache and key:
            # The cache has the reviews themselves.
            cache.put({key: memory_of(report).model_copy(update={"reviews": {}})})
        if afterwards and client and not client.stopped and ledger.stopped is None:
            later = await unless_interrupted(partial(afterwards, report, client), interrupt)
            report = later or report.with_failed_stage("proof", INTERRUPTED)
    scan = report.scan.model_copy(update={"seconds": round(time.monotonic() - clock, 2)})
    usage = usage_of(client, ledger.cached_reviews)
    notes = (*report.notes, *(_gaps_in(trace, usage) if trace else ()))
    return report.model_copy(update={"scan": scan, "usage": usage, "notes": notes})


def _open_trace(job: Job) -> Trace | None:
    if job.target.trace is None:
        return None
    folder = job.target.folder.resolve() / job.target.trace
    check_writable(folder / ".trace", job.change.listing.head.git.root.resolve())
    return Trace(folder, job.env, Masker(job.env).mask_text)


def _gaps_in(trace: Trace, usage: Usage) -> Iterator[str]:
    if trace.problem:
        yield f"Some of the trace could not be written: {trace.problem}."
    if usage.cached_answers:
        cached = count(usage.cached_answers, "answer")
        yield f"The trace lacks {cached} from the cache. To ask again, add --no-cache."
    elif not usage.requests:
        yield "The trace is empty, as nothing was sent to a model."


def _memory_key(job: Job) -> str | None:
    """Each reviewer has its own memory, so that two can be compared."""
    reviewer = [job.provider_name, job.provider and job.provider.model, job.settings.canaries == 0]
    return cache_key(job.change.listing, job.branch, reviewer, job.vector_names, job.scope)


def _notes_on(cache: AnswerCache | None, client: Client | None) -> Iterator[str]:
    if cache and cache.problem:
        yield f"The scan went on without its cache: {cache.problem}."
    is_billed = client and client.spend.requests > 0 and client.provider.metered
    if client and is_billed and not can_keep_a_cap(client.provider):
        yield "The model has no list price, so no cost cap applied. Set BRUNT_PRICE."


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


def usage_of(client: Client | None, cached: int = 0) -> Usage:
    if client is None:
        return Usage(cost_usd=0.0)
    spend = client.spend
    return Usage(
        requests=spend.requests,
        retries=spend.retries,
        cached_answers=cached,
        input_tokens=spend.tokens.input,
        output_tokens=spend.tokens.output,
        cache_read_tokens=spend.tokens.cache_read,
        cost_usd=None if spend.cost_usd is None else round(spend.cost_usd, 6),
        unbilled_usd=round(spend.unbilled_usd, 6),
        cap_reached=spend.cap_reached,
        models=spend.models,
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


def _report(
    job: Job, ledger: Ledger, earlier: EarlierFindings, client: Client | None, started: datetime
) -> Report:
    if "security" in job.vector_names:
        ledger.candidates += builtin_findings(job.change)
    _close_canary_stage(job, ledger)
    files = ledger.entries()
    candidates = carry_over(
        ledger.candidates, earlier.candidates, job.settings, ledger.rules_rechecked
    )
    found = sort_out(candidates, job.policy, job.change)
    reviewed = any(file.state == "reviewed" for file in files)
    status: Status = "complete"
    if ledger.canaries.verdict == "untrusted":
        status = "untrusted"
    elif "failed" in [file.state for file in files] + [s.state for s in ledger.stages.values()]:
        status = "incomplete"
    report = Report(
        status=status,
        could_not_start=bool(client and client.fatal and not reviewed),
        summary=ledger.summary if status != "untrusted" else "",
        scan=_scan_info(job, started),
        files=files,
        files_read=tuple(sorted(ledger.read - {f.path for f in files if f.state == "reviewed"})),
        guidelines=ledger.guidelines,
        stages=tuple(sorted(ledger.stages.values(), key=lambda stage: stage.name)),
        findings=tuple(found.findings),
        dismissed=tuple(found.dismissed),
        suppressed=tuple(found.suppressed),
        canaries=ledger.canaries,
        usage=usage_of(client),
        notes=tuple(dict.fromkeys([*job.notes, *ledger.notes, *found.notes])),
    )
    if job.memory:
        report = with_history(report, job.memory, earlier)
    return with_dismissals(with_memory(report, ledger.reviews, earlier.outside), job.dismissals)


def _close_canary_stage(job: Job, ledger: Ledger) -> None:
    verdict = ledger.canaries.verdict
    if verdict == "trusted":
        ledger.finish_stage("canaries")
    elif verdict == "untrusted":
        ledger.fail_stage("canaries", "the reviewer failed them, so its silence means nothing")
    elif verdict == "undecided":
        ledger.fail_stage("canaries", ledger.stopped or "they got no answer")
    else:
        why = TURNED_OFF if job.settings.canaries == 0 else "no review to test"
        ledger.skip_stage("canaries", why)


def _scan_info(job: Job, started: datetime) -> ScanInfo:
    listing, settings = job.change.listing, job.settings
    return ScanInfo(
        brunt_version=__version__,
        input=listing.kind,
        label=listing.label,
        base_commit=listing.base.commit,
        head_commit=listing.head_commit,
        branch=job.branch,
        uncommitted=any(path not in job.change.unread for path in listing.uncommitted),
        scope=job.scope,
        provider=job.provider_name,
        model=job.provider.model if job.provider else None,
        vectors=job.vector_names,
        runs=settings.runs,
        lookups=settings.lookups if job.provider else 0,
        seed=job.seed,
        min_votes=settings.votes_needed,
        fail_on=settings.fail_on,
        started_at=started.isoformat(timespec="seconds"),
        seconds=0,
    )
