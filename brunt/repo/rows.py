"""Files as frozen rows. Their secrets are masked by the reader."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

from brunt.repo.languages import language_of
from brunt.repo.symbols.definitions import MOST_NESTED, Definition
from brunt.repo.symbols.parsed import ParsedFile
from brunt.text import split_lines

Status = Literal["added", "modified", "deleted", "renamed"]


class Row(NamedTuple):
    """One line of a file's diff."""

    mark: str  # "+" added, "-" removed, " " unchanged
    number: int  # its line at the head; for a removed row, the line that now stands in its place
    text: str


@dataclass(frozen=True, eq=False)
class ChangedFile:
    """A text file's two versions, woven into one list of rows."""

    path: str
    status: Status
    rows: tuple[Row, ...]
    old_path: str | None = None  # set for a rename
    whole: bool = True  # false when a patch gave only the lines around its hunks
    # What the change does that no row shows, such as a new mode, in sentences for the reviewer.
    remarks: tuple[str, ...] = ()

    @cached_property
    def language(self) -> str | None:
        return language_of(self.path)

    @cached_property
    def changed(self) -> tuple[int, ...]:
        """Indexes of the added and removed rows."""
        return tuple(index for index, row in enumerate(self.rows) if row.mark != " ")

    @cached_property
    def head_indexes(self) -> tuple[int, ...]:
        """For each line of `head_text`, the index of its row."""
        return self._indexes_without("-")

    @cached_property
    def head(self) -> ParsedFile:
        return ParsedFile(self.path, self.rows, self.head_indexes)

    @cached_property
    def base(self) -> ParsedFile:
        return ParsedFile(self.old_path or self.path, self.rows, self._indexes_without("+"))

    @property
    def head_text(self) -> str:
        return self.head.text

    @property
    def definitions(self) -> tuple[Definition, ...]:
        """Functions and types at the head, outermost first, placed by row index."""
        return self.head.definitions

    def extended(self, rows: tuple[Row, ...]) -> "ChangedFile":
        """A copy of a well-formed file, with added rows that hold whole functions at its end."""
        copy = replace(self, rows=self.rows + rows)
        copy.head.continues(self.head)
        vars(copy)["base"] = self.base
        return copy

    def definitions_around(self, index: int) -> tuple[Definition, ...]:
        """The definitions that hold this row, outermost first; for a removed row, the base's."""
        return (self._base_nesting if self.rows[index].mark == "-" else self._nesting)[index]

    def symbol_at(self, index: int) -> str:
        around = self.definitions_around(index)
        return around[-1].qualified_name if around else ""

    @cached_property
    def _nesting(self) -> list[tuple[Definition, ...]]:
        return self._nest(self.definitions)

    @cached_property
    def _base_nesting(self) -> list[tuple[Definition, ...]]:
        return self._nest(self.base.definitions)

    def _nest(self, definitions: tuple[Definition, ...]) -> list[tuple[Definition, ...]]:
        nesting: list[tuple[Definition, ...]] = [()] * len(self.rows)
        for each in definitions:
            owners = each.owner.split(".")
            outer = [other for other in nesting[each.first][:MOST_NESTED] if other.name in owners]
            nesting[each.first : each.last + 1] = [(*outer, each)] * (each.last + 1 - each.first)
        return nesting

    def _indexes_without(self, mark: str) -> tuple[int, ...]:
        return tuple([index for index, row in enumerate(self.rows) if row.mark != mark])


def unchanged_file(path: str, text: str) -> ChangedFile:
    """A file outside the change, in the form that masking and the prompts take."""
    rows = (Row(" ", number, line) for number, line in enumerate(split_lines(text), 1))
    return ChangedFile(path, "modified", tuple(rows))
