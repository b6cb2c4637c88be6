"""A pack to review in one run, and the result of that review."""

from dataclasses import dataclass, replace

from brunt.canary.planted import CaughtBug
from brunt.canary.score import Score
from brunt.memory.stored import ReviewedPack
from brunt.providers.base import Fault
from brunt.report.model import Canaries
from brunt.review.answers import Claim
from brunt.review.candidates import Candidate
from brunt.review.packs import Pack
from brunt.review.requests import Brief


@dataclass(frozen=True)
class Task:
    pack: Pack
    brief: Brief
    sample: int  # which of `--runs`
    number: int = 0  # chooses its canaries, and its place in the queue
    earlier: tuple[Claim, ...] = ()  # from failed attempts; they are still reported
    parts: tuple[Pack, ...] = ()  # what is left to review, if an earlier scan split the pack

    def halves(self) -> list["Task"]:
        halves = self.pack.halves()
        second = {file.path for half in halves[1:] for file in half.files}
        claims = [tuple(c for c in self.earlier if (c.path in second) == n) for n in (0, 1)]
        return [replace(self, pack=half, earlier=claims[n]) for n, half in enumerate(halves)]


class StoredReview(ReviewedPack):
    """A review as the cache keeps it."""

    claims: tuple[Claim, ...] = ()  # about real code
    caught: CaughtBug | None = None  # None if canaries were off
    passed_test: tuple[Canaries, int | None] | None = None  # with the `canaries` setting of then


@dataclass(frozen=True)
class PackReview:
    task: Task
    failure: str | None = None
    stored: StoredReview | None = None  # None if it failed
    candidates: tuple[Candidate, ...] = ()
    scores: tuple[Score, ...] = ()
    from_cache: bool = False
    from_memory: bool = False  # its findings are among the earlier ones, and not in `candidates`
    fault: Fault | None = None  # the kind of its failure
    wasted: int = 0  # unusable answers before its failure

    @property
    def missed_its_canary(self) -> bool:
        return any(not (score.is_decoy or score.flagged) for score in self.scores)

    @property
    def caught(self) -> CaughtBug | None:
        return self.stored.caught if self.stored else None
