"""Syntax trees, from tree-sitter. A node's offsets count bytes of UTF-8."""

from collections.abc import Iterable
from functools import cache
from importlib import import_module

from tree_sitter import Language, Node, Parser, Query, QueryCursor

# Most grammars are `tree_sitter_NAME.language()`.
_OTHER_NAMES = {
    "csharp": ("c_sharp", "language"),
    "php": ("php", "language_php_only"),
    "tsx": ("typescript", "language_tsx"),
    "typescript": ("typescript", "language_typescript"),
}


@cache
def grammar(language: str) -> Language:
    package, function = _OTHER_NAMES.get(language, (language, "language"))
    return Language(getattr(import_module(f"tree_sitter_{package}"), function)())


def parse(language: str, text: str) -> Node:
    return Parser(grammar(language)).parse(text.encode(errors="replace")).root_node


def text_of(node: Node | None) -> str:
    return node.text.decode(errors="replace") if node and node.text else ""


@cache
def query(language: str, source: str) -> Query:
    """Compiling one takes milliseconds, so each is kept."""
    return Query(grammar(language), source)


def find_all(language: str, node: Node, kinds: Iterable[str]) -> list[Node]:
    """The nodes of these kinds, at or under `node`, each before those inside it."""
    source = "[" + " ".join(f"({kind})" for kind in kinds) + "] @found"
    found = QueryCursor(query(language, source)).captures(node).get("found", [])
    return sorted(found, key=lambda each: (each.start_byte, -each.end_byte))
