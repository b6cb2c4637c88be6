"""A fact, and the subject that it is about."""

from dataclasses import dataclass
from typing import Literal

from brunt.repo.rows import ChangedFile
from brunt.repo.symbols.declarations import Declaration


@dataclass(frozen=True)
class Use:
    """Rows that a fact shows."""

    file: ChangedFile
    rows: range


@dataclass(frozen=True, eq=False)
class Fact:
    file: ChangedFile  # the changed file that causes it
    row: int  # where a finding about it is reported
    statement: str
    uses: tuple[Use, ...]
    weight: int = 0  # how sure it is that something breaks


@dataclass(frozen=True, eq=False)
class FactSubject:
    """Something that the change removes or alters."""

    kind: Literal["file", "name", "export", "signature", "sql"]
    file: ChangedFile
    row: int
    statement: str
    name: str  # the word by which other code refers to it
    owner: str = ""  # the type or table that it is a member of
    old: Declaration | None = None
    new: tuple[Declaration, ...] = ()  # the overloads at the head
    bases: tuple[str, ...] = ()  # the words in the owner's heading, such as base classes
    moved_to: tuple[str, ...] = ()  # the files that now declare the name

    @property
    def old_path(self) -> str:
        """The path by which other code knew the file."""
        return self.file.old_path or self.file.path
