"""The names that a file declares, and the rows that hold code."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

from brunt.repo.rows import ChangedFile
from brunt.repo.symbols.declared import Declaration
from brunt.repo.symbols.source import Source

__all__ = ["Declaration", "code_rows", "declarations"]

_DECLARED: WeakKeyDictionary[ChangedFile, Sequence[Declaration]] = WeakKeyDictionary()


def declarations(file: ChangedFile) -> Sequence[Declaration]:
    """Those at the head, nested functions included, in order of their start."""
    if file not in _DECLARED:
        _DECLARED[file] = _declarations(file)
    return _DECLARED[file]


def _declarations(file: ChangedFile) -> Sequence[Declaration]:
    nested = [
        Declaration(d.name, d.owner, "function" if d.is_function else "type", d.first, d.last)
        for d in file.definitions
        if d.is_function or d.is_local
    ]
    found = {(each.name, each.last): each for each in [*nested, *Source(file).declarations]}
    return sorted(found.values(), key=lambda each: each.first)


def code_rows(file: ChangedFile) -> frozenset[int]:
    """The live rows that hold more than space, comments and bare strings."""
    source = Source(file)
    lines = zip(source.places, source.code.split("\n"), strict=False)
    return frozenset(index for index, line in lines if line.strip())
