"""One version of a file, and what its syntax tree says. Each part is worked out on demand."""

import re
from bisect import bisect_right
from functools import cached_property
from itertools import accumulate
from threading import Lock
from typing import TYPE_CHECKING

from tree_sitter import Node

from brunt.repo.comments import MARKUP_COMMENT, blanked, comments_by_marks, comments_in_tree
from brunt.repo.languages import extension, family, language_of
from brunt.repo.symbols.declarations import Declaration, find_declarations
from brunt.repo.symbols.definitions import Definition, find_definitions
from brunt.repo.symbols.imports import Import, find_imports
from brunt.repo.symbols.sql import find_tables, has_tables
from brunt.repo.trees import find, find_error, is_refused, parse

if TYPE_CHECKING:
    from brunt.repo.rows import Row

# A tree takes 20 times the memory of its text, so only the latest are kept.
_TREES_KEPT, _CHARACTERS_KEPT = 100, 2_000_000
_recent: dict["ParsedFile", Node] = {}
_recent_lock = Lock()


class ParsedFile:
    def __init__(self, path: str, rows: "tuple[Row, ...]", places: tuple[int, ...]) -> None:
        self.path, self.rows = path, rows
        self.places = places  # for each line, the index of its row
        self.family = family(path)
        self.is_markup = bool(self.family) and not language_of(path)  # Svelte and Vue
        self.language = "typescript" if self.is_markup else language_of(path)

    @cached_property
    def text(self) -> str:
        rows = self.rows
        return "\n".join([*[rows[index].text for index in self.places], ""])

    @cached_property
    def definitions(self) -> tuple[Definition, ...]:
        """Functions and types, nested ones included, outermost first."""
        if self.is_markup or not (self.language and self.places):
            return ()
        root = self._tree(self.language)
        self.is_well_formed = not find_error(self.language, root)
        return find_definitions(self.language, root, self.places)

    @cached_property
    def is_well_formed(self) -> bool:
        return bool(self.language and not find_error(self.language, self._tree(self.language)))

    @cached_property
    def declarations(self) -> list[Declaration]:
        """What other files can refer to: nothing that is local to a function."""
        found = []
        if self.language and self.places:
            found = find_declarations(self.language, self._tree(self.language), self.places)
        if has_tables(self.text):
            found += find_tables(self.code, self.row_at)
        return found

    @cached_property
    def named(self) -> dict[str, list[Declaration]]:
        found: dict[str, list[Declaration]] = {}
        for each in self.declarations:
            found.setdefault(each.name, []).append(each)
        return found

    @cached_property
    def self_types(self) -> dict[int, str]:
        """For each row of a method, the type that `self` or `this` has there."""
        return {
            row: each.owner
            for each in self.declarations
            if each.kind == "function" and "@staticmethod" not in each.decorators
            for row in range(each.first, each.last + 1)
        }

    @cached_property
    def symbols(self) -> list[Declaration]:
        """The declarations and the nested definitions, in order of their start."""
        nested = [
            Declaration(d.name, d.owner, "function" if d.is_function else "type", d.first, d.last)
            for d in self.definitions
            if d.is_function or d.is_local
        ]
        found = {(each.name, each.last): each for each in [*nested, *self.declarations]}
        return sorted(found.values(), key=lambda each: each.first)

    @cached_property
    def imports(self) -> list[Import]:
        if not (self.language and self.places):
            return []
        return list(find_imports(self.language, self._tree(self.language), self.places))

    @cached_property
    def code(self) -> str:
        """The text with spaces in place of its comments and bare strings."""
        suffix = extension(self.path)
        language = "html" if suffix in ("html", "htm") else self.language
        if not language or is_refused(root := self._tree(language)):
            return blanked(self.text, comments_by_marks(suffix, self.text))
        spans = list(comments_in_tree(language, root, self.text))
        if self.is_markup:
            spans += [found.span() for found in MARKUP_COMMENT.finditer(self.text)]
        return blanked(self.text, spans)

    @cached_property
    def code_rows(self) -> frozenset[int]:
        """The rows that hold more than space, comments and bare strings."""
        lines = zip(self.places, self.code.split("\n"), strict=False)
        return frozenset(index for index, line in lines if line.strip())

    def read_ahead(self) -> None:
        """Works out what every scan asks of a changed file, from one parse."""
        _ = self.definitions, self.declarations, self.imports

    def continues(self, start: "ParsedFile") -> None:
        """Says that this is a well-formed file with whole functions added, to save parsing it."""
        added = ParsedFile(self.path, self.rows, self.places[len(start.places) :])
        self.definitions = start.definitions + added.definitions
        self.is_well_formed = added.is_well_formed

    def row_at(self, offset: int) -> int:
        return self.places[min(bisect_right(self._line_starts, offset), len(self.places)) - 1]

    def nodes_at(self, offset: int) -> list[Node]:
        """The nodes that hold this character, innermost first."""
        if not self.language:
            return []
        line = bisect_right(self._line_starts, offset) - 1
        column = len(self.text[self._line_starts[line] : offset].encode(errors="replace"))
        nodes = [self._tree(self.language)]
        innermost = nodes[0].descendant_for_point_range((line, column), (line, column + 1))
        while innermost and nodes[-1] != innermost:
            nodes.append(nodes[-1].child_with_descendant(innermost) or innermost)
        return nodes[::-1]

    def offset_of(self, node: Node) -> int:
        """In characters, where the node counts bytes."""
        line, column = node.start_point
        start = self._line_starts[line]
        before = self.text[start : start + column].encode(errors="replace")[:column]
        return start + len(before.decode(errors="ignore"))

    @cached_property
    def _line_starts(self) -> list[int]:
        return list(accumulate((len(line) + 1 for line in self.text.split("\n")), initial=0))

    def _tree(self, language: str) -> Node:
        with _recent_lock:
            if root := _recent.get(self):
                return root
            root = parse(language, _only_scripts(self.text) if self.is_markup else self.text)
            _recent[self] = root
            while len(_recent) > _TREES_KEPT or (
                len(_recent) > 1 and sum(len(each.text) for each in _recent) > _CHARACTERS_KEPT
            ):
                del _recent[next(iter(_recent))]
            return root


def _only_scripts(text: str) -> str:
    """The text with a space for each byte outside its script elements."""
    data = text.encode(errors="replace")
    kept = bytearray(re.sub(rb"[^\n]", b" ", data))
    for node in find("html", parse("html", text), "(script_element (raw_text) @found)"):
        kept[node.start_byte : node.end_byte] = data[node.start_byte : node.end_byte]
    return kept.decode(errors="replace")
