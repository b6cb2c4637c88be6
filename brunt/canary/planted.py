"""A copy of a pack with canaries in it. It separates an answer into scores and real findings."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property

from brunt.canary.score import Score
from brunt.canary.templates import Template
from brunt.repo.rows import ChangedFile
from brunt.report.value import Value
from brunt.review.anchor import anchor
from brunt.review.answers import Claim
from brunt.review.candidates import Candidate
from brunt.review.gutter import Shown, render_rows
from brunt.review.packs import Pack
from brunt.review.summary import describe
from brunt.review.units import Unit
from brunt.vectors import Vector


@dataclass(frozen=True)
class Canary:
    """A function with a known bug, or that bug's harmless twin."""

    template: Template
    is_decoy: bool
    path: str
    rows: range
    function: str

    def holds(self, candidate: Candidate) -> bool:
        return candidate.file.path == self.path and candidate.row in self.rows

    def flag(self, candidates: Iterable[Candidate]) -> Candidate | None:
        """The first candidate that quotes a planted line, under the right vector."""
        located = (each for each in candidates if self.holds(each) and not each.approximate)
        return next((each for each in located if each.vector == self.template.vector), None)

    def score(self, candidates: Iterable[Candidate]) -> Score:
        return Score(self.is_decoy, self.flag(candidates) is not None, self.template.kind)


class CaughtBug(Value):
    """A reviewer's finding about a planted bug. It tests the summary pass."""

    function: str
    code: str
    finding: str


@dataclass(frozen=True)
class ScoredAnswer:
    """An answer, with what concerns the canaries taken out."""

    claims: tuple[Claim, ...]
    scores: tuple[Score, ...]
    caught: CaughtBug | None


@dataclass(frozen=True)
class Planted:
    real: Pack
    canaries: tuple[Canary, ...]
    files: Mapping[str, ChangedFile]  # the hosts' copies and the new files

    @cached_property
    def pack(self) -> Pack:
        units = [
            replace(unit, file=self.files.get(unit.file.path, unit.file))
            for unit in self.real.units
        ]
        units += [
            Unit(self.files[each.path], tuple(each.rows), tuple(each.rows))
            for each in self.canaries
        ]
        return replace(self.real, units=tuple(sorted(units, key=lambda unit: unit.file.path)))

    def mark(
        self, claims: Sequence[Claim], shown: Shown, vectors: Sequence[Vector]
    ) -> ScoredAnswer:
        found = [anchor(claim, shown, vectors) for claim in claims]
        real = [claim for claim, at in zip(claims, found, strict=True) if self._is_real(claim, at)]
        caught = None
        for canary in self.canaries:
            if not canary.is_decoy and (flag := canary.flag(found)):
                finding = describe(replace(flag, severity="high", rests_on=()))
                code = render_rows(flag.file, canary.rows, bare=True)
                caught = CaughtBug(function=canary.function, code=code, finding=finding)
        scores = tuple(canary.score(found) for canary in self.canaries)
        return ScoredAnswer(tuple(map(self._without_canaries, real)), scores, caught)

    def _is_real(self, claim: Claim, candidate: Candidate) -> bool:
        if not candidate.approximate:
            return not any(canary.holds(candidate) for canary in self.canaries)
        # The row is only a guess, so the claim's own words and line number must decide.
        words = f"{claim.path} {claim.quote} {claim.title} {claim.scenario}"
        planted = [(c.path, self.files[c.path].rows[i]) for c in self.canaries for i in c.rows]
        if any(name in words for name in self._names):
            return False
        if any((claim.path, claim.line) == (path, row.number) for path, row in planted):
            return False
        real = {u.file.rows[i].text.strip() for u in self.real.units for i in u.shown}
        lines = real | {row.text.strip() for _, row in planted}
        return real.issuperset(get_close_matches(claim.quote[:200].strip(), lines, n=1))

    def _without_canaries(self, claim: Claim) -> Claim:
        """A real finding may still mention a canary, as in "the same as in count_orders"."""
        prose = {
            field: without_mentions(getattr(claim, field), self._names)
            for field in ("title", "scenario", "fix")
        }
        names_a_canary = any(name in claim.replacement for name in self._names)
        return claim.model_copy(update=prose | ({"replacement": ""} if names_a_canary else {}))

    @cached_property
    def _names(self) -> list[str]:
        real = {file.path for file in self.real.files}
        new_files = [path.rpartition("/")[2] for path in self.files if path not in real]
        return [*(canary.function for canary in self.canaries), *new_files]


def without_mentions(text: str, names: Sequence[str]) -> str:
    """The text without the sentences that hold one of these names."""
    sentences = re.split(r"(?<=[.!?])\s+", text)
    return " ".join(each for each in sentences if not any(name in each for name in names))
