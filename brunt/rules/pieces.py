"""The unbroken runs of a file's lines that rules read, and hits placed back on its rows."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from brunt.repo.languages import extension
from brunt.repo.rows import ChangedFile
from brunt.rules.catalog import Rule

Span = tuple[int, int]  # first and last, both included

_BRACKET_OR_TEXT = re.compile(r"""[][(){}]|"[^"\n]*"|'[^'\n]{0,200}'|(?://|# ).*""")
_INTERPRETER = re.compile(r"#!.*[/ ](?:(?P<python>python(?:3[\d.]*)?)|(?P<javascript>node))(?!\S)")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


class Input(NamedTuple):
    """A value that reaches the matched code."""

    words: tuple[str, ...]
    sure: bool  # it very likely makes the hit a real fault


@dataclass(frozen=True, eq=False)
class Hit:
    rule: Rule
    spans: tuple[Span, ...]  # rows of the matched code, then of the assignments that feed it
    words: tuple[str, ...]  # what stays of the code when it is moved or formatted anew
    inputs: frozenset[Input] = frozenset({Input((), True)})  # one without words, if none matters
    detail: str = ""

    @property
    def title(self) -> str:
        return self.rule.title.replace("{message}", self.detail)

    @property
    def sure(self) -> bool:
        return any(each.sure for each in self.inputs)

    def changed_row(self, file: ChangedFile) -> int | None:
        """The first added row in a span, else the first removed one."""
        changed = [
            row
            for first, last in self.spans
            for row in file.changed[
                bisect_left(file.changed, first) : bisect_left(file.changed, last + 1)
            ]
        ]
        return min(changed, key=lambda row: file.rows[row].mark != "+", default=None)


@dataclass(frozen=True)
class Outcome:
    hits: Sequence[Hit] = ()
    failed: str | None = None
    skipped: str | None = None


@dataclass(frozen=True)
class Piece:
    text: str
    rows: Sequence[int]  # for each line of the text, counted from 0, its row
    lead: int = 0  # made-up lines before the first of those

    def span(self, first_line: int, last_line: int) -> Span:
        return self._row(first_line), self._row(last_line)

    def _row(self, line: int) -> int:
        return self.rows[min(max(line - self.lead, 0), len(self.rows) - 1)]


def language_of(file: ChangedFile) -> str | None:
    """A script without an extension names its language in its first line."""
    if extension(file.path) or not file.head_indexes:
        return file.language
    found = _INTERPRETER.match(file.rows[file.head_indexes[0]].text)
    return found.lastgroup if found else None


def runs(file: ChangedFile) -> Sequence[Sequence[int]]:
    """The rows at the head, split where a patch leaves lines out."""
    if file.whole:
        return [file.head_indexes]
    found: list[list[int]] = []
    for row in file.head_indexes:
        if not found or file.rows[row].number != file.rows[found[-1][-1]].number + 1:
            found.append([])
        found[-1].append(row)
    return found


def text_of(file: ChangedFile, rows: Sequence[int]) -> str:
    return "".join([file.rows[row].text + "\n" for row in rows])


def words_of(code: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+", code))


def closers(text: str) -> str:
    """The brackets that would close those which a hunk leaves open."""
    wanted = []
    for token in _BRACKET_OR_TEXT.findall(text):
        if token in _CLOSERS:
            wanted.append(_CLOSERS[token])
        elif wanted and token == wanted[-1]:
            wanted.pop()
    return "".join(reversed(wanted))


def unparsed(file: ChangedFile, row: int) -> str:
    line = file.rows[row].number
    if file.whole:
        return f"rules cannot parse the code at line {line}"
    return (
        f"the patch shows too little around line {line} for rules to parse it; "
        "scan the range in its repository"
    )
