"""Untrusted text in GitHub's Markdown.

GitHub finds mentions, addresses and references after it has undone escapes, so no escape stops
them. Only code is left alone: whatever could be more than text goes into a code span.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from brunt.text import inert

# A code span as its author meant it, a word, or what is left.
_PIECE = re.compile(r"`([^`]+)`|[^\s`]+|.", re.DOTALL)
_MORE_THAN_TEXT = re.compile(
    r"[`\\*~<\[\]@$|]|&\S|(?<![^\W_])_|_(?![^\W_])"  # markup, mentions and formulas
    r"|://|www\.|[#!%]\d|gh-\d|[0-9a-f]{7}|:[\w+-]+:",  # addresses, references and emoji
    re.IGNORECASE,
)


def prose(text: str) -> str:
    """One line that reads the same as plain text. Put it after other words, not first in a line."""
    runs = groupby(_pieces(inert(text)), key=lambda piece: piece[0])
    return "".join(
        (_span if is_code else str)("".join(text for _, text in pieces)) for is_code, pieces in runs
    )


def code(text: str) -> str:
    return _span(inert(text))


def fenced(lines: Iterable[str], language: str = "") -> str:
    """The lines exactly as they are, in a fence that none of them can close."""
    text = "\n".join(lines)
    fence = _longer_run(text).ljust(3, "`")
    return f"{fence}{language}\n{text}\n{fence}"


def _pieces(text: str) -> Iterator[tuple[bool, str]]:
    for found in _PIECE.finditer(text):
        if found[1]:
            yield True, found[1]
        elif _MORE_THAN_TEXT.search(found[0]):
            word = found[0].rstrip(".,;")
            yield True, word
            if word != found[0]:
                yield False, found[0][len(word) :]
        else:
            yield False, found[0]


def _span(text: str) -> str:
    ticks = _longer_run(text)
    pad = " " if len(ticks) > 1 or text != text.strip(" ") or not text else ""
    return f"{ticks}{pad}{text}{pad}{ticks}"


def _longer_run(text: str) -> str:
    return "`" + max(re.findall("`+", text), key=len, default="")
