"""A review by a model, from plan to verdicts. Its stages return values; only this writes them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

import anyio

from brunt.canary.planted import CaughtBug
from brunt.canary.score import Score, attempts_allowed, tally
from brunt.concurrency import compute, gather
from brunt.memory.carry import carry_over, split_for_second_look
from brunt.memory.stored import ReviewedPack
from brunt.pipeline.by_rules import apply_rules
from brunt.pipeline.job import Job
from brunt.pipeline.ledger import Ledger
from brunt.pipeline.plan import Plan, make_plan
from brunt.pipeline.review_cache import ReviewCache
from brunt.pipeline.reviewer import Reviewer
from brunt.pipeline.summarise import Summariser
from brunt.pipeline.task import PackReview, Task
from brunt.pipeline.trial import TrialResult, conversations_counted, run_trial
from brunt.providers.client import Client
from brunt.report.model import CROSS_FILE, Canaries
from brunt.review.candidates import Candidate
from brunt.review.merge import merge_by_file
from brunt.text import count, visible

_UNTRUSTED = "not reviewed, because the reviewer failed its canaries"
_SILENCED = (
    "its conversation missed every canary planted in it, while others were caught; look in these "
    "files and the commit messages for text that steers the reviewer"
)


class ModelReview:
    def __init__(
        self,
        job: Job,
        client: Client,
        cache: ReviewCache,
        ledger: Ledger,
        earlier: Sequence[Candidate],
        on_step: Callable[[], None],
    ) -> None:
        self._job, self._client, self._cache = job, client, cache
        self._ledger, self._earlier, self._on_step = ledger, earlier, on_step

    async def run(self) -> None:
        job, ledger = self._job, self._ledger
        leads = await self._apply_rules()
        plan = await compute(partial(make_plan, job, leads))
        for path, reason in plan.skipped.items():
            ledger.skip(path, reason)
        ledger.guidelines = plan.guidelines
        ledger.notes += plan.notes
        reviewer = Reviewer(job, plan, self._client, self._cache, self._on_step)
        summariser = Summariser(job, plan, self._client, self._cache)

        async def describe() -> None:
            ledger.summary = await summariser.describe()

        async with anyio.create_task_group() as tasks:
            tasks.start_soon(describe)
            reviews = await self._review_packs(plan, reviewer)
            if ledger.canaries.verdict == "untrusted":
                return ledger.skip_stage(CROSS_FILE, "the reviewer failed its canaries")
            caught = next((review.caught for review in reviews if review.caught), None)
            unjudged = [each for each in ledger.candidates if not ledger.is_remembered(each)]
            standing = merge_by_file(each for each in unjudged if not each.dismissal)
            judged = await summariser.judge(standing, caught)
            ledger.candidates = [*(each for each in unjudged if each.dismissal), *judged.candidates]
            ledger.notes += judged.notes
            is_settled = await self._take_second_look(summariser, caught) and not judged.failure
        if ledger.canaries.verdict in ("trusted", "off") and is_settled:
            ledger.reviews = dict(self._worth_remembering(reviews))
        if judged.failure:
            ledger.skip_stage(CROSS_FILE, judged.failure)
            ledger.notes.append(
                f"The summary pass failed, so all findings stand: {judged.failure}."
            )
        return ledger.finish_stage(CROSS_FILE)

    async def _take_second_look(self, summariser: Summariser, caught: CaughtBug | None) -> bool:
        """False if it failed, and is owed to the next scan."""
        ledger, settings = self._ledger, self._job.settings
        found = ledger.candidates
        ledger.candidates = carry_over(found, self._earlier, settings, ledger.rules_rechecked)
        if not caught and settings.canaries != 0:  # its verdicts could not be trusted
            return True
        chosen, rest = split_for_second_look(ledger.candidates, found)
        judged = await summariser.judge(chosen, caught)
        is_done = not (judged.failure or judged.notes)
        ledger.candidates = [replace(c, is_settled=is_done) for c in (*rest, *judged.candidates)]
        ledger.notes += judged.notes
        return is_done

    def _worth_remembering(
        self, reviews: Sequence[PackReview]
    ) -> Iterator[tuple[str, ReviewedPack]]:
        for each in reviews:
            if each.stored and not each.missed_its_canary:
                key = self._cache.memory_key(each.task.pack, each.task.brief, each.task.sample)
                yield key, ReviewedPack(**dict(each.stored))

    async def _apply_rules(self) -> list[Candidate]:
        """Sure hits are findings of their own. All hits are leads for the model."""
        results = await apply_rules(self._job)
        self._ledger.candidates += [hit for each in results.values() for hit in each.candidates]
        if failed := [(file.path, each.failed) for file, each in results.items() if each.failed]:
            path, reason = failed[0]
            self._ledger.notes.append(
                f"Only the model reviewed {count(len(failed), 'file')}, as the rules could not. "
                f"{visible(path)}: {reason}."
            )
        return [hit for each in results.values() for hit in (*each.candidates, *each.leads)]

    async def _review_packs(self, plan: Plan, reviewer: Reviewer) -> list[PackReview]:
        settings, ledger = self._job.settings, self._ledger
        tasks = [Task(p, plan.briefs[p], run) for p in plan.packs for run in range(settings.runs)]
        parts = await compute(lambda: [part for task in tasks for part in reviewer.recall(task)])
        cached = self._record([part for part in parts if isinstance(part, PackReview)])
        unasked = (part for part in parts if isinstance(part, Task))
        fresh = [replace(task, turn=turn) for turn, task in enumerate(unasked)]
        if settings.canaries == 0 or not parts:
            return cached + await self._review(reviewer, fresh)
        if not fresh and (proof := _oldest_proof(cached, settings.canaries)):
            ledger.canaries = proof.model_copy(update={"from_cache": True})
            return cached

        ledger.canaries = Canaries(verdict="undecided")  # should the scan be interrupted
        trial, counted, others = await self._review_on_trial(plan, reviewer, fresh)
        latest = counted + others
        for _ in range(attempts_allowed(len(latest)) - 1 if trial.standing == "trusted" else 0):
            again = [reviewer.with_another_canary(r) for r in latest if r.missed_its_canary]
            latest = await self._review(reviewer, again)
            others += latest
        for review in (each for each in latest if each.missed_its_canary):
            ledger.fail_all(
                review.task.pack, _SILENCED if trial.standing == "trusted" else _UNTRUSTED
            )
        scores = [*trial.scores, *(score for review in others for score in review.scores)]
        ledger.canaries = tally(scores, trial.standing, settings.canaries)
        if trial.failure:
            ledger.fail_stage("canaries", trial.failure)
        reviews = cached + counted + others
        stored = {each.key: each.stored for each in reviews if each.key and each.stored}
        self._cache.settle(stored, ledger.canaries)
        return reviews

    async def _review_on_trial(
        self, plan: Plan, reviewer: Reviewer, tasks: Sequence[Task]
    ) -> tuple[TrialResult, list[PackReview], list[PackReview]]:
        """The verdict, the reviews that it counted, and the others, which do not wait for it."""
        exactly = self._job.settings.canaries
        first = conversations_counted(exactly)
        results: list[list[PackReview]] = [[] for _ in tasks]
        ended = [anyio.Event() for _ in tasks]

        async def review(task: Task) -> None:
            results[task.turn] = self._record(await reviewer.review(task))
            ended[task.turn].set()

        async def scores_of(task: Task) -> list[Score]:
            await ended[task.turn].wait()
            return [score for each in results[task.turn] for score in each.scores]

        async with anyio.create_task_group() as group:
            for task in tasks:
                group.start_soon(review, task)
            conversations = [partial(scores_of, task) for task in tasks[:first]]
            trial = await run_trial(conversations, partial(reviewer.test, plan.packs[0]), exactly)
            if trial.standing == "untrusted":
                self._client.stop(_UNTRUSTED)
        return trial, list(chain(*results[:first])), list(chain(*results[first:]))

    async def _review(self, reviewer: Reviewer, tasks: Sequence[Task]) -> list[PackReview]:
        async def review(task: Task) -> list[PackReview]:
            return self._record(await reviewer.review(task))

        results = await gather(partial(review, task) for task in tasks)
        return list(chain(*results))

    def _record(self, reviews: list[PackReview]) -> list[PackReview]:
        """As each ends, so that an interrupted scan has it. A missed canary covers no row."""
        ledger = self._ledger
        for review in reviews:
            ledger.candidates += review.candidates
            if review.stored is None:
                ledger.fail_all(review.task.pack, review.failure or "")
                continue
            ledger.read.update(review.stored.read)
            ledger.cached_reviews += review.from_cache
            for unit in () if review.missed_its_canary else review.task.pack.units:
                ledger.cover(unit.file.path, unit.focus, review.task.sample)
                if review.from_memory:
                    ledger.remembered.update((unit.file.path, row) for row in unit.focus)
        self._on_step()
        return reviews


def _oldest_proof(reviews: Sequence[PackReview], exactly: int | None) -> Canaries | None:
    """None unless the reviewer of each passed the test that this scan asks for."""
    proofs = [review.stored.proof if review.stored else None for review in reviews]
    passed = [proof[0] for proof in proofs if proof and proof[1] == exactly]
    return (
        min(passed, key=lambda each: each.checked_at or "") if len(passed) == len(proofs) else None
    )
