"""A canary is a copy of a unit with a known bug in it, or with that bug's harmless twin."""

from collections.abc import Iterable
from dataclasses import dataclass

from brunt.review.candidates import Candidate
from brunt.review.units import Unit


@dataclass(frozen=True, eq=False)
class Canary:
    unit: Unit
    planted: tuple[int, ...]  # indexes into `unit.file.rows` of the function or mutated statement
    name: str  # of the template or mutation
    vector: str
    kind: str
    is_decoy: bool
    host: str  # the path of the real unit
    companions: tuple[Unit, ...] = ()  # real units that must travel in the same request

    def is_flagged(self, candidates: Iterable[Candidate]) -> bool:
        """Whether a claim under the right vector quotes one of the planted lines."""
        return any(
            claim.file is self.unit.file
            and claim.vector == self.vector
            and not claim.approximate
            and any(claim.row <= row <= (claim.last_row or claim.row) for row in self.planted)
            for claim in candidates
        )
