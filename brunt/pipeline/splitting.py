"""Splits a pack until the model answers for each part, within a limit on wasted answers."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from brunt.concurrency import gather
from brunt.pipeline.task import PackReview, Task
from brunt.providers.base import Fault
from brunt.providers.retry import UNUSABLE

MOST_WASTED = 8  # answers for one pack that were cut off or malformed, and led to no review
_KEPT_FOR_OTHERS = 2  # of those, for the files that still wait
_AT_ONCE = 4  # parts, while nothing is wasted
_SMALL = 2000  # tokens of code; size is seldom what is wrong with so little


@dataclass(frozen=True, eq=False)
class _FailedAttempt:
    """Its answers count as wasted until every part of its task has been reviewed."""

    task: Task
    wasted: int


@dataclass(frozen=True)
class _Part:
    task: Task
    failures: tuple[_FailedAttempt, ...] = ()
    is_deferred: bool = False  # its file looks to be at fault, so the others go first


class Splitter:
    """Reviews one task. `attempt` takes a part of it, and the most unusable answers to pay for."""

    def __init__(
        self,
        attempt: Callable[[Task, int], Awaitable[PackReview]],
        note_split: Callable[[Task], None],
        *,
        may_retry: bool,
    ) -> None:
        self._attempt, self._note_split, self._may_retry = attempt, note_split, may_retry
        self._waiting: list[_Part] = []
        self._failed: list[_Part] = []
        self._reviews: list[PackReview] = []
        self._has_small_context = False

    async def review(self, task: Task) -> list[PackReview]:
        # Those that were split most often go last: they are the likeliest to fail again.
        packs = sorted(task.parts or [task.pack], key=lambda pack: pack.halvings)
        self._waiting, cause = [_Part(replace(task, pack=pack, parts=())) for pack in packs], ""
        while self._waiting and self._wasted < MOST_WASTED:
            self._waiting.sort(key=lambda part: part.is_deferred)
            parts = self._waiting[: 1 if self._wasted else _AT_ONCE]
            calls = [partial(self._attempt, part.task, self._tries(part)) for part in parts]
            del self._waiting[: len(parts)]
            for part, review in zip(parts, await gather(calls), strict=True):
                self._take(part, review)
                if review.failure and review.wasted:
                    cause = review.failure
        why = f"given up after {MOST_WASTED} unusable answers for its group of files: {cause}"
        for part in self._waiting:
            self._fail(part, PackReview(part.task, why))
        return self._reviews

    @property
    def _wasted(self) -> int:
        failures = {each for part in (*self._waiting, *self._failed) for each in part.failures}
        return sum(each.wasted for each in failures)

    def _tries(self, part: _Part) -> int:
        if len(part.task.pack.files) > 1:
            return 1 if self._wasted else MOST_WASTED // _AT_ONCE
        return max(1, (MOST_WASTED - self._wasted) // len(self._waiting))

    def _take(self, part: _Part, review: PackReview) -> None:
        if review.failure is None:
            return self._reviews.append(review)
        task, fault = review.task, review.fault
        pieces = self._pieces(part, review)
        failure = _FailedAttempt(task, review.wasted)
        part = replace(part, task=task, failures=(*part.failures, failure))
        if not pieces:
            return self._fail(part, review)
        self._has_small_context |= fault is Fault.TOO_LONG
        self._waiting[:0] = [replace(part, task=piece) for piece in pieces]
        if fault in UNUSABLE and len(task.pack.files) == 1 and self._should_defer(part, fault):
            self._waiting = [
                replace(each, is_deferred=True) if each.task.pack.files == task.pack.files else each
                for each in self._waiting
            ]
        return None

    def _pieces(self, part: _Part, review: PackReview) -> Sequence[Task]:
        """What to send in place of a part that failed."""
        task, fault = review.task, review.fault
        if fault in UNUSABLE and len(task.pack.files) > 1:
            # Halves keep related files together. If they fail too, one file is likely at fault.
            is_second_time = any(each.wasted for each in part.failures)
            return self._by_file(task) if is_second_time else self._halves(task)
        if fault is Fault.MALFORMED:
            had_to_share = bool(self._waiting) and not part.is_deferred
            return [task] if self._may_retry and had_to_share else []
        # A refusal is split only to find the file that draws it.
        isolate = fault is Fault.REFUSED and len(task.pack.units) > 1
        return self._halves(task) if isolate or fault in (Fault.CUT_OFF, Fault.TOO_LONG) else []

    def _halves(self, task: Task) -> list[Task]:
        if halves := task.halves():
            self._note_split(task)
        return halves

    def _by_file(self, task: Task) -> list[Task]:
        if len(task.pack.files) == 1:
            return [task]
        return [piece for half in self._halves(task) for piece in self._by_file(half)]

    def _should_defer(self, part: _Part, fault: Fault | None) -> bool:
        """False if the file is probably just too long, so that its smaller parts will succeed."""
        whole = next(each.task.pack for each in part.failures if len(each.task.pack.files) == 1)
        is_large = sum(unit.tokens for unit in whole.units) > _SMALL
        is_too_long = fault is Fault.CUT_OFF and (is_large or self._has_small_context)
        return not is_too_long or self._wasted >= MOST_WASTED - _KEPT_FOR_OTHERS

    def _fail(self, part: _Part, review: PackReview) -> None:
        self._failed.append(part)
        self._reviews.append(review)
