"""A review by a model. The stages return values, and this file writes them to the ledger."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import anyio

from brunt.canary.planted import CaughtBug
from brunt.concurrency import compute
from brunt.memory.carry import carry_over, split_for_second_look
from brunt.pipeline.by_rules import apply_rules
from brunt.pipeline.fan_out import review_packs
from brunt.pipeline.job import Job
from brunt.pipeline.ledger import Ledger
from brunt.pipeline.plan import ScanPlan, make_plan
from brunt.pipeline.review_cache import ReviewCache
from brunt.pipeline.reviewer import Reviewer
from brunt.pipeline.summary_pass import SummaryPass
from brunt.pipeline.task import PackReview
from brunt.providers.client import Client
from brunt.report.model import CROSS_FILE, Canaries
from brunt.review.candidates import Candidate
from brunt.review.merge import merge_by_file
from brunt.text import count, visible


async def review_by_model(
    job: Job, client: Client, cache: ReviewCache, ledger: Ledger, earlier: Sequence[Candidate]
) -> None:
    """`earlier` are the findings of earlier scans whose code is still there."""
    leads = await _apply_rules(job, ledger)
    plan = await _plan(job, leads, ledger)
    summary_pass = SummaryPass(job, plan, client, cache)
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(_describe, summary_pass, ledger)
        reviews = await _review(Reviewer(job, plan, client, cache), ledger)
        if ledger.canaries.verdict == "untrusted":
            return ledger.skip_stage(CROSS_FILE, "the reviewer failed its canaries")
        caught = next((review.caught for review in reviews if review.caught), None)
        new_are_judged = await _judge_new(summary_pass, caught, ledger)
        earlier_are_judged = await _judge_earlier(job, earlier, summary_pass, caught, ledger)
    if new_are_judged and earlier_are_judged and ledger.canaries.verdict in ("trusted", "off"):
        ledger.reviews = cache.for_memory(reviews)
    return ledger.finish_stage(CROSS_FILE)


async def _apply_rules(job: Job, ledger: Ledger) -> list[Candidate]:
    """Sure hits are findings of their own. All hits are returned, as leads for the model."""
    results = await apply_rules(job)
    ledger.candidates += [hit for each in results.values() for hit in each.candidates]
    if failed := [(file.path, each.failed) for file, each in results.items() if each.failed]:
        path, reason = failed[0]
        ledger.notes.append(
            f"Only the model reviewed {count(len(failed), 'file')}, as the rules could not. "
            f"{visible(path)}: {reason}."
        )
    return [hit for each in results.values() for hit in (*each.candidates, *each.leads)]


async def _plan(job: Job, leads: Sequence[Candidate], ledger: Ledger) -> ScanPlan:
    plan = await compute(partial(make_plan, job, leads))
    for path, reason in plan.skipped.items():
        ledger.skip(path, reason)
    ledger.guidelines = plan.guidelines
    ledger.notes += plan.notes
    return plan


async def _describe(summary_pass: SummaryPass, ledger: Ledger) -> None:
    ledger.summary = await summary_pass.describe()


async def _review(reviewer: Reviewer, ledger: Ledger) -> list[PackReview]:
    if reviewer.plan.packs and reviewer.job.settings.canaries != 0:
        ledger.canaries = Canaries(verdict="undecided")  # in case the scan is interrupted
    result = await review_packs(reviewer, partial(_record, ledger))
    ledger.canaries = result.canaries
    for pack, reason in result.failed:
        ledger.fail_pack(pack, reason)
    if result.test_failure:
        ledger.fail_stage("canaries", result.test_failure)
    return result.reviews


def _record(ledger: Ledger, review: PackReview) -> None:
    """Called as each review ends, so that an interrupted scan still reports it."""
    ledger.candidates += review.candidates
    if review.stored is None:
        ledger.fail_pack(review.task.pack, review.failure or "")
    else:
        ledger.read.update(review.stored.read)
        ledger.cached_reviews += review.from_cache
    if review.stored and not review.missed_its_canary:
        for unit in review.task.pack.units:
            ledger.cover(unit.file.path, unit.focus, review.task.sample)
            if review.from_memory:
                ledger.remembered.update((unit.file.path, row) for row in unit.focus)
    ledger.on_progress()


async def _judge_new(summary_pass: SummaryPass, caught: CaughtBug | None, ledger: Ledger) -> bool:
    """Returns False if the summary pass failed."""
    new = [each for each in ledger.candidates if not ledger.is_remembered(each)]
    judged = await summary_pass.judge(merge_by_file(c for c in new if not c.dismissal), caught)
    ledger.candidates = [*(each for each in new if each.dismissal), *judged.candidates]
    ledger.notes += judged.notes
    if judged.failure:
        ledger.skip_stage(CROSS_FILE, judged.failure)
        ledger.notes.append(f"The summary pass failed, so all findings stand: {judged.failure}.")
    return not judged.failure


async def _judge_earlier(
    job: Job,
    earlier: Sequence[Candidate],
    summary_pass: SummaryPass,
    caught: CaughtBug | None,
    ledger: Ledger,
) -> bool:
    """Takes a second look at earlier findings. Returns False if the next scan must repeat it."""
    found = ledger.candidates
    ledger.candidates = carry_over(found, earlier, job.settings, ledger.rules_rechecked)
    if not caught and job.settings.canaries != 0:  # no canary could check the verdicts
        return True
    chosen, rest = split_for_second_look(ledger.candidates, found)
    judged = await summary_pass.judge(chosen, caught)
    is_done = not (judged.failure or judged.notes)
    ledger.candidates = [replace(c, is_settled=is_done) for c in (*rest, *judged.candidates)]
    ledger.notes += judged.notes
    return is_done
