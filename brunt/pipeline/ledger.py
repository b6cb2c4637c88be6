"""What a scan has done so far. A file counts as reviewed only by evidence, never by default."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from brunt.change.load import Change
from brunt.report.model import Canaries, FileEntry, FileState, Stage, Usage
from brunt.review.candidates import Candidate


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
        self._owed = {
            file.path: len(file.changed) * runs
            for file in change.files
            if file.path not in change.unread
        }
        self._covered: Counter[str] = Counter()
        self._verdicts: dict[str, tuple[FileState, str]] = {}
        self._settled: set[str] = set()
        self.stages: dict[str, Stage] = {}
        self.candidates: dict[str, list[Candidate]] = {}  # by path
        self.canaries = Canaries()
        self.summary = ""
        self.notes: list[str] = []
        self.stopped: str | None = None  # why the files that are still owed were not reached

    def cover(self, path: str, rows: int) -> None:
        """A reviewer answered for this many of the file's changed rows, in one run."""
        self._covered[path] += rows
        if path in self._owed and self._covered[path] >= self._owed[path]:
            self._settled.add(path)

    def skip(self, path: str, reason: str) -> None:
        self._decide(path, "skipped", reason)

    def fail(self, path: str, reason: str) -> None:
        self._decide(path, "failed", reason)

    def add(self, candidate: Candidate) -> None:
        self.candidates.setdefault(candidate.file.path, []).append(candidate)

    def finish_stage(self, name: str) -> None:
        self.stages.setdefault(name, Stage(name=name, state="done"))

    def skip_stage(self, name: str, reason: str) -> None:
        self.stages.setdefault(name, Stage(name=name, state="skipped", reason=reason))

    def fail_stage(self, name: str, reason: str) -> None:
        self.stages.setdefault(name, Stage(name=name, state="failed", reason=reason))

    def progress(self, usage: Usage) -> Progress:
        found = sum(map(len, self.candidates.values()))
        return Progress(len(self._settled), len(self._owed), found, usage)

    def entries(self) -> tuple[FileEntry, ...]:
        deltas = sorted(self._change.listing.deltas, key=lambda delta: delta.path)
        return tuple(
            FileEntry(path=delta.path, state=state, reason=reason, change=delta.status)
            for delta in deltas
            for state, reason in [self._state(delta.path)]
        )

    def _decide(self, path: str, state: FileState, reason: str) -> None:
        if path in self._owed:
            self._verdicts.setdefault(path, (state, reason))
            self._settled.add(path)

    def _state(self, path: str) -> tuple[FileState, str | None]:
        if unread := self._change.unread.get(path):
            return unread.state, unread.reason
        if path in self._verdicts:
            return self._verdicts[path]
        if path in self._settled:
            return "reviewed", None
        return "failed", self.stopped or "no reviewer answered for it"
