"""The declarations in a syntax tree. Grammars name their nodes alike, so one table serves all."""

import re
import sys
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise, takewhile
from typing import Literal, NamedTuple

from tree_sitter import Node

from brunt.repo.symbols.definitions import MOST_NESTED
from brunt.repo.trees import field, find, rows_of, text_of

Kind = Literal["function", "type", "value", "table", "column"]

CONSTRUCTORS = ("__init__", "constructor", "initialize", "__construct")
_NODES: dict[Kind, str] = {
    "function": "function_definition function_declaration generator_function_declaration "
    "function_signature method_definition method_signature abstract_method_signature "
    "method_declaration method_elem function_item function_signature_item method singleton_method "
    "constructor_declaration protocol_function_declaration macro_definition preproc_function_def",
    "type": "class_definition class_declaration abstract_class_declaration interface_declaration "
    "type_alias_declaration enum_declaration internal_module type_spec type_alias struct_item "
    "enum_item union_item trait_item impl_item type_item mod_item record_declaration class module "
    "annotation_type_declaration object_declaration class_specifier struct_specifier "
    "enum_specifier struct_declaration trait_declaration protocol_declaration "
    "typealias_declaration object_definition trait_definition type_definition type_alias_statement "
    "alias_declaration",
    "value": "assignment variable_declarator public_field_definition field_definition "
    "property_signature enum_assignment const_spec var_spec field_declaration const_item "
    "static_item enum_variant enum_constant constant_declaration property_declaration enum_entry "
    "class_parameter enumerator preproc_def declaration enum_member_declaration const_element "
    "enum_case val_definition var_definition variable_assignment assignment_statement",
}
_KINDS = {node: kind for kind, nodes in _NODES.items() for node in nodes.split()}
# Nothing in these can be named from outside.
_OPAQUE = re.compile(
    r"lambda|^arrow_|func_literal|initializer$|secondary_constructor|_expression$|^call$|string"
    r"|comment|import|^decorator$|annotation$|^modifiers$|attribute|type_(param|argum)|^for_"
)
_is_opaque = cache(_OPAQUE.search)
_NAME_LEAF = re.compile(r"identifier(_pattern)?$|^(constant|name|variable_name|word)$")
_NAME_HOLDER = re.compile(
    r"declarator$|pattern(_list)?$|^(variable_(declaration|list|name)|property_element|type)$"
    r"|^generic_type$|^(qualified|scoped_type)_identifier$|_index_expression$"
)
_FUNCTION_VALUES = ("arrow_function", "function_expression")
_PARAMETER_LISTS = ("function_value_parameters", "primary_constructor")
_VARIADIC = re.compile(r"\.\.\.|^(vararg|params)\b|^\*|\*$")
_OPTIONAL = re.compile(r"=(?!>)|^\w+\?")


class Declaration(NamedTuple):
    name: str
    owner: str  # the types around it, dotted; empty at the top level
    kind: Kind
    first: int  # rows
    last: int
    signature: str = ""  # the text before the body of a function or a type
    parameters: tuple[str, ...] | None = None
    exported: bool = False  # by a script's `export`
    decorators: tuple[str, ...] = ()  # Python's

    @property
    def qualified_name(self) -> str:
        return f"{self.owner}.{self.name}" if self.owner else self.name

    def takes(self, arguments: int) -> bool:
        if self.parameters is None:
            return True
        fixed = [each for each in self.parameters if not _VARIADIC.search(each)]
        most = len(fixed) if len(fixed) == len(self.parameters) else sys.maxsize
        required = list(takewhile(lambda each: not _OPTIONAL.search(each), fixed))
        inherits_defaults = {"override", "fun"} <= set(self.signature.split())  # Kotlin
        return (inherits_defaults or len(required) <= arguments) and arguments <= most


