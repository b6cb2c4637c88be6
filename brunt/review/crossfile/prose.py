"""Docstrings and block comments: they speak of code, and are none."""

import re
from functools import lru_cache

from brunt.repo.rows import ChangedFile

# Comments and short strings are matched too, so that quotes inside them open nothing.
_PYTHON_TEXT = re.compile(
    r"""#[^\n]*|("{3}|'{3})(?:\\.|.)*?(?:\1|\Z)|"(?:\\.|[^"\\\n])*+"?|'(?:\\.|[^'\\\n])*+'?""",
    re.DOTALL,
)
_BLOCK_COMMENT = re.compile(r"(?<!\S)(?:/\*.*?(?:\*/|\Z)|<!--.*?(?:-->|\Z))", re.DOTALL)
_BARE_STRING = re.compile(r"""\s*(["'])[^"']*\1;?\s*""")


def without_docstrings(python: str) -> str:
    """Every line keeps its number."""
    return _PYTHON_TEXT.sub(_unless_docstring, python)


@lru_cache(maxsize=8)
def prose_lines(file: ChangedFile) -> frozenset[str]:
    """The lines, of either version, that hold only a docstring or a block comment."""
    text = file.head_text + file.base_text
    is_python = file.language == "python"
    code = without_docstrings(text) if is_python else _BLOCK_COMMENT.sub(_emptied, text)
    pairs = zip(text.split("\n"), code.split("\n"), strict=True)
    return frozenset(
        line for line, rest in pairs if not rest.strip() or _BARE_STRING.fullmatch(rest)
    )


def _unless_docstring(found: re.Match[str]) -> str:
    if not found[1]:
        return found[0]
    start = found.string.rfind("\n", 0, found.start()) + 1
    alone = found.string[start : found.start()].strip() in ("", "r")
    # A patch's hunk can start inside a string, so one that never ends may be code.
    return _emptied(found) if alone and found[0][3:].endswith(found[1]) else found[0]


def _emptied(found: re.Match[str]) -> str:
    return "\n" * found[0].count("\n")
