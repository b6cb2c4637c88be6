"""Takes a string expression apart into its fixed text and the values that are put into it."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from ast_grep_py import SgNode

_STRINGS = {
    *("string", "template_string", "concatenated_string", "string_literal"),
    *("interpreted_string_literal", "raw_string_literal"),
}
_WRAPPERS = {
    *("parenthesized_expression", "reference_expression", "template_substitution", "tuple"),
    "expression_list",
    "array",
}
_OPERATIONS = {"binary_expression", "binary_operator"}
CALLS = {"call_expression", "call", "method_invocation", "object_creation_expression"}
_FORMATTER = re.compile(r"fmt\.Sprintf?|(?:String|util|MessageFormat)\.format|String::from")
_ONLY_NUMBER_VERBS = re.compile(r"""["`][^%]*(?:%d[^%]*)+["`]""")
_STRING_METHODS = {
    *("format", "formatted", "concat", "join", "append", "toString", "trim", "strip"),
    *("as_str", "to_string", "to_owned"),
}
# Constants, numbers, lists of placeholders, and values that were escaped or made numbers.
_HARMLESS = re.compile(
    r"""(?:(?:[A-Z]\w*|self|this|cls|config|constants|settings|process\.env)(?:\.|::))*"""
    r"""_?[A-Z][A-Z0-9_]+$|[\d.]+$|(?:true|false|null|None|__\w+)$"""
    r"""|[\w.:]*(?:[eE]scape|(?<![uU]n)[qQ]uote|[sS]aniti[sz]e)\w*\("""
    r"""|(?:qn|int|float|len|Number|parseInt|parseFloat|strconv\.(?:Itoa|Atoi|FormatInt)"""
    r"""|Integer\.parseInt|Long\.parseLong)\([^()]*\)$|[\w.]*(?i:placeholders?)$"""
    r"""|(?=.*(?:[jJ]oin|[rR]epeat)).*["'`] ?,? ?(?:\?|%s),? ?["'`]"""
)
_SQL = re.compile(
    r"\b(?:select\s.{0,500}\bfrom|insert\s+into|update\s.{0,200}\bset|delete\s+from"
    r"|(?:drop|alter|create|truncate)\s+table|order\s+by|where\s.{0,200}(?:=|\blike\b|\bin\b))",
    re.IGNORECASE | re.DOTALL,
)
FROM_OUTSIDE = re.compile(
    r"(?:(?:self|this|ctx|flask)\.)?(?:req|request)\.|(?:\w+\.)?argv\b|os\.Args\b|input\("
    r"|(?:ctx|event)(?:\.|\[.)(?:query|params|body)|(?:window\.)?location\.(?:hash|search)"
    r"|[\w.]+\.(?:(?:Post)?FormValue|PathValue|URL\.Query|getParameter|searchParams|recv)\b"
)

# For each grammar: a kind of node that gives a variable its value, and its two fields.
_SCRIPT_ASSIGNMENTS = {
    "variable_declarator": ("name", "value"),
    "assignment_expression": ("left", "right"),
    "augmented_assignment_expression": ("left", "right"),
}
_ASSIGNMENTS = {
    "python": {"assignment": ("left", "right"), "augmented_assignment": ("left", "right")},
    "javascript": _SCRIPT_ASSIGNMENTS,
    "typescript": _SCRIPT_ASSIGNMENTS,
    "tsx": _SCRIPT_ASSIGNMENTS,
    "go": {
        "short_var_declaration": ("left", "right"),
        "assignment_statement": ("left", "right"),
        "var_spec": ("name", "value"),
        "const_spec": ("name", "value"),
    },
    "rust": {
        "let_declaration": ("pattern", "value"),
        "assignment_expression": ("left", "right"),
        "compound_assignment_expr": ("left", "right"),
    },
    "java": {"variable_declarator": ("name", "value"), "assignment_expression": ("left", "right")},
}
_APPENDS = {"java": "$NAME.append($VALUE)", "rust": "$NAME.push_str($VALUE)"}
_BLOCKS = {"block", "statement_block", "class_body", "constructor_body"}
_MOST_STEPS = 500  # for one expression, so that time stays linear in a file of many


class _Assignment(NamedTuple):
    end: int
    node: SgNode
    value: SgNode
    replaces: bool


class Value(NamedTuple):
    code: str
    path: tuple[SgNode, ...]  # the variables that lead to it, then the node that holds it

    @property
    def node(self) -> SgNode:
        return self.path[-1]


@dataclass
class Parts:
    fixed: list[str] = field(default_factory=list)
    values: list[Value] = field(default_factory=list)  # those that may do harm
    assignments: list[SgNode] = field(default_factory=list)
    path: tuple[SgNode, ...] = ()  # to the node that is being taken apart

    def is_unsafe(self, demand: str) -> bool:
        if not self.values or demand == "variable":
            return bool(self.values)
        if demand == "sql":
            return _SQL.search(" ".join(self.fixed)) is not None
        # A whole command in one variable is mostly a helper that runs what it is given.
        return bool(self.fixed) or any(FROM_OUTSIDE.match(value.code) for value in self.values)


