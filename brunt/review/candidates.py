"""A candidate is a reviewer's claim, placed on a row of the change."""

from dataclasses import dataclass

from brunt.repo.rows import ChangedFile
from brunt.report.model import MODEL, Finding, Location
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
    source: str = MODEL  # or a rule's id such as "ruff:S608"
    last_row: int | None = None  # set when the claim spans several rows
    approximate: bool = False  # its quote was found nowhere
    identity: str = ""  # tells two secrets apart, as their masked lines read the same
    replacement: str | None = None
    rests_on: tuple[tuple[ChangedFile, int], ...] = ()  # other rows that show the bug
    is_at_cause: bool = False  # it was moved here from the old code that this row breaks
    # The runs that found it. None where no vote is needed: rules give one answer every time.
    samples: frozenset[int] | None = None
    confirmed: bool = False
    dismissal: str | None = None
    duplicate_of: Location | None = None  # of the candidate that it was merged into
    earlier: Finding | None = None  # as an earlier scan reported it
    is_settled: bool = False  # the summary pass may only call it a duplicate

    @property
    def span(self) -> range:
        return range(self.row, (self.last_row or self.row) + 1)

    @property
    def location(self) -> Location:
        return location_of(self.file, self.row)

    @property
    def related(self) -> tuple[Location, ...]:
        return tuple(dict.fromkeys(location_of(*each) for each in self.rests_on))

    @property
    def in_change(self) -> bool:
        """On changed rows, or on the line that now stands where removed ones were."""
        rows = self.file.rows
        if (
            self.is_at_cause
            or self.file.remarks
            or any(rows[index].mark != " " for index in self.span)
        ):
            return True
        if self.file.status != "modified" and not self.file.changed:
            return True  # all that the change does is to move or delete the file
        return self.row > 0 and rows[self.row - 1].mark == "-"


def location_of(file: ChangedFile, index: int) -> Location:
    row = file.rows[index]
    return Location(path=file.path, line=row.number, text=row.text.strip()[:200])
