"""A pack to review in one run, and what came of it."""

from dataclasses import dataclass, replace

from brunt.canary.planted import CaughtBug
from brunt.canary.score import Score
from brunt.pipeline.review_cache import StoredReview
from brunt.providers.base import Fault
from brunt.review.answers import Claim
from brunt.review.candidates import Candidate
from brunt.review.packs import Pack
from brunt.review.requests import Brief


@dataclass(frozen=True)
class Task:
    pack: Pack
    brief: Brief
    sample: int  # which of `--runs`
    turn: int = 0  # chooses its canaries, and its place in the queue
    earlier: tuple[Claim, ...] = ()  # of attempts that were no review; they still count
    parts: tuple[Pack, ...] = ()  # what is left to review, if an earlier scan split the pack

    def halves(self) -> list["Task"]:
        halves = self.pack.halves()
        second = {file.path for half in halves[1:] for file in half.files}
        claims = [tuple(c for c in self.earlier if (c.path in second) == n) for n in (0, 1)]
        return [replace(self, pack=half, earlier=claims[n]) for n, half in enumerate(halves)]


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
    fault: Fault | None = None  # of its failure
    wasted: int = 0  # unusable answers before its failure

    @property
    def missed_its_canary(self) -> bool:
        return any(not (score.is_decoy or score.flagged) for score in self.scores)

    @property
    def caught(self) -> CaughtBug | None:
        return self.stored.caught if self.stored else None
