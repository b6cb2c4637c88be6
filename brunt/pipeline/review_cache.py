"""Keeps whole reviews between scans, under their real code and the code that they looked up.

Canaries, commit messages and the list of changed files are in no key: they differ from push to
push, and a push should send again only the packs whose code changed.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from brunt.canary.planted import CaughtBug
from brunt.memory.stored import ReviewedPack
from brunt.pipeline.job import Job
from brunt.providers.base import Request
from brunt.providers.cache import AnswerCache, cache_key
from brunt.report.model import Canaries, Finding
from brunt.report.value import Value
from brunt.review.answers import Claim
from brunt.review.conversation import replay
from brunt.review.gutter import Shown
from brunt.review.lookups import Repository, Round
from brunt.review.packs import Pack
from brunt.review.requests import Brief, review_request

_SPLIT = -1  # in place of a sample's number


class StoredReview(ReviewedPack):
    claims: tuple[Claim, ...] = ()  # about real code
    caught: CaughtBug | None = None  # None if canaries were off
    # The test that its reviewer passed, and the `canaries` setting of that test.
    proof: tuple[Canaries, int | None] | None = None


class ReviewCache:
    def __init__(self, job: Job, answers: AnswerCache | None, gone: Sequence[Finding]) -> None:
        """`gone` are the earlier findings whose code has changed."""
        self._job, self.answers = job, answers
        # One of them may have stood for a duplicate in another file, which is still there.
        self._unsettled = {at.path for each in gone for at in each.related}
        self._unsettled.update(each.path for each in gone)

    def get(self, pack: Pack, brief: Brief, sample: int) -> tuple[str, StoredReview, Shown] | None:
        if self.answers is None:
            return None
        key = self._pack_key(pack, brief, sample)
        stored = self.answers.get(key, StoredReview)
        if stored is None or (self._job.settings.canaries != 0 and not stored.caught):
            return None
        now = self._replay(pack, stored)
        return (key, stored, now.shown) if self._hash(now) == stored.results else None

    def from_memory(self, pack: Pack, brief: Brief, sample: int) -> StoredReview | None:
        """A review without its claims: they are among the earlier findings."""
        memory, settings = self._job.memory, self._job.settings
        known = memory.reviews.get(self.memory_key(pack, brief, sample)) if memory else None
        is_settled = self._unsettled.isdisjoint(file.path for file in pack.files)
        if not (memory and known and settings.cache and is_settled):
            return None
        stored = StoredReview(**dict(known), proof=(memory.canaries, settings.canaries))
        return stored if self._hash(self._replay(pack, stored)) == stored.results else None

    def memory_key(self, pack: Pack, brief: Brief, sample: int) -> str:
        """Findings also depend on the settings that the summary pass and the votes go by."""
        settings = self._job.settings
        judged_by = f"{settings.fail_on} {settings.runs} {settings.canaries}"
        return self.key(Request(self._pack_key(pack, brief, sample), judged_by, {}))[:24]

    def put(
        self, pack: Pack, brief: Brief, sample: int, stored: StoredReview, keep: bool
    ) -> tuple[StoredReview, str | None, Shown]:
        """Also gives the real rows that it saw, and its key if it was kept."""
        now = self._replay(pack, stored)
        stored = stored.model_copy(update={"results": self._hash(now)})
        if self.answers is None or not keep:
            return stored, None, now.shown
        key = self._pack_key(pack, brief, sample)
        self.answers.put({key: stored})
        return stored, key, now.shown

    def settle(self, reviews: Mapping[str, StoredReview], canaries: Canaries) -> None:
        """A reviewer that passed need not be tested again for these. One that failed loses them."""
        proof = {"proof": (canaries, self._job.settings.canaries)}
        if self.answers and canaries.verdict == "trusted":
            self.answers.put({key: each.model_copy(update=proof) for key, each in reviews.items()})
        elif self.answers and canaries.verdict == "untrusted":
            self.answers.delete(key for key, each in reviews.items() if not each.proof)

    def was_split(self, pack: Pack, brief: Brief) -> bool:
        return bool(self.answers and self.answers.get(self._pack_key(pack, brief, _SPLIT), Value))

    def note_split(self, pack: Pack, brief: Brief) -> None:
        """Each part is stored on its own, so a part that fails is never taken for reviewed."""
        if self.answers:
            self.answers.put({self._pack_key(pack, brief, _SPLIT): Value()})

    def key(self, request: Request, sample: int = 0) -> str:
        assert self._job.provider is not None
        return cache_key(self._job.provider, request, sample)

    def _pack_key(self, pack: Pack, brief: Brief, sample: int) -> str:
        intent = f"{brief.lookups} {self._job.settings.intent} {self._job.target.intent}"
        lasting = replace(brief, intent=intent, changed_paths=())
        return self.key(review_request(pack, lasting), sample)

    def _replay(self, pack: Pack, stored: StoredReview) -> Round:
        near = [file.path for file in pack.files]
        return replay(stored.lookups, pack, Repository(self._job.change.reader, near))

    def _hash(self, results: Round) -> str:
        return self.key(Request("", results.text, {}))
