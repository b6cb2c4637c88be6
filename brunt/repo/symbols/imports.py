"""The names that a file takes from other modules."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from ast_grep_py import SgNode

_Parts = Iterator[tuple[SgNode, str, str, str]]  # the node, then an Import's first three fields


class Import(NamedTuple):
    local: str  # what this file calls it
    name: str  # what the module calls it: empty for the module itself, "*" for all that it has
    module: str  # as it is written; empty in `export { a }`
    row: int
    offered: bool  # other files can import it from this one


def find_imports(
    root: SgNode, language: str | None, row_at: Callable[[int], int]
) -> Iterator[Import]:
    if language not in _READERS:
        return
    kinds, read = _READERS[language]
    for statement in root.find_all(kind=kinds):
        offered = language == "python" or statement.text().startswith(("export", "pub"))
        for node, local, name, module in read(statement):
            yield Import(local, name, module, row_at(node.range().start.index), offered)


def _text(node: SgNode | None) -> str:
    return node.text().strip("\"'`") if node else ""


def _python(statement: SgNode) -> _Parts:
    module = _text(statement.field("module_name"))
    if statement.text().endswith("*"):
        yield statement, "*", "*", module
    for part in statement.field_children("name"):
        name = _text(part.field("name") or part)
        local = _text(part.field("alias")) or name.rpartition(".")[2]
        yield (part, local, name, module) if module else (part, local, "", name)


def _script(statement: SgNode) -> _Parts:
    module = _text(statement.field("source"))
    stack = statement.children()
    if statement.kind() == "variable_declarator":  # a = require("b"), { a } = await import("b")
        value, target = statement.field("value"), statement.field("name")
        if not (value and target and value.text().startswith(("require(", "await import("))):
            return
        module, stack = _text(value.find(kind="string")), [target]
    for part in stack:
        kind = part.kind()
        if kind.endswith("_specifier") or kind == "pair_pattern":
            name = _text(part.field("name") or part.field("key"))
            yield part, _text(part.field("alias") or part.field("value")) or name, name, module
        elif module and kind in ("identifier", "*", "shorthand_property_identifier_pattern"):
            yield part, part.text(), "" if kind == "identifier" else part.text(), module
        elif kind.startswith("namespace_"):
            yield part, _text(part.children()[-1]), "", module
        elif kind.endswith(("_clause", "named_imports", "object_pattern")):
            stack += part.named_children()


def _go(statement: SgNode) -> _Parts:
    module = _text(statement.field("path"))
    yield statement, _text(statement.field("name")) or module.rpartition("/")[2], "", module


def _rust(statement: SgNode) -> _Parts:
    stack = [(part, "") for part in statement.field_children("argument")]
    for part, prefix in stack:
        if part.kind().endswith("use_list"):
            inner = f"{prefix}{_text(part.field('path'))}::".lstrip(":")
            stack += [(each, inner) for each in (part.field("list") or part).named_children()]
        elif "comment" not in part.kind():
            path, _, alias = part.text().partition(" as ")
            module, _, name = (prefix + path).removesuffix("::self").rpartition("::")
            yield part, alias or name, name, module


def _java(statement: SgNode) -> _Parts:
    path, _, alias = statement.text().partition("\n")[0].rstrip("; ").partition(" as ")
    module, _, name = path.rpartition(" ")[2].rpartition(".")
    yield statement, alias or name, name, module


_READERS = {
    "python": ("import_statement, import_from_statement", _python),
    **dict.fromkeys(
        ("javascript", "typescript", "tsx"),
        ("import_statement, export_statement, variable_declarator", _script),
    ),
    "go": ("import_spec", _go),
    "rust": ("use_declaration", _rust),
    "java": ("import_declaration", _java),
    "kotlin": ("import_header", _java),
}
