"""Files as frozen rows. Their secrets are masked by the reader."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from brunt.repo.languages import language_of
from brunt.repo.syntax import Definition, find_definitions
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

    @property
    def base_indexes(self) -> tuple[int, ...]:
        return self._indexes_without("+")

    @property
    def head_text(self) -> str:
        return self._text(self.head_indexes)

    @property
    def base_text(self) -> str:
        return self._text(self.base_indexes)

    @cached_property
    def definitions(self) -> tuple[Definition, ...]:
        """Functions and types at the head, outermost first, placed by row index."""
        return find_definitions(self.language, self.head_text, self.head_indexes)

    @cached_property
    def base_definitions(self) -> tuple[Definition, ...]:
        language = language_of(self.old_path or self.path)
        return find_definitions(language, self.base_text, self.base_indexes)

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
        return self._nest(self.base_definitions)

    def _nest(self, definitions: tuple[Definition, ...]) -> list[tuple[Definition, ...]]:
        nesting: list[tuple[Definition, ...]] = [()] * len(self.rows)
        for each in definitions:
            outer = [other for other in nesting[each.first] if other.name in each.owner.split(".")]
            nesting[each.first : each.last + 1] = [(*outer, each)] * (each.last + 1 - each.first)
        return nesting

    def _indexes_without(self, mark: str) -> tuple[int, ...]:
        return tuple([index for index, row in enumerate(self.rows) if row.mark != mark])

    def _text(self, indexes: tuple[int, ...]) -> str:
        rows = self.rows
        return "\n".join([*(rows[index].text for index in indexes), ""])


def unchanged_file(path: str, text: str) -> ChangedFile:
    """A file outside the change, in the form that masking and the prompts take."""
    rows = (Row(" ", number, line) for number, line in enumerate(split_lines(text), 1))
    return ChangedFile(path, "modified", tuple(rows))
