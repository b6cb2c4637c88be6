"""A fact, and the subject that it is about."""

from dataclasses import dataclass
from typing import Literal

from brunt.repo.rows import ChangedFile
from brunt.repo.symbols.declarations import Declaration

_LONGEST_USE = 8


@dataclass(frozen=True)
class Use:
    file: ChangedFile
    rows: range

    @classmethod
    def of(cls, file: ChangedFile, first: int, last: int) -> "Use":
        return cls(file, range(first, min(last + 1, first + _LONGEST_USE, len(file.rows))))


@dataclass(frozen=True, eq=False)
class Fact:
    file: ChangedFile  # the changed file that causes it
    row: int  # where a finding about it is reported
    statement: str
    uses: tuple[Use, ...]
    weight: int = 0  # how sure it is that something breaks


@dataclass(frozen=True, eq=False)
class Subject:
    """Something that the change removes or alters."""

    sort: Literal["file", "name", "export", "signature", "sql"]
    file: ChangedFile
    row: int
    statement: str
    name: str  # the word by which other code refers to it
    owner: str = ""  # the type or table that it is a member of
    old: Declaration | None = None
    new: tuple[Declaration, ...] = ()  # its overloads at the head
    bases: tuple[str, ...] = ()  # the words in its owner's heading
    moved_to: tuple[str, ...] = ()  # the files that now declare the name

    @property
    def home(self) -> str:
        """The path under which other code knew it."""
        return self.file.old_path or self.file.path
