"""The functions and types of a file. Stored fingerprints hold their names, which must stay."""

from collections.abc import Sequence
from dataclasses import dataclass

from tree_sitter import Node

from brunt.repo.trees import field, find_all, text_of

_JS_FUNCTIONS = "function_declaration generator_function_declaration method_definition"
_TS_TYPES = (
    "class_declaration abstract_class_declaration interface_declaration type_alias_declaration "
    "enum_declaration"
)
# Per language: the node kinds of functions, then those of types.
_KINDS = {
    "python": ("function_definition", "class_definition"),
    "javascript": (_JS_FUNCTIONS, "class_declaration"),
    "typescript": (_JS_FUNCTIONS, _TS_TYPES),
    "tsx": (_JS_FUNCTIONS, _TS_TYPES),
    "go": ("function_declaration method_declaration", "type_spec"),
    "rust": (
        "function_item function_signature_item",
        "struct_item enum_item trait_item impl_item type_item mod_item",
    ),
    "java": (
        "method_declaration constructor_declaration",
        "class_declaration interface_declaration enum_declaration record_declaration",
    ),
    "kotlin": ("function_declaration", "class_declaration object_declaration"),
    "c": ("function_definition", ""),
    "cpp": ("function_definition", "class_specifier"),
    "csharp": (
        "method_declaration constructor_declaration",
        "class_declaration interface_declaration struct_declaration",
    ),
    "ruby": ("method singleton_method", "class module"),
    "php": ("function_definition method_declaration", "class_declaration interface_declaration"),
    "swift": ("function_declaration", "class_declaration protocol_declaration"),
    "scala": ("function_definition", "class_definition object_definition trait_definition"),
    "bash": ("function_definition", ""),
    "lua": ("function_declaration", ""),
}
_SCRIPTS = ("javascript", "typescript", "tsx")
# In scripts a function is often a value, named by what it is assigned to.
_FUNCTION_VALUES = ("arrow_function", "function_expression")
# Each definition holds the names of those around it, so deeper ones are left out.
MOST_NESTED = 50


@dataclass(frozen=True)
class Definition:
    name: str
    owner: str  # the names of the definitions around it, dotted; empty at the top level
    is_function: bool
    is_local: bool  # inside a function, so no other file can use it
    signature: str
    first: int
    signature_last: int
    last: int

    @property
    def qualified_name(self) -> str:
        return ".".join(filter(None, (self.owner, self.name)))


def find_definitions(language: str, root: Node, places: Sequence[int]) -> tuple[Definition, ...]:
    """Definitions in order of their start. `places[n]` stands for line n, counted from 0."""
    type_kinds = _KINDS[language][1].split()
    found: list[Definition] = []
    around: list[tuple[int, Definition]] = []
    kinds = " ".join(_KINDS[language]).split()
    kinds += _FUNCTION_VALUES if language in _SCRIPTS else ()
    for node in find_all(language, root, kinds):
        while around and around[-1][0] <= node.start_byte:
            around.pop()
        if len(around) >= MOST_NESTED:
            continue
        outer = around[-1][1] if around else None
        name, signature = _name(node), _signature(node)
        first = node.start_point.row
        last = min(node.end_point.row, len(places) - 1)
        definition = Definition(
            name=name,
            owner=outer.qualified_name if outer else "",
            is_function=node.type not in type_kinds,
            is_local=bool(outer and (outer.is_function or outer.is_local)),
            signature=signature,
            first=places[min(first, last)],
            signature_last=places[min(first + signature.count("\n"), last)],
            last=places[last],
        )
        if name:
            found.append(definition)
        around.append((node.end_byte, definition))
    return tuple(found)


def _name(node: Node) -> str:
    if node.type in _FUNCTION_VALUES and (holder := node.parent):
        named = field(holder, "name", "key", "left")
        return text_of(named).rpartition(".")[2] if named else ""
    while declarator := field(node, "declarator"):
        node = declarator
    named = field(node, "name") or (field(node, "type") if node.type == "impl_item" else None)
    if named is None:
        candidates = node.named_children or [node]
        named = next((part for part in candidates if part.type.endswith("identifier")), None)
    return text_of(named).partition("<")[0] if named else ""


def _signature(node: Node) -> str:
    """The text before the body, without the comments that may open the body."""
    body = field(node, "body")
    if body is None:
        return text_of(node).partition("\n")[0]
    end = body.prev_sibling
    while end and "comment" in end.type:
        end = end.prev_sibling
    if end is None:
        return ""
    return text_of(node, end.end_byte)
