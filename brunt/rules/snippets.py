"""The text that rules parse: a whole file at the head, or one hunk of a patch."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from tree_sitter import Node

from brunt.repo import trees
from brunt.repo.languages import extension
from brunt.repo.rows import ChangedFile
from brunt.rules.hits import Span

CALLS = {"call_expression", "call", "method_invocation", "object_creation_expression"}
_BRACKET_OR_TEXT = re.compile(r"""[][(){}]|"[^"\n]*"|'[^'\n]{0,200}'|(?://|# ).*""")
_INTERPRETER = re.compile(r"#!.*[/ ](?:(?P<python>python(?:3[\d.]*)?)|(?P<javascript>node))(?!\S)")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


@dataclass(frozen=True, eq=False)
class Snippet:
    file: ChangedFile
    language: str
    text: str
    rows: Sequence[int]  # for each line of the text, its row in the file
    lines_before: int = 0  # made-up lines before the first of those rows

    @cached_property
    def root(self) -> Node:
        return trees.parse(self.language, self.text)

    @cached_property
    def _bytes(self) -> bytes:
        return self.text.encode(errors="replace")

    def text_until(self, node: Node, end_byte: int) -> str:
        """The start of a node that may be long. `Node.text` would read all of it."""
        return self._bytes[node.start_byte : min(end_byte, node.end_byte)].decode(errors="replace")

    def row(self, line: int) -> int:
        """The row of a line of the text, counted from 0."""
        return self.rows[min(max(line - self.lines_before, 0), len(self.rows) - 1)]

    def span(self, first: Node, last: Node) -> Span:
        return self.row(first.start_point[0]), self.row(last.end_point[0])

    def find_all(self, kinds: Iterable[str]) -> list[Node]:
        return trees.find_all(self.language, self.root, kinds)

    def ancestors(self, node: Node) -> list[Node]:
        """Innermost first. Each `node.parent` would descend from the root anew."""
        found, outer = [], self.root
        while outer != node:
            found.append(outer)
            outer = outer.child_with_descendant(node) or node
        return found[::-1]


def parts_of(node: Node | None) -> list[Node]:
    """The named children that are not comments."""
    return [each for each in node.named_children if "comment" not in each.type] if node else []


def language_of(file: ChangedFile) -> str | None:
    """A script without an extension names its language in its first line."""
    if extension(file.path) or not file.head_indexes:
        return file.language
    found = _INTERPRETER.match(file.rows[file.head_indexes[0]].text)
    return found.lastgroup if found else None


def hunks(file: ChangedFile) -> Sequence[Sequence[int]]:
    """The rows at the head, split where a patch leaves lines out."""
    if file.whole:
        return [file.head_indexes]
    found: list[list[int]] = []
    for row in file.head_indexes:
        if not found or file.rows[row].number != file.rows[found[-1][-1]].number + 1:
            found.append([])
        found[-1].append(row)
    return found


def text_at(file: ChangedFile, rows: Sequence[int]) -> str:
    return "".join([file.rows[row].text + "\n" for row in rows])


def closers(text: str) -> str:
    """The brackets that would close those which a hunk leaves open."""
    wanted = []
    for token in _BRACKET_OR_TEXT.findall(text):
        if token in _CLOSERS:
            wanted.append(_CLOSERS[token])
        elif wanted and token == wanted[-1]:
            wanted.pop()
    return "".join(reversed(wanted))
