"""Reviews one pack in one run: plants its canaries, holds the conversation, places the findings."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from brunt.canary.planted import Planted
from brunt.canary.score import Score
from brunt.concurrency import compute
from brunt.pipeline.job import Job
from brunt.pipeline.plan import Plan
from brunt.pipeline.review_cache import ReviewCache, StoredReview
from brunt.pipeline.splitting import Splitter
from brunt.pipeline.task import PackReview, Task
from brunt.providers.client import Client, RequestFailed
from brunt.providers.retry import Tries
from brunt.review.anchor import anchor
from brunt.review.answers import Review
from brunt.review.candidates import Candidate
from brunt.review.causes import at_its_cause
from brunt.review.conversation import converse
from brunt.review.gutter import Shown
from brunt.review.lookups import Repository
from brunt.review.packs import Pack
from brunt.review.requests import Brief, review_request, short_review_request
from brunt.text import visible
from brunt.vectors import Vector, builtin_vectors


class Reviewer:
    def __init__(
        self,
        job: Job,
        plan: Plan,
        client: Client,
        cache: ReviewCache,
        on_failure: Callable[[], None],
    ) -> None:
        self._on_failure = on_failure
        self._job, self._planter, self._client, self._cache = job, plan.planter, client, cache

    def recall(self, task: Task) -> list[PackReview | Task]:
        """What the cache has of it, and one task for the rest, which shares one limit on waste."""
        found = self._recall(task)
        reviews = [each for each in found if isinstance(each, PackReview)]
        left = tuple(each.pack for each in found if isinstance(each, Task))
        return [*reviews, replace(task, parts=left)] if left else found

    def _recall(self, task: Task) -> list[PackReview | Task]:
        if found := self._cache.get(task.pack, task.brief, task.sample):
            key, stored, shown = found
            candidates = self._place(task, stored, shown)
            return [PackReview(task, None, stored, candidates, key=key, from_cache=True)]
        if stored_before := self._cache.from_memory(task.pack, task.brief, task.sample):
            return [PackReview(task, None, stored_before, from_cache=True, from_memory=True)]
        if self._cache.was_split(task.pack, task.brief) and (halves := task.halves()):
            return [part for half in halves for part in self._recall(half)]
        return [task]

    async def review(self, task: Task) -> list[PackReview]:
        """One review, or one for each part that a pack too large for the model was split into."""
        splitter = Splitter(
            self._attempt,
            lambda part: self._cache.note_split(part.pack, part.brief),
            may_retry=self._job.settings.retries > 0,
        )
        return [self._with_earlier(review) for review in await splitter.review(task)]

    def with_another_canary(self, missed: PackReview) -> Task:
        """Of the same vector, so that text which silences only that one cannot slip through."""
        task, claims = missed.task, missed.stored.claims if missed.stored else ()
        tested = self._planter.tested(task.brief.vectors, task.pack)
        return replace(task, turn=task.turn + max(1, len(tested)), earlier=claims)

    async def test(self, near: Pack, turn: int, decoys: Sequence[bool]) -> Sequence[Score]:
        """A short request with canaries alone, in the language of `near`. Raises RequestFailed."""
        vectors = [vector for vector in self._job.policy.vectors if not vector.paths]
        if not (tested := self._planter.tested(vectors, near)):
            vectors = list(builtin_vectors().values())
        names = tested or list(builtin_vectors())
        planted = self._planter.plant(near, names, turn, decoys, apart=True)
        answer = await self._client.ask(short_review_request(planted.pack, vectors), Review)
        return planted.mark(answer.findings, planted.pack.shown, vectors).scores

    async def _attempt(self, task: Task, most_unusable: int) -> PackReview:
        planted, brief = await compute(partial(self._plant, task))
        near = [file.path for file in task.pack.files]
        tries = Tries(most_unusable)
        try:
            talk = await converse(
                self._client,
                review_request(planted.pack, brief),
                planted.pack,
                Repository(self._job.change.reader, near, planted.files),
                brief.lookups,
                priority=2 + task.turn,
                tries=tries,
            )
        except RequestFailed as failure:
            self._on_failure()
            task = _with_readable(task, tries, planted, brief)
            fault = None if self._client.stopped else failure.fault
            return PackReview(task, str(failure), fault=fault, wasted=tries.used)
        task = _with_readable(task, tries, planted, brief)
        marked = planted.mark(talk.claims, talk.shown, brief.vectors)
        read = [file.path for file in talk.shown if file.path not in planted.files]
        stored = StoredReview(
            claims=tuple(dict.fromkeys([*task.earlier, *marked.claims])),
            lookups=talk.lookups,
            read=tuple(read),
            caught=marked.caught,
        )
        review = PackReview(task, None, stored, scores=marked.scores)
        keep = not review.missed_its_canary
        stored, key, shown = await compute(
            partial(self._cache.put, task.pack, task.brief, task.sample, stored, keep)
        )
        return replace(review, stored=stored, key=key, candidates=self._place(task, stored, shown))

    def _with_earlier(self, review: PackReview) -> PackReview:
        """A failure loses no finding that could be read."""
        if review.stored:
            return review
        task, stored = review.task, StoredReview(claims=review.task.earlier)
        return replace(review, candidates=self._place(task, stored, task.pack.shown))

    def _plant(self, task: Task) -> tuple[Planted, Brief]:
        pack, vectors = task.pack, _covering(task)
        if self._job.settings.canaries == 0:
            return Planted(pack, (), {}), replace(task.brief, vectors=vectors)
        tested = self._planter.tested(vectors, pack)
        planted = self._planter.plant(pack, tested or ["correctness"], task.turn, apart=not tested)
        if not tested:
            # No selected vector has canaries, so a built-in one is asked for, in new files only.
            extra = replace(builtin_vectors()["correctness"], paths=tuple(planted.files))
            planted, vectors = replace(planted, real=pack), (*vectors, extra)
        return planted, replace(task.brief, vectors=vectors)

    def _place(self, task: Task, stored: StoredReview, shown: Shown) -> tuple[Candidate, ...]:
        vectors = {vector.name: vector for vector in _covering(task)}
        seen = {file.path for file in shown}
        others = set(task.brief.changed_paths) - seen
        candidates = []
        for claim in stored.claims:
            found = anchor(claim, shown, list(vectors.values()), task.sample)
            found = at_its_cause(found, task.pack)
            if found.approximate and claim.path in others:
                why = f"it names {visible(claim.path)}, which that request did not show"
                found = replace(found, dismissal=why)
            elif not vectors[found.vector].covers(found.file.path):
                found = replace(found, dismissal=f"it is outside the `paths` of {found.vector}")
            candidates.append(found)
        return tuple(candidates)


def _with_readable(task: Task, tries: Tries, planted: Planted, brief: Brief) -> Task:
    """With the well-formed findings of answers that were refused. They score no canary."""
    answers = [each for each in tries.readable if isinstance(each, Review)]
    drafts = [each for each in answers if each.lookups and brief.lookups]
    claims = [claim for each in answers if each not in drafts for claim in each.findings]
    real = planted.mark(claims, planted.pack.shown, brief.vectors).claims
    return replace(task, earlier=tuple(dict.fromkeys([*task.earlier, *real])))


def _covering(task: Task) -> tuple[Vector, ...]:
    paths = [file.path for file in task.pack.files]
    return tuple(vector for vector in task.brief.vectors if any(map(vector.covers, paths)))