def find_declarations(language: str, root: Node, places: Sequence[int]) -> list[Declaration]:
    found = []
    counted = root.type != "module"  # Python's calls are bound to the signature instead
    stack = [(node, root, "", False) for node in reversed(root.named_children)]
    while stack:
        node, parent, owner, exported = stack.pop()
        label = node.type
        kind = _KINDS.get(label)
        if label == "property_identifier" and parent.type == "enum_body":
            kind = "value"
        if label == "formal_parameter" or (label.endswith("_parameter") and _is_field(node)):
            kind = "value"  # of a record
        if kind is None:
            if not _is_opaque(label):
                exported |= label == "export_statement"
                stack += [(n, node, owner, exported) for n in reversed(node.named_children)]
            continue
        names = list(_names(node))
        value = field(node, "value") if kind == "value" else None
        function = value if value and value.type in _FUNCTION_VALUES else None
        if receiver := _receiver(node):
            owner = re.findall(r"\w+", f"_ {text_of(receiver).partition('[')[0]}")[-1]
        inner = ".".join(filter(None, [owner, *names[:1]]))
        if (kind == "type" or (value and value.type == "object")) and inner.count(
            "."
        ) < MOST_NESTED:
            parts = (value or node).named_children
            stack += [(n, node, inner, False) for n in reversed(parts)]
        elif names and names[0] in CONSTRUCTORS:
            stack += [(n, node, owner, False) for n in reversed(_own_fields(language, node))]
        elif (right := field(node, "right")) and right.type == label:  # a = b = 1
            stack.append((right, node, owner, exported))
        if label == "impl_item" or (label.endswith("_specifier") and not field(node, "body")):
            continue
        rows = rows_of(node, places)
        kind = "function" if function else kind
        signature = "" if kind == "value" else _signature(function or node)
        parameters = _parameters(function or node) if kind == "function" and counted else None
        marks = parent.named_children[:-1] if parent.type == "decorated_definition" else []
        decorators = tuple(text_of(each) for each in marks if each.type == "decorator")
        found += [
            Declaration(name, owner, kind, *rows, signature, parameters, exported, decorators)
            for name in names
        ]
    return found


def _names(node: Node) -> Iterator[str]:
    """The names that a declaration gives, through patterns and declarators."""
    stack = [node]
    while stack:
        node = stack.pop()
        label = node.type
        if not node.child_count and _NAME_LEAF.search(label):
            yield text_of(node)
        elif label == "attribute" and text_of(node).rpartition(".")[0] == "self":
            yield text_of(node)[5:]
        elif label in _KINDS or _NAME_HOLDER.search(label) or label.endswith("parameter"):
            stack += reversed(_name_parts(node))


def _name_parts(node: Node) -> list[Node]:
    label = node.type
    if label in ("impl_item", "generic_type", "pair_pattern") and (
        part := field(node, "type", "value")
    ):
        return [part]
    for name in ("declarator", "name", "left", "pattern", "property"):
        if parts := node.children_by_field_name(name):
            return [part for part in parts if part.is_named]
    parts = node.named_children
    if "pattern" in label or label in ("variable_list", "variable_declaration"):
        return parts
    named = (p for p in parts if _NAME_LEAF.search(p.type) or _NAME_HOLDER.search(p.type))
    return [part for part in named if part.type != "value_binding_pattern"][:1]


def _receiver(node: Node) -> Node | None:
    """The type that a Go method or a Kotlin extension belongs to."""
    for part, after in pairwise(node.children):
        if after.type == "." and part.type in ("user_type", "nullable_type"):
            return part
    return field(node, "receiver")


def _is_field(parameter: Node) -> bool:
    return any(part.type in ("accessibility_modifier", "readonly") for part in parameter.children)


def _own_fields(language: str, constructor: Node) -> list[Node]:
    """Python's `self.a = 1` and TypeScript's `private a`."""
    if language == "python":
        assigned = find(language, constructor, "(assignment) @found")
        return [each for each in assigned if text_of(each).startswith("self.")]
    parameters = field(constructor, "parameters")
    return list(filter(_is_field, parameters.named_children)) if parameters else []


def _signature(node: Node) -> str:
    body = field(node, "body")
    end = node.end_byte
    for part in node.children:
        if part.type.endswith("_body") or (body and part == body):
            break
        if "comment" not in part.type:
            end = part.end_byte
    text = text_of(node, end)
    return text if body or "(" in text.partition("\n")[0] else text.partition("{\n")[0]


def _parameters(function: Node) -> tuple[str, ...] | None:
    """One text for each argument that a call gives."""
    holder = field(field(function, "declarator") or function, "parameters") or next(
        (part for part in function.named_children if part.type in _PARAMETER_LISTS), None
    )
    if holder is None:
        return None
    texts = [""]
    for part in holder.children:
        if (label := part.type) == ",":
            texts.append("")
        elif label not in ("(", ")", "self_parameter") and "comment" not in label:
            # In Go, `a, b int` is one node.
            names = part.children_by_field_name("name") if label == "parameter_declaration" else []
            texts[-1] += f"{text_of(part)} "
            texts += texts[-1:] * (len(names) - 1)
    tidy = (" ".join(text.split()) for text in texts)
    return tuple(text for text in tidy if not re.match(r"$|void$|(this|(mut )?self) ?:", text))
