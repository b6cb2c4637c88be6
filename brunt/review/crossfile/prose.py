"""Docstrings and block comments: they speak of code, and are none."""

import re
from functools import lru_cache

from brunt.change.model import ChangedFile

_LONG_STRING = re.compile(r"(\"{3}|'{3}).*?\1", re.DOTALL)
_BLOCK_COMMENT = re.compile(r"^[ \t]*(?:/\*.*?(?:\*/|\Z)|<!--.*?(?:-->|\Z))", re.DOTALL | re.M)


def without_docstrings(python: str) -> str:
    """Every line keeps its number."""
    return _LONG_STRING.sub(_unless_docstring, python)


@lru_cache(maxsize=8)
def prose_lines(file: ChangedFile) -> frozenset[str]:
    """The lines, of either version, that stand only in docstrings and block comments."""
    text = file.head_text + file.base_text
    code = without_docstrings(text) if file.language == "python" else _BLOCK_COMMENT.sub("", text)
    return frozenset(text.split("\n")).difference(code.split("\n"))


def _unless_docstring(string: re.Match[str]) -> str:
    start = string.string.rfind("\n", 0, string.start()) + 1
    alone = string.string[start : string.start()].strip() in ("", "r")
    return "\n" * string[0].count("\n") if alone else string[0]
