"""Which lines a fix really mended: not comments, imports, layout or the words of a message."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise

from tree_sitter import Node

from brunt.repo.rows import ChangedFile, Row
from brunt.repo.trees import parse, text_of

_WORDS_OF_PROSE = 3
_NO_LOGIC = re.compile("comment|import|include|use_declaration|using_directive")  # kinds of node
_Token = tuple[int, str]  # its line, and its text


def mended_lines(file: ChangedFile) -> list[int]:
    """As numbered before the fix."""
    assert file.language is not None
    before, after = (parse(file.language, text) for text in (file.base.text, file.head_text))
    mended: list[int] = []
    old = new = 1
    for is_hunk, group in groupby(file.rows, lambda row: row.mark != " "):
        marks = [row.mark for row in group]
        removed = range(old, old := old + len(marks) - marks.count("+"))
        added = range(new, new := new + len(marks) - marks.count("-"))
        if is_hunk:
            mended += _differing(list(_tokens(before, removed)), list(_tokens(after, added)))
    return mended


def lines_added_apart(file: ChangedFile) -> int:
    """In hunks that remove nothing. Many show that the bug was something missing."""
    return sum(len(rows) for rows in _hunks(file) if all(row.mark == "+" for row in rows))


def undoes(fix: ChangedFile, culprit: ChangedFile, lines: Sequence[int]) -> bool:
    """Whether the fix takes back part of what the culprit did to these lines.

    Blame names whoever touched a line last, who may only have renamed something in it.
    """
    added = {row.text.strip() for row in culprit.rows if row.mark == "+" and row.number in lines}
    if added <= {row.text.strip() for row in culprit.rows if row.mark == "-"}:
        return False  # they were moved, but are too short for blame to follow
    hunks = [h for h in _hunks(culprit) if any(r.mark == "+" and r.number in lines for r in h)]
    written, erased = _net_change(row for hunk in hunks for row in hunk)
    restored, taken_out = _net_change(fix.rows[index] for index in fix.changed)
    return bool(written & taken_out or erased & restored)


def _net_change(rows: Iterable[Row]) -> tuple[Counter[tuple[str, str]], Counter[tuple[str, str]]]:
    """What was added and removed, as pairs of neighbouring tokens, so that order counts."""
    pairs: dict[str, Counter[tuple[str, str]]] = {"+": Counter(), "-": Counter()}
    for row in rows:
        pairs[row.mark].update(pairwise(["", *re.findall(r"\w+|\S", row.text), ""]))
    return pairs["+"] - pairs["-"], pairs["-"] - pairs["+"]


def _hunks(file: ChangedFile) -> list[list[Row]]:
    groups = groupby(file.rows, lambda row: row.mark != " ")
    return [list(rows) for is_hunk, rows in groups if is_hunk]


def _differing(old: Sequence[_Token], new: Sequence[_Token]) -> list[int]:
    if [text for _, text in old] == [text for _, text in new]:
        return []
    kept = list(_by_line(new).values())
    # A line of one token, such as a brace, is like many others, and blame mixes them up.
    return [line for line, texts in _by_line(old).items() if len(texts) > 1 and texts not in kept]


def _by_line(tokens: Sequence[_Token]) -> dict[int, list[str]]:
    return {line: [text for _, text in each] for line, each in groupby(tokens, lambda t: t[0])}


def _tokens(root: Node, lines: range) -> Iterator[_Token]:
    """The tokens that start on these lines, without comments, imports and prose in strings."""
    waiting = [root] if lines else []
    while waiting:
        node = waiting.pop()
        first, last = node.start_point[0] + 1, node.end_point[0] + 1
        if last < lines.start or first >= lines.stop or _NO_LOGIC.search(node.type):
            continue
        if node.child_count:
            waiting += reversed(node.children)
            continue
        words = len(text_of(node).split())
        is_prose = ("string" in node.type or "heredoc" in node.type) and words >= _WORDS_OF_PROSE
        if first in lines and words and not is_prose:
            yield first, text_of(node)
