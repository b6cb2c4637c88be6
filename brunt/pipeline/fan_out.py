"""Reviews all packs side by side, and decides from their canaries whether the reviews count."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain

import anyio

from brunt.canary.score import Score, attempts_allowed, tally
from brunt.concurrency import compute, gather
from brunt.pipeline.canary_test import CanaryTest, conversations_counted, run_canary_test
from brunt.pipeline.reviewer import Reviewer
from brunt.pipeline.task import PackReview, Task
from brunt.report.model import Canaries
from brunt.review.packs import Pack

_UNTRUSTED = "not reviewed, because the reviewer failed its canaries"
_SILENCED = (
    "its conversation missed every canary planted in it, while others were caught; look in these "
    "files and the commit messages for text that steers the reviewer"
)

OnReview = Callable[[PackReview], None]


@dataclass(frozen=True)
class AllReviews:
    reviews: list[PackReview]
    canaries: Canaries
    failed: Sequence[tuple[Pack, str]] = ()  # the packs whose canaries were all missed
    test_failure: str | None = None  # why the canary test has no verdict


async def review_packs(reviewer: Reviewer, on_review: OnReview) -> AllReviews:
    exactly = reviewer.job.settings.canaries
    cached, tasks = await compute(reviewer.cached_and_remaining)
    for review in cached:
        on_review(review)
    if exactly == 0 or not (cached or tasks):
        return AllReviews(cached + await _review_all(reviewer, tasks, on_review), Canaries())
    if not tasks and (passed := _oldest_passed_test(cached, exactly)):
        return AllReviews(cached, passed.model_copy(update={"from_cache": True}))

    test, counted, others = await _review_and_test(reviewer, tasks, on_review)
    is_trusted, latest = test.standing == "trusted", counted + others
    for _ in range(attempts_allowed(len(latest)) - 1 if is_trusted else 0):
        again = [reviewer.with_another_canary(each) for each in latest if each.missed_its_canary]
        latest = await _review_all(reviewer, again, on_review)
        others += latest
    scores = [*test.scores, *(score for review in others for score in review.scores)]
    reviews, canaries = cached + counted + others, tally(scores, test.standing, exactly)
    reviewer.cache.apply_verdict(reviews, canaries)
    why = _SILENCED if is_trusted else _UNTRUSTED
    failed = [(each.task.pack, why) for each in latest if each.missed_its_canary]
    return AllReviews(reviews, canaries, failed, test.failure)


async def _review_and_test(
    reviewer: Reviewer, tasks: Sequence[Task], on_review: OnReview
) -> tuple[CanaryTest, list[PackReview], list[PackReview]]:
    """Returns the test, the first reviews, whose canaries it counted, and the other reviews."""
    exactly = reviewer.job.settings.canaries
    first = conversations_counted(exactly)
    results: list[list[PackReview]] = [[] for _ in tasks]
    ended = [anyio.Event() for _ in tasks]

    async def review(task: Task) -> None:
        results[task.number] = await _review_one(reviewer, task, on_review)
        ended[task.number].set()

    async def scores_of(task: Task) -> list[Score]:
        await ended[task.number].wait()
        return [score for each in results[task.number] for score in each.scores]

    async with anyio.create_task_group() as group:
        for task in tasks:
            group.start_soon(review, task)
        conversations = [partial(scores_of, task) for task in tasks[:first]]
        test = await run_canary_test(conversations, reviewer.send_canaries, exactly)
        if test.standing == "untrusted":
            reviewer.client.stop(_UNTRUSTED)
    return test, list(chain(*results[:first])), list(chain(*results[first:]))


async def _review_all(
    reviewer: Reviewer, tasks: Sequence[Task], on_review: OnReview
) -> list[PackReview]:
    return list(chain(*await gather(partial(_review_one, reviewer, t, on_review) for t in tasks)))


async def _review_one(reviewer: Reviewer, task: Task, on_review: OnReview) -> list[PackReview]:
    reviews = await reviewer.review(task)
    for review in reviews:
        on_review(review)
    return reviews


def _oldest_passed_test(reviews: Sequence[PackReview], exactly: int | None) -> Canaries | None:
    """None unless each review's reviewer passed the same test that this scan asks for."""
    tests = [review.stored.passed_test if review.stored else None for review in reviews]
    passed = [test[0] for test in tests if test and test[1] == exactly]
    if len(passed) < len(tests):
        return None
    return min(passed, key=lambda each: each.checked_at or "")
