"""Which lines a fix really mended: not comments, layout or the words of a message."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from ast_grep_py import SgNode, SgRoot

from brunt.change.model import ChangedFile

_WORDS_OF_PROSE = 3
_Token = tuple[int, str]  # its line, and its text


def mended_lines(file: ChangedFile) -> list[int]:
    """As numbered before the fix."""
    assert file.language is not None
    before, after = (SgRoot(t, file.language).root() for t in (file.base_text, file.head_text))
    mended: list[int] = []
    old = new = 1
    for is_hunk, group in groupby(file.rows, lambda row: row.mark != " "):
        marks = [row.mark for row in group]
        removed = range(old, old := old + len(marks) - marks.count("+"))
        added = range(new, new := new + len(marks) - marks.count("-"))
        if is_hunk:
            mended += _differing(list(_tokens(before, removed)), list(_tokens(after, added)))
    return mended


def _differing(old: Sequence[_Token], new: Sequence[_Token]) -> list[int]:
    if [text for _, text in old] == [text for _, text in new]:
        return []
    kept = list(_by_line(new).values())
    return [line for line, texts in _by_line(old).items() if texts not in kept]


def _by_line(tokens: Sequence[_Token]) -> dict[int, list[str]]:
    return {line: [text for _, text in each] for line, each in groupby(tokens, lambda t: t[0])}


def _tokens(root: SgNode, lines: range) -> Iterator[_Token]:
    waiting = [root] if lines else []
    while waiting:
        node = waiting.pop()
        span, kind = node.range(), node.kind()
        first = span.start.line + 1
        if span.end.line + 1 < lines.start or first >= lines.stop or "comment" in kind:
            continue
        is_text = "string" in kind or "heredoc" in kind
        if children := node.children():
            waiting += reversed(children)
        if is_text and not children and len(node.text().split()) >= _WORDS_OF_PROSE:
            continue
        if not children and first in lines and node.text().strip():
            yield first, node.text()
