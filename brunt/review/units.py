"""A unit is a part of one file's change, with the context needed to judge it."""

from dataclasses import dataclass

from brunt.change.model import ChangedFile


@dataclass(frozen=True, eq=False)
class Unit:
    file: ChangedFile
    focus: tuple[int, ...]  # the changed rows that this unit answers for, by index
    shown: tuple[int, ...]  # those rows and their context, in order
