"""The names that a file takes from other modules."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tree_sitter import Node

from brunt.repo.trees import field, find_all, rows_of, text_of

_Parts = Iterator[tuple[Node, str, str, str]]  # the node, then an Import's first three fields


class Import(NamedTuple):
    local: str  # what this file calls it
    name: str  # what the module calls it: empty for the module itself, "*" for all that it has
    module: str  # as it is written; empty in `export { a }`
    row: int
    offered: bool  # other files can import it from this one

    @property
    def as_submodule(self) -> str:
        """The module that `from a import b` means if `b` is a file."""
        return f"{self.module.removesuffix('.')}.{self.name}"


def find_imports(language: str, root: Node, places: Sequence[int]) -> Iterator[Import]:
    if language not in _READERS:
        return
    kinds, read = _READERS[language]
    for statement in find_all(language, root, kinds.split()):
        offered = language == "python" or text_of(statement).startswith(("export", "pub"))
        for node, local, name, module in read(statement):
            yield Import(local, name, module, rows_of(node, places)[0], offered)


def _text(node: Node | None) -> str:
    return text_of(node).strip("\"'`") if node else ""


def _python(statement: Node) -> _Parts:
    module = _text(field(statement, "module_name"))
    if text_of(statement).endswith("*"):
        yield statement, "*", "*", module
    for part in statement.children_by_field_name("name"):
        name = _text(field(part, "name") or part)
        local = _text(field(part, "alias")) or name.rpartition(".")[2]
        yield (part, local, name, module) if module else (part, local, "", name)


def _script(statement: Node) -> _Parts:
    module = _text(field(statement, "source"))
    stack = list(statement.children)
    if statement.type == "variable_declarator":  # a = require("b"), { a } = await import("b")
        value, target = field(statement, "value"), field(statement, "name")
        if not (value and target and text_of(value).startswith(("require(", "await import("))):
            return
        quoted = re.search(r"""(["'])(.*?)\1""", text_of(value))
        module, stack = quoted[2] if quoted else "", [target]
    for part in stack:
        kind = part.type
        if kind.endswith("_specifier") or kind == "pair_pattern":
            name = _text(field(part, "name") or field(part, "key"))
            yield part, _text(field(part, "alias") or field(part, "value")) or name, name, module
        elif module and kind in ("identifier", "*", "shorthand_property_identifier_pattern"):
            yield part, text_of(part), "" if kind == "identifier" else text_of(part), module
        elif kind.startswith("namespace_"):
            yield part, _text(part.children[-1]), "", module
        elif kind.endswith(("_clause", "named_imports", "object_pattern")):
            stack += part.named_children


def _go(statement: Node) -> _Parts:
    module = _text(field(statement, "path"))
    yield statement, _text(field(statement, "name")) or module.rpartition("/")[2], "", module


def _rust(statement: Node) -> _Parts:
    stack = [(part, "") for part in statement.children_by_field_name("argument")]
    for part, prefix in stack:
        if part.type.endswith("use_list"):
            inner = f"{prefix}{_text(field(part, 'path'))}::".lstrip(":")
            stack += [(each, inner) for each in (field(part, "list") or part).named_children]
        elif "comment" not in part.type:
            path, _, alias = text_of(part).partition(" as ")
            module, _, name = (prefix + path).removesuffix("::self").rpartition("::")
            yield part, alias or name, name, module


def _java(statement: Node) -> _Parts:
    path, _, alias = text_of(statement).partition("\n")[0].rstrip("; ").partition(" as ")
    module, _, name = path.rpartition(" ")[2].rpartition(".")
    yield statement, alias or name, name, module


_READERS = {
    "python": ("import_statement import_from_statement", _python),
    **dict.fromkeys(
        ("javascript", "typescript", "tsx"),
        ("import_statement export_statement variable_declarator", _script),
    ),
    "go": ("import_spec", _go),
    "rust": ("use_declaration", _rust),
    "java": ("import_declaration", _java),
    "kotlin": ("import", _java),
}
