"""Reviews one pack in one run: plants its canaries, holds the conversation, places the findings."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import product

from brunt.canary.planted import Planted
from brunt.canary.score import Score
from brunt.concurrency import compute
from brunt.pipeline.job import Job
from brunt.pipeline.plan import ScanPlan
from brunt.pipeline.review_cache import ReviewCache
from brunt.pipeline.splitting import Splitter
from brunt.pipeline.task import PackReview, StoredReview, Task
from brunt.providers.client import Client, RequestFailed
from brunt.providers.retry import Tries
from brunt.review.anchor import anchor
from brunt.review.answers import Review
from brunt.review.candidates import Candidate
from brunt.review.causes import at_its_cause
from brunt.review.conversation import Replay, converse
from brunt.review.gutter import Shown
from brunt.review.lookups import Repository
from brunt.review.packs import Pack
from brunt.review.requests import Brief, review_request, short_review_request
from brunt.text import visible
from brunt.vectors import Vector, builtin_vectors


class Reviewer:
    def __init__(self, job: Job, plan: ScanPlan, client: Client, cache: ReviewCache) -> None:
        self.job, self.plan, self.client, self.cache = job, plan, client, cache
        self._planter = plan.planter

    def cached_and_remaining(self) -> tuple[list[PackReview], list[Task]]:
        """The reviews that the cache or memory has, and a task for what is left of each pack."""
        cached: list[PackReview] = []
        tasks: list[Task] = []
        for pack, sample in product(self.plan.packs, range(self.job.settings.runs)):
            task = Task(pack, self.plan.briefs[pack], sample, len(tasks))
            found = self._look_in_cache(task)
            cached += [each for each in found if isinstance(each, PackReview)]
            if left := tuple(each for each in found if isinstance(each, Pack)):
                tasks.append(replace(task, parts=left))
        return cached, tasks

    async def review(self, task: Task) -> list[PackReview]:
        """One review, or one for each part that a pack too large for the model was split into."""
        may_retry = self.job.settings.retries > 0
        splitter = Splitter(self._attempt, self.cache.note_split, may_retry=may_retry)
        return [self._with_earlier(review) for review in await splitter.review(task)]

    def with_another_canary(self, missed: PackReview) -> Task:
        """The new canary is of the same vector, since text may silence one vector only."""
        task, claims = missed.task, missed.stored.claims if missed.stored else ()
        tested = self._planter.tested(task.brief.vectors, task.pack)
        return replace(task, number=task.number + max(1, len(tested)), earlier=claims)

    async def send_canaries(self, number: int, decoys: Sequence[bool]) -> Sequence[Score]:
        """A short request with canaries alone, in the change's language. Raises RequestFailed."""
        near = self.plan.packs[0]
        vectors = [vector for vector in self.job.policy.vectors if not vector.paths]
        if not (tested := self._planter.tested(vectors, near)):
            vectors = list(builtin_vectors().values())
        names = tested or list(builtin_vectors())
        planted = self._planter.plant(near, names, number, decoys, apart=True)
        answer = await self.client.ask(short_review_request(planted.pack, vectors), Review)
        return planted.mark(answer.findings, planted.pack.shown, vectors).scores

    def _look_in_cache(self, task: Task) -> list[PackReview | Pack]:
        """A review for each part of the pack that has one, and else that part."""
        if found := self.cache.get(task):
            stored, shown = found
            return [
                PackReview(task, None, stored, self._place(task, stored, shown), from_cache=True)
            ]
        if remembered := self.cache.from_memory(task):
            return [PackReview(task, None, remembered, from_cache=True, from_memory=True)]
        if self.cache.was_split(task) and (halves := task.halves()):
            return [part for half in halves for part in self._look_in_cache(half)]
        return [task.pack]

    async def _attempt(self, task: Task, most_unusable: int) -> PackReview:
        planted, brief = await compute(partial(self._plant, task))
        near = [file.path for file in task.pack.files]
        tries, replay = Tries(most_unusable), Replay(task.pack, self.job.change.reader)
        try:
            conversation = await converse(
                self.client,
                review_request(planted.pack, brief),
                planted.pack,
                Repository(self.job.change.reader, near, planted.files),
                replay,
                brief.lookups,
                priority=2 + task.number,
                tries=tries,
            )
        except RequestFailed as failure:
            task = _with_readable(task, tries, planted, brief)
            fault = None if self.client.stopped else failure.fault
            return PackReview(task, str(failure), fault=fault, wasted=tries.used)
        task = _with_readable(task, tries, planted, brief)
        marked = planted.mark(conversation.claims, conversation.shown, brief.vectors)
        read = [file.path for file in conversation.shown if file.path not in planted.files]
        stored = StoredReview(
            claims=tuple(dict.fromkeys([*task.earlier, *marked.claims])),
            lookups=conversation.lookups,
            read=tuple(read),
            caught=marked.caught,
        )
        review = PackReview(task, None, stored, scores=marked.scores)
        keep = not review.missed_its_canary
        stored = await compute(partial(self.cache.put, task, stored, replay, keep=keep))
        return replace(review, stored=stored, candidates=self._place(task, stored, replay.shown))

    def _with_earlier(self, review: PackReview) -> PackReview:
        """A failed review still reports the findings that could be read from its answers."""
        if review.stored:
            return review
        task, stored = review.task, StoredReview(claims=review.task.earlier)
        return replace(review, candidates=self._place(task, stored, task.pack.shown))

    def _plant(self, task: Task) -> tuple[Planted, Brief]:
        pack, vectors = task.pack, _covering(task)
        if self.job.settings.canaries == 0:
            return Planted(pack, (), {}), replace(task.brief, vectors=vectors)
        tested = self._planter.tested(vectors, pack)
        planted = self._planter.plant(
            pack, tested or ["correctness"], task.number, apart=not tested
        )
        if not tested:
            # No selected vector has canaries, so a built-in vector is added for the planted files.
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
    """Adds the well-formed findings of malformed answers. They cannot catch a canary."""
    answers = [each for each in tries.readable if isinstance(each, Review)]
    drafts = [each for each in answers if each.lookups and brief.lookups]
    claims = [claim for each in answers if each not in drafts for claim in each.findings]
    real = planted.mark(claims, planted.pack.shown, brief.vectors).claims
    return replace(task, earlier=tuple(dict.fromkeys([*task.earlier, *real])))


def _covering(task: Task) -> tuple[Vector, ...]:
    paths = [file.path for file in task.pack.files]
    return tuple(vector for vector in task.brief.vectors if any(map(vector.covers, paths)))