@dataclass(frozen=True)
class Strings:
    root: SgNode
    language: str

    def parts(self, expression: SgNode) -> Parts:
        parts = Parts()
        followed: set[int] = set()
        waiting: list[tuple[SgNode, ...]] = [(expression,)]
        for _ in range(_MOST_STEPS):
            if not waiting:
                return parts
            parts.path = waiting.pop()
            node, lead = parts.path[-1], parts.path
            if node.kind() == "identifier":
                inner = self._follow(node.text(), node, parts, followed)
            elif node.kind() == "macro_invocation" and node.text().startswith("format!"):
                inner = self._format_macro(node, parts, followed)
            else:
                inner, lead = _take_apart(node, parts), lead[:-1]
            waiting += [(*lead, each) for each in reversed(inner)]
        parts.values += [Value(path[-1].text()[:300], path) for path in waiting[-1:]]
        return parts

    def _format_macro(self, node: SgNode, parts: Parts, followed: set[int]) -> list[SgNode]:
        """A macro's arguments are bare tokens, and its string can name variables."""
        tokens = node.children()[-1].children()[1:-1]
        arguments: list[list[SgNode]] = [[]]
        for token in tokens:
            if token.kind() == ",":
                arguments.append([])
            else:
                arguments[-1].append(token)
        inner = [argument[0] for argument in arguments if len(argument) == 1]
        for argument in arguments:
            if len(argument) > 1:
                _add_value("".join(token.text() for token in argument), parts)
        for name in re.findall(r"(?<!\{)\{([^\W\d]\w*)[:}]", tokens[0].text() if tokens else ""):
            inner += self._follow(name, node, parts, followed)
        return inner

    def _follow(self, name: str, use: SgNode, parts: Parts, followed: set[int]) -> list[SgNode]:
        """The values that a variable may hold: back to an assignment that surely ran."""
        around = set()
        for outer in use.ancestors():
            around.add(_place(outer))
            parameters = outer.field("parameters") or outer.field("parameter")
            if parameters and name in re.findall(r"[\w$]+", parameters.text()):
                floor = parameters.range().end.index
                break
        else:
            floor = 0
        known = self.assignments.get(name, [])
        count = bisect_left(known, use.range().start.index + 1, key=lambda found: found.end)
        values = []
        for end, node, value, replaces in reversed(known[max(0, count - 20) : count]):
            if end < floor:
                break
            in_reach, surely_ran = _reach(node, around)
            if in_reach and end not in followed:
                followed.add(end)
                parts.assignments.append(node)
                values.append(value)
            if surely_ran and replaces:
                return values[::-1]
        _add_value(name, parts)
        return values[::-1]

    @cached_property
    def assignments(self) -> dict[str, list[_Assignment]]:
        found = defaultdict(list)
        for name, node, value, replaces in self._each_assignment():
            found[name].append(_Assignment(node.range().end.index, node, value, replaces))
        return {name: sorted(all_, key=lambda one: one.end) for name, all_ in found.items()}

    def _each_assignment(self) -> Iterator[tuple[str, SgNode, SgNode, bool]]:
        kinds = _ASSIGNMENTS[self.language]
        for node in self.root.find_all(any=[{"kind": kind} for kind in kinds]):
            name, value = (node.field(side) for side in kinds[node.kind()])
            operator = node.field("operator")
            if name and value:
                yield name.text(), node, value, not operator or operator.text() == "="
        if pattern := _APPENDS.get(self.language):
            for node in self.root.find_all(pattern=pattern):
                yield node["NAME"].text().partition(".")[0].strip(), node, node["VALUE"], False


def _place(node: SgNode) -> tuple[int, str]:
    return node.range().start.index, node.kind()


def _reach(assignment: SgNode, around_use: set[tuple[int, str]]) -> tuple[bool, bool]:
    """Whether the assignment can have run before the use, and whether it must have."""
    surely = True
    for outer in assignment.ancestors():
        if _place(outer) in around_use:
            return True, surely and outer.kind() not in ("if_statement", "try_statement")
        if outer.field("parameters"):
            return False, False
        surely = surely and outer.kind() not in _BLOCKS and not outer.field("condition")
    return True, surely


def _take_apart(node: SgNode, parts: Parts) -> list[SgNode]:
    kind = node.kind()
    inner = [child for child in node.named_children() if "comment" not in child.kind()]
    operator = node.field("operator")
    if kind in _STRINGS:
        parts.fixed.append(node.text()[:2000])
        kinds = ("template_substitution", "interpolation", "string")
        return [child for child in inner if child.kind() in kinds]
    if kind in _WRAPPERS or (kind in _OPERATIONS and operator and operator.text() in "+%"):
        return inner
    if kind == "interpolation":
        return inner[:1]
    if kind in ("keyword_argument", "ternary_expression"):
        return inner[1:]
    if kind == "conditional_expression":  # Python's has its condition in the middle
        return inner[::2]
    if kind in CALLS and (formatted := _formatted(node)) is not None:
        return formatted
    _add_value(node.text(), parts)
    return []


def _formatted(call: SgNode) -> list[SgNode] | None:
    """What a call puts together, if it only formats or converts a string."""
    arguments = call.field("arguments")
    if arguments is None:
        return None
    callee = call.text()[: arguments.range().start.index - call.range().start.index]
    if _FORMATTER.fullmatch(callee) or callee in ("new StringBuilder", "new StringBuffer"):
        given = arguments.named_children()
        return given[:1] if given and _ONLY_NUMBER_VERBS.fullmatch(given[0].text()) else given
    if callee.endswith(".join") and not callee.startswith("["):
        return None
    receiver = (call.field("function") or call).named_children()[:1]
    if "." in callee and callee.rpartition(".")[2] in _STRING_METHODS:
        return [*receiver, *arguments.named_children()]
    return None


def _add_value(code: str, parts: Parts) -> None:
    if not _HARMLESS.match(code[:300]):
        parts.values.append(Value(code[:300], parts.path))
