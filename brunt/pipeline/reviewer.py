"""Reviews one pack in one run: plants its canaries, holds the conversation, places the findings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from brunt.canary.planted import CaughtBug, Planted
from brunt.canary.score import Score
from brunt.concurrency import compute, gather
from brunt.pipeline.job import Job
from brunt.pipeline.plan import Plan
from brunt.pipeline.review_cache import ReviewCache, StoredReview
from brunt.providers.base import Fault
from brunt.providers.client import Client, RequestFailed
from brunt.review.anchor import anchor
from brunt.review.answers import Claim, Review
from brunt.review.candidates import Candidate
from brunt.review.causes import at_its_cause
from brunt.review.conversation import converse
from brunt.review.gutter import Shown
from brunt.review.lookups import Repository
from brunt.review.packs import Pack
from brunt.review.requests import Brief, review_request, short_review_request
from brunt.text import visible
from brunt.vectors import Vector, builtin_vectors


@dataclass(frozen=True)
class Task:
    pack: Pack
    brief: Brief
    sample: int  # which of `--runs`
    turn: int = 0  # chooses its canaries, and its place in the queue
    earlier: tuple[Claim, ...] = ()  # of attempts that missed their canary; they still count


@dataclass(frozen=True)
class PackReview:
    task: Task
    failure: str | None = None
    stored: StoredReview | None = None  # unless it failed
    candidates: tuple[Candidate, ...] = ()
    scores: tuple[Score, ...] = ()
    key: str | None = None  # where the cache has it
    from_cache: bool = False
    from_memory: bool = False  # so it has no candidates of its own

    @property
    def missed_its_canary(self) -> bool:
        return any(not (score.is_decoy or score.flagged) for score in self.scores)

    @property
    def caught(self) -> CaughtBug | None:
        return self.stored.caught if self.stored else None


class Reviewer:
    def __init__(self, job: Job, plan: Plan, client: Client, cache: ReviewCache) -> None:
        self._job, self._planter, self._client, self._cache = job, plan.planter, client, cache

    def recall(self, task: Task) -> list[PackReview | Task]:
        """Its review from the cache, or the task itself; for a pack that was split, its parts'."""
        if found := self._cache.get(task.pack, task.brief, task.sample):
            key, stored, shown = found
            candidates = self._place(task, stored, shown)
            return [PackReview(task, None, stored, candidates, key=key, from_cache=True)]
        if stored_before := self._cache.from_memory(task.pack, task.brief, task.sample):
            return [PackReview(task, None, stored_before, from_cache=True, from_memory=True)]
        if self._cache.was_split(task.pack, task.brief) and (halves := _halves(task)):
            return [part for half in halves for part in self.recall(half)]
        return [task]

    async def review(self, task: Task) -> list[PackReview]:
        """One review, or one for each part that a pack too large for the model was split into."""
        try:
            return [await self._converse(task)]
        except RequestFailed as failure:
            # A refusal is split only to find the file that draws it.
            too_much = failure.fault in (Fault.CUT_OFF, Fault.TOO_LONG)
            isolate = failure.fault is Fault.REFUSED and len(task.pack.units) > 1
            halves = _halves(task) if (too_much or isolate) and not self._client.stopped else []
            if not halves:
                return [PackReview(task, str(failure))]
        self._cache.note_split(task.pack, task.brief)
        parts = await gather(partial(self.review, half) for half in halves)
        return [review for part in parts for review in part]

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

    async def _converse(self, task: Task) -> PackReview:
        planted, brief = await compute(partial(self._plant, task))
        near = [file.path for file in task.pack.files]
        talk = await converse(
            self._client,
            review_request(planted.pack, brief),
            planted.pack,
            Repository(self._job.change.reader, near, planted.files),
            brief.lookups,
            priority=2 + task.turn,
        )
        marked = planted.mark(talk.claims, talk.shown, brief.vectors)
        read = [file.path for file in talk.shown if file.path not in planted.files]
        stored = StoredReview(
            claims=(*task.earlier, *marked.claims),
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


def _covering(task: Task) -> tuple[Vector, ...]:
    paths = [file.path for file in task.pack.files]
    return tuple(vector for vector in task.brief.vectors if any(map(vector.covers, paths)))


def _halves(task: Task) -> list[Task]:
    halves = task.pack.halves()
    second = {file.path for half in halves[1:] for file in half.files}
    return [
        replace(task, pack=half, earlier=tuple(c for c in task.earlier if (c.path in second) == n))
        for n, half in enumerate(halves)
    ]
