"""A candidate is a reviewer's claim, placed on a row of the change."""

from dataclasses import dataclass

from brunt.change.model import ChangedFile
from brunt.vectors import Severity


@dataclass(frozen=True)
class Candidate:
    file: ChangedFile
    row: int  # index into `file.rows`
    vector: str
    kind: str
    severity: Severity
    title: str
    scenario: str = ""
    fix: str = ""
    source: str = "model"  # or "cross-file", or a rule's id such as "ruff:S608"
    last_row: int | None = None  # set when the claim spans several rows
    approximate: bool = False  # its quote was found nowhere
