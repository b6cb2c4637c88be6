"""The places where a file has a word, and what the syntax tree says of each."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal

from tree_sitter import Node

from brunt.repo.symbols.declarations import Declaration
from brunt.repo.symbols.parsed import ParsedFile
from brunt.repo.trees import rows_of, text_of
from brunt.review.facts.signatures import arguments_after

SELVES = ("self", "this", "cls", "Self", "super")
_QUALIFIER = re.compile(r"(?<!\w)(\w*)(?:\(\)|\[\w*\])?[?!]*(?:(?<!\.)\.|::|->)$")
_QUALIFIER_REACH = 60
_NAMES = re.compile(r"identifier|^(constant|name|variable_name|word)$")
_KEYED = re.compile(r"_argument$|^pair|^(literal_element|field_initializer|jsx_attribute)$")
_BINDING = re.compile(
    r"parameters?$|^(assignment|variable_decla\w+|\w+_pattern|pattern_list|as_pattern_target"
    r"|for_\w+|let_declaration|\w*function_de\w+|class_de\w+|method_de\w+|function_item)$"
)


@dataclass(frozen=True)
class Mention:
    source: ParsedFile
    start: int
    name: str

    @cached_property
    def row(self) -> int:
        return self.source.row_at(self.start)

    @cached_property
    def qualifier(self) -> str:
        """The `a` of `a.name`: "?" if that is no plain word, and empty for a bare name."""
        before = self.source.text[max(0, self.start - _QUALIFIER_REACH) : self.start]
        found = before.endswith((".", "::", "->")) and _QUALIFIER.search(before)
        return (found[1] or "?") if found else ""

    @cached_property
    def role(self) -> Literal["name", "key", "binding", "text", "none"]:
        """A key names an argument or a field; a binding gives the name a new meaning."""
        if len(self._nodes) < 2 or not _NAMES.search(self._nodes[0].type):
            return "none" if self.source.code[self.start] == " " else "text"
        node, parent = self._nodes[:2]
        after = (parent if parent.type == "literal_element" else node).next_sibling
        if _KEYED.search(parent.type) and after and after.type in (":", "="):
            return "key"
        if text_of(node) != self.name:
            return "none"
        if self.qualifier:
            assigned = parent.next_sibling
            return "binding" if assigned and assigned.type == "=" else "name"
        before = node.prev_sibling
        is_value = before and before.type in ("=", ":", "in", "of", "=>")
        is_plain = not is_value and node.type in ("identifier", "simple_identifier")
        return "binding" if is_plain and _BINDING.search(parent.type) else "name"

    @cached_property
    def arguments(self) -> Node | None:
        return arguments_after(self._nodes) if self.role == "name" else None

    @property
    def last_row(self) -> int:
        """Of the call, if it is one."""
        return rows_of(self.arguments, self.source.places)[1] if self.arguments else self.row

    @property
    def is_declaration(self) -> bool:
        named = self.source.named.get(self.name, ())
        return not self.qualifier and any(self.row == each.first for each in named)

    @property
    def around(self) -> list[Declaration]:
        return [each for each in self.source.declarations if each.first <= self.row <= each.last]

    @property
    def is_in_local_type(self) -> bool:
        """There, `self` is not the type that `around` gives."""
        kinds = " ".join(node.type for node in self._nodes)
        return bool(re.search(r"\b(class\w*|object|impl_item) .*(function|method)", kinds))

    @property
    def is_shadowed(self) -> bool:
        """Whether a function around it has a parameter or a variable of this name."""
        scopes = [n for n in self._nodes if re.search("function|method|lambda", n.type)]
        if not scopes:
            return False
        inside = mentions(self.source, self.name, self.source.offset_of(scopes[-1]), self.start)
        return any(
            each.role == "binding" and not each.qualifier and not each.is_declaration
            for each in list(inside)[:3]
        )

    @cached_property
    def _nodes(self) -> list[Node]:
        return self.source.nodes_at(self.start)


def mentions(
    source: ParsedFile, name: str, start: int = 0, end: int | None = None
) -> Iterator[Mention]:
    for found in _word(name).finditer(source.text, start, end or len(source.text)):
        yield Mention(source, found.start(), name)


@lru_cache(maxsize=1024)
def _word(name: str) -> re.Pattern[str]:
    """Two underscores may follow, as in an ORM's `email__contains`."""
    name = re.escape(name)
    return re.compile(rf"{name}(?<!\w{name})(?=__|\W|$)")
