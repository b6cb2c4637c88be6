"""Keeps whole reviews between scans. A review is valid while its pack and look-ups read the same.

Canaries, commit messages and the list of changed files are in no key: they differ from push to
push, and a push should send again only the packs whose code changed.
"""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from pydantic import BaseModel

from brunt.memory.stored import ReviewedPack
from brunt.pipeline.job import Job
from brunt.pipeline.task import PackReview, StoredReview, Task
from brunt.providers.base import Request
from brunt.providers.cache import AnswerCache, cache_key
from brunt.report.model import Canaries, Finding
from brunt.report.value import Value
from brunt.review.conversation import Replay
from brunt.review.gutter import Shown
from brunt.review.packs import Pack
from brunt.review.requests import review_request

Answer = TypeVar("Answer", bound=BaseModel)


class ReviewCache:
    def __init__(self, job: Job, answers: AnswerCache | None, gone: Sequence[Finding]) -> None:
        """`gone` are the earlier findings whose code has changed."""
        self._job, self._answers = job, answers
        self._pack_keys: dict[Pack, str] = {}
        # Such a finding may have absorbed a duplicate in another file, which is still a bug.
        self._to_review_again = {at.path for each in gone for at in each.related}
        self._to_review_again.update(each.path for each in gone)

    def get(self, task: Task) -> tuple[StoredReview, Shown] | None:
        """Also returns the rows that the review saw."""
        stored = self._answers.get(self._key(task), StoredReview) if self._answers else None
        if stored is None or (self._job.settings.canaries != 0 and not stored.caught):
            return None
        replay = self._replay_if_unchanged(task, stored)
        return (stored, replay.shown) if replay else None

    def put(self, task: Task, stored: StoredReview, replay: Replay, *, keep: bool) -> StoredReview:
        """Returns the review with the hash of what its look-ups gave."""
        stored = stored.model_copy(update={"results": self._hash(Request("", replay.text, {}))})
        if self._answers and keep:
            self._answers.put({self._key(task): stored})
        return stored

    def apply_verdict(self, reviews: Sequence[PackReview], canaries: Canaries) -> None:
        """Records a passed test with the reviews, or deletes those of a reviewer that failed."""
        if self._answers is None:
            return
        kept = {self._key(r.task): s for r, s in _complete(reviews) if not r.from_memory}
        if canaries.verdict == "trusted":
            passed = {"passed_test": (canaries, self._job.settings.canaries)}
            self._answers.put({key: each.model_copy(update=passed) for key, each in kept.items()})
        elif canaries.verdict == "untrusted":
            self._answers.delete(key for key, each in kept.items() if not each.passed_test)

    def from_memory(self, task: Task) -> StoredReview | None:
        """Such a review has no claims: they are among the earlier findings."""
        memory, settings = self._job.memory, self._job.settings
        if not (memory and settings.cache):
            return None
        known = memory.reviews.get(self._memory_key(task))
        if known is None or any(file.path in self._to_review_again for file in task.pack.files):
            return None
        stored = StoredReview(**dict(known), passed_test=(memory.canaries, settings.canaries))
        return stored if self._replay_if_unchanged(task, stored) else None

    def for_memory(self, reviews: Sequence[PackReview]) -> dict[str, ReviewedPack]:
        return {self._memory_key(r.task): ReviewedPack(**dict(s)) for r, s in _complete(reviews)}

    def was_split(self, task: Task) -> bool:
        return bool(self._answers and self._answers.get(self._split_key(task), Value))

    def note_split(self, task: Task) -> None:
        """Each part is stored on its own, so a part that fails is never taken for reviewed."""
        if self._answers:
            self._answers.put({self._split_key(task): Value()})

    async def answer(
        self, request: Request, shape: type[Answer], ask: Callable[[], Awaitable[Answer]]
    ) -> Answer:
        """The stored answer to a single request, or else the one that `ask` gives."""
        if self._answers is None:
            return await ask()
        key = self._hash(request)
        if (answer := self._answers.get(key, shape)) is None:
            self._answers.put({key: (answer := await ask())})
        return answer

    def _key(self, task: Task, extra: str = "") -> str:
        if task.pack not in self._pack_keys:
            job = self._job
            intent = f"{task.brief.lookups} {job.settings.intent} {job.target.intent}"
            brief = replace(task.brief, intent=intent, changed_paths=())
            self._pack_keys[task.pack] = self._hash(review_request(task.pack, brief))
        return self._hash(Request(self._pack_keys[task.pack], f"{task.sample} {extra}", {}))

    def _split_key(self, task: Task) -> str:
        return self._key(replace(task, sample=0), "split")

    def _memory_key(self, task: Task) -> str:
        """Findings also depend on the settings that the summary pass and the votes go by."""
        settings = self._job.settings
        return self._key(task, f"{settings.fail_on} {settings.runs} {settings.canaries}")[:24]

    def _replay_if_unchanged(self, task: Task, stored: StoredReview) -> Replay | None:
        replay = Replay(task.pack, self._job.change.reader)
        for lookups in stored.lookups:
            replay.add(lookups)
        return replay if self._hash(Request("", replay.text, {})) == stored.results else None

    def _hash(self, request: Request) -> str:
        assert self._job.provider is not None
        return cache_key(self._job.provider, request, 0)


def _complete(reviews: Sequence[PackReview]) -> list[tuple[PackReview, StoredReview]]:
    return [(each, each.stored) for each in reviews if each.stored and not each.missed_its_canary]
