"""A change as frozen values. Text in them has passed the gate: its secrets are masked."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from brunt.change.languages import language_of
from brunt.change.syntax import Definition, find_definitions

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

    @property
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
    def head_text(self) -> str:
        return self._text(self.head_indexes)

    @property
    def base_text(self) -> str:
        return self._text(self._indexes_without("+"))

    @cached_property
    def definitions(self) -> tuple[Definition, ...]:
        """Functions and types at the head, outermost first, placed by row index."""
        return find_definitions(self.language, self.head_text, self.head_indexes)

    @cached_property
    def base_definitions(self) -> tuple[Definition, ...]:
        language = language_of(self.old_path or self.path)
        return find_definitions(language, self.base_text, self._indexes_without("+"))

    def _indexes_without(self, mark: str) -> tuple[int, ...]:
        return tuple(index for index, row in enumerate(self.rows) if row.mark != mark)

    def _text(self, indexes: tuple[int, ...]) -> str:
        return "".join([self.rows[index].text + "\n" for index in indexes])
