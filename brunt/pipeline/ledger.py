"""What a scan has done so far. A file counts as reviewed only by evidence, never by default."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from brunt.change.load import Change
from brunt.memory.stored import ReviewedPack
from brunt.report.model import CROSS_FILE, MODEL, Canaries, FileEntry, FileState, Stage, Usage
from brunt.review.candidates import Candidate
from brunt.review.packs import Pack

_MODELS = (MODEL, CROSS_FILE)  # the sources that are not rules


@dataclass(frozen=True)
class Progress:
    files_done: int
    files: int
    findings: int
    usage: Usage


Observer = Callable[[Progress], None]


class Ledger:
    def __init__(self, change: Change, runs: int) -> None:
        self._change = change
        # By path, then by run: the rows that no answer has covered yet.
        self._uncovered = {
            file.path: {run: set(file.changed or [0]) for run in range(runs)}
            for file in change.files
            if file.path not in change.unread
        }
        self._outcomes: dict[str, tuple[FileState, str]] = {}
        self.stages: dict[str, Stage] = {}
        self.candidates: list[Candidate] = []
        self.canaries = Canaries()
        self.summary = ""
        self.guidelines: tuple[str, ...] = ()
        self.read: set[str] = set()  # the files of which a reviewer saw lines
        self.cached_reviews = 0
        self.reviews: dict[str, ReviewedPack] = {}  # those that a later scan need not repeat
        self.remembered: set[tuple[str, int]] = set()  # rows whose findings come from memory
        self.notes: list[str] = []
        self.stopped: str | None = None  # why the files that are still uncovered were not reached
        self.on_progress: Callable[[], None] = lambda: None

    def cover(self, path: str, rows: Iterable[int], run: int) -> None:
        """A reviewer answered for these rows of the file, in this run."""
        if run in (runs := self._uncovered.get(path, {})):
            runs[run].difference_update(rows)
            if not runs[run]:
                del runs[run]

    def skip(self, path: str, reason: str) -> None:
        self._outcomes.setdefault(path, ("skipped", reason))

    def fail(self, path: str, reason: str) -> None:
        self._outcomes.setdefault(path, ("failed", reason))

    def fail_pack(self, pack: Pack, reason: str) -> None:
        for file in pack.files:
            self.fail(file.path, reason)

    def finish_stage(self, name: str) -> None:
        self.stages.setdefault(name, Stage(name=name, state="done"))

    def skip_stage(self, name: str, reason: str) -> None:
        self.stages.setdefault(name, Stage(name=name, state="skipped", reason=reason))

    def fail_stage(self, name: str, reason: str) -> None:
        self.stages.setdefault(name, Stage(name=name, state="failed", reason=reason))

    def progress(self, usage: Usage) -> Progress:
        done = sum(not runs or path in self._outcomes for path, runs in self._uncovered.items())
        return Progress(done, len(self._uncovered), len(self.candidates), usage)

    def is_remembered(self, hit: Candidate) -> bool:
        """Whether this is a rule's hit that an earlier scan judged, on rows not sent again."""
        return hit.source not in _MODELS and (hit.file.path, hit.row) in self.remembered

    def rules_rechecked(self, old: Candidate) -> bool:
        """Whether a rule checked this earlier finding again. Unlike a model, it cannot forget."""
        if old.earlier and old.earlier.is_built_in:
            return True
        is_reviewed = self._uncovered.get(old.file.path) == {}
        return old.source not in _MODELS and is_reviewed and not self.is_remembered(old)

    def entries(self) -> tuple[FileEntry, ...]:
        deltas = sorted(self._change.listing.deltas, key=lambda delta: delta.path)
        return tuple(
            FileEntry(path=delta.path, state=state, reason=reason, change=delta.status)
            for delta in deltas
            for state, reason in [self._state(delta.path)]
        )

    def _state(self, path: str) -> tuple[FileState, str | None]:
        outcome, unread = self._outcomes.get(path), self._change.unread.get(path)
        # A file that only moved has no line to review, but the check of its users can fail.
        if outcome and (outcome[0] == "failed" or not unread):
            return outcome
        if unread:
            return unread.state, unread.reason
        if self._uncovered.get(path) == {}:
            return "reviewed", None
        return "failed", self.stopped or "no reviewer answered for it"
