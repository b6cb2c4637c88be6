"""One version of a file with its syntax tree. Every part is worked out when it is first needed."""

import re
from bisect import bisect_right
from functools import cached_property
from itertools import accumulate

from tree_sitter import Node

from brunt.repo.comments import MARKUP_COMMENT, blanked, comments_by_marks, comments_in_tree
from brunt.repo.languages import extension, family, language_of
from brunt.repo.rows import ChangedFile
from brunt.repo.symbols.declared import Declaration, find_declarations
from brunt.repo.symbols.imports import Import, find_imports
from brunt.repo.symbols.sql import find_tables, has_tables
from brunt.repo.trees import find, is_refused, parse


class Source:
    def __init__(self, file: ChangedFile, *, base: bool = False) -> None:
        self.file = file
        self.path = (base and file.old_path) or file.path
        self.text = file.base_text if base else file.head_text
        self.places = file.base_indexes if base else file.head_indexes  # each line's row
        self.family = family(self.path)
        self.is_markup = bool(self.family) and not language_of(self.path)  # Svelte and Vue
        self.language = "typescript" if self.is_markup else language_of(self.path)
        self._grammar = "html" if extension(self.path) in ("html", "htm") else self.language

    @cached_property
    def root(self) -> Node | None:
        if not (self._grammar and self.places):
            return None
        root = parse(self._grammar, _only_scripts(self.text) if self.is_markup else self.text)
        return None if is_refused(root) else root

    @cached_property
    def declarations(self) -> list[Declaration]:
        """What other files can refer to: nothing that is local to a function."""
        found = []
        if self.language and self.root:
            found = find_declarations(self.language, self.root, self.places)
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
    def imports(self) -> list[Import]:
        return (
            list(find_imports(self.language, self.root, self.places))
            if self.language and self.root
            else []
        )

    @cached_property
    def code(self) -> str:
        """The text with spaces in place of its comments and bare strings."""
        if not (self._grammar and self.root):
            return blanked(self.text, comments_by_marks(extension(self.path), self.text))
        spans = list(comments_in_tree(self._grammar, self.root, self.text))
        if self.is_markup:
            spans += [found.span() for found in MARKUP_COMMENT.finditer(self.text)]
        return blanked(self.text, spans)

    def row_at(self, offset: int) -> int:
        return self.places[min(bisect_right(self._starts, offset), len(self.places)) - 1]

    def nodes_at(self, offset: int) -> list[Node]:
        """The nodes that hold this character, innermost first."""
        if not self.root:
            return []
        line = bisect_right(self._starts, offset) - 1
        column = len(self.text[self._starts[line] : offset].encode(errors="replace"))
        innermost = self.root.descendant_for_point_range((line, column), (line, column + 1))
        nodes = [self.root]
        while innermost and (child := nodes[-1].child_with_descendant(innermost)):
            nodes.append(child)
            if child == innermost:
                break
        return nodes[::-1]

    def offset_of(self, node: Node) -> int:
        """Of its first character."""
        line, column = node.start_point
        start = self._starts[line]
        before = self.text[start : start + column].encode(errors="replace")[:column]
        return start + len(before.decode(errors="ignore"))

    @cached_property
    def _starts(self) -> list[int]:
        return list(accumulate((len(line) + 1 for line in self.text.split("\n")), initial=0))


def _only_scripts(text: str) -> str:
    """The text with a space for each byte outside its script elements."""
    data = text.encode(errors="replace")
    kept = bytearray(re.sub(rb"[^\n]", b" ", data))
    for node in find("html", parse("html", text), "(script_element (raw_text) @found)"):
        kept[node.start_byte : node.end_byte] = data[node.start_byte : node.end_byte]
    return kept.decode(errors="replace")
