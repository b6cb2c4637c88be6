"""Takes a string expression apart into its fixed text and the values that are put into it."""

import re
from bisect import bisect_right
from collections import defaultdict
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from tree_sitter import Node

from brunt.repo.trees import field, text_of
from brunt.rules.catalog import Rule
from brunt.rules.snippets import CALLS, Snippet, parts_of

_STRINGS = {
    *("string", "template_string", "concatenated_string", "string_literal"),
    *("interpreted_string_literal", "raw_string_literal"),
}
_WRAPPERS = {
    *("parenthesized_expression", "reference_expression", "template_substitution"),
    *("tuple", "array", "expression_list"),
}
_OPERATIONS = {"binary_expression", "binary_operator"}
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

# The kinds of node that give a variable its value. Rust and Java append by a call.
_IN_SCRIPTS = "variable_declarator assignment_expression augmented_assignment_expression"
_ASSIGNMENTS = {
    **dict.fromkeys(("javascript", "typescript", "tsx"), _IN_SCRIPTS),
    "python": "assignment augmented_assignment",
    "go": "short_var_declaration assignment_statement var_spec const_spec",
    "rust": "let_declaration assignment_expression compound_assignment_expr call_expression",
    "java": "variable_declarator assignment_expression method_invocation",
}
_BLOCKS = {"block", "statement_block", "class_body", "constructor_body"}
_MOST_STEPS = 500  # for one expression, so that time stays linear in a file of many
_MOST_ASSIGNMENTS = 20  # for one use of a variable
_LONGEST_VALUE = 300


class _Assignment(NamedTuple):
    node: Node
    value: Node
    replaces: bool  # false if it appends


class StringValue(NamedTuple):
    code: str
    path: tuple[Node, ...]  # the variables that lead to the value, then the node that holds it


class StringParts:
    def __init__(self) -> None:
        self.fixed: list[str] = []
        self.values: list[StringValue] = []  # only those that may do harm
        self.assignments: list[Node] = []

    def add_value(self, code: str, path: tuple[Node, ...]) -> None:
        if not _HARMLESS.match(code[:_LONGEST_VALUE]):
            self.values.append(StringValue(code[:_LONGEST_VALUE], path))

    def is_unsafe(self, rule: Rule) -> bool:
        if not self.values or rule.text == "variable":
            return bool(self.values)
        if rule.text == "sql":
            return _SQL.search(" ".join(self.fixed)) is not None
        # A whole command in one variable is mostly a helper that runs what it is given.
        return bool(self.fixed) or any(FROM_OUTSIDE.match(value.code) for value in self.values)


class StringReader:
    def __init__(self, snippet: Snippet) -> None:
        self.snippet = snippet

    def parts(self, expression: Node) -> StringParts:
        parts = StringParts()
        waiting: list[tuple[Node, ...]] = [(expression,)]
        for _ in range(_MOST_STEPS):
            if not waiting:
                return parts
            path = waiting.pop()
            node = path[-1]
            if node.type == "identifier":
                inner = self._follow(text_of(node), path, parts)
            elif node.type == "macro_invocation" and text_of(node).startswith("format!"):
                inner = self._format_macro(path, parts)
            else:
                inner, path = _take_apart(path, parts), path[:-1]
            waiting += [(*path, each) for each in reversed(inner)]
        for path in waiting[-1:]:
            parts.values.append(StringValue(text_of(path[-1])[:_LONGEST_VALUE], path))
        return parts

    @cached_property
    def assignments(self) -> dict[str, list[_Assignment]]:
        """By the text of their targets, in the order of their ends."""
        found = defaultdict(list)
        nodes = self.snippet.find_all(_ASSIGNMENTS[self.snippet.language].split())
        for node in sorted(nodes, key=lambda each: each.end_byte):
            if node.type in CALLS:
                callee, given = field(node, "function") or node, parts_of(field(node, "arguments"))
                receiver, method = field(callee, "object", "value"), field(callee, "name", "field")
                if receiver and text_of(method) in ("append", "push_str") and len(given) == 1:
                    name = text_of(receiver).partition(".")[0].strip()
                    found[name].append(_Assignment(node, given[0], replaces=False))
            elif value := field(node, "right", "value"):
                name = text_of(field(node, "left", "name", "pattern"))
                replaces = text_of(field(node, "operator")) in ("", "=")
                found[name].append(_Assignment(node, value, replaces))
        return dict(found)

    def _format_macro(self, path: tuple[Node, ...], parts: StringParts) -> list[Node]:
        """The arguments of a Rust macro are bare tokens, and its string can name variables."""
        tokens = path[-1].children[-1].children[1:-1]
        inner = []
        for is_comma, group in groupby(tokens, key=lambda token: token.type == ","):
            argument = [] if is_comma else list(group)
            if len(argument) > 1:
                parts.add_value("".join(map(text_of, argument)), path)
            else:
                inner += argument
        for name in re.findall(r"(?<!\{)\{([^\W\d]\w*)[:}]", text_of(tokens[0]) if tokens else ""):
            inner += self._follow(name, path, parts)
        return inner

    def _follow(self, name: str, path: tuple[Node, ...], parts: StringParts) -> list[Node]:
        """The values that a variable may hold: back to an assignment that surely ran."""
        known = self.assignments.get(name, [])
        count = bisect_right(known, path[-1].start_byte, key=lambda each: each.node.end_byte)
        around, floor = set(), 0
        for outer in self.snippet.ancestors(path[-1]) if count else ():
            around.add(outer)
            parameters = field(outer, "parameters", "parameter")
            if parameters and name in re.findall(r"[\w$]+", text_of(parameters)):
                floor = parameters.end_byte
                break
        values = []
        for node, value, replaces in reversed(known[max(0, count - _MOST_ASSIGNMENTS) : count]):
            if node.end_byte < floor:
                break
            may_have_run, surely_ran = self._has_run(node, around)
            if may_have_run and node not in parts.assignments:
                parts.assignments.append(node)
                values.append(value)
            if surely_ran and replaces:
                return values[::-1]
        parts.add_value(name, path)
        return values[::-1]

    def _has_run(self, assignment: Node, around_use: set[Node]) -> tuple[bool, bool]:
        """Whether the assignment can have run before the use, and whether it must have."""
        surely = True
        for outer in self.snippet.ancestors(assignment):
            if outer in around_use:
                return True, surely and outer.type not in ("if_statement", "try_statement")
            if field(outer, "parameters"):
                return False, False
            surely = surely and outer.type not in _BLOCKS and not field(outer, "condition")
        return True, surely


def _take_apart(path: tuple[Node, ...], parts: StringParts) -> list[Node]:
    node = path[-1]
    kind, inner = node.type, parts_of(node)
    if kind in _STRINGS:
        parts.fixed.append(text_of(node)[:2000])
        kinds = ("template_substitution", "interpolation", "string")
        return [child for child in inner if child.type in kinds]
    if kind in _WRAPPERS or (kind in _OPERATIONS and text_of(field(node, "operator")) in "+%"):
        return inner
    if kind == "interpolation":
        return inner[:1]
    if kind in ("keyword_argument", "ternary_expression"):
        return inner[1:]
    if kind == "conditional_expression":  # in Python, the condition stands in the middle
        return inner[::2]
    if kind in CALLS and (formatted := _formatted(node)) is not None:
        return formatted
    parts.add_value(text_of(node), path)
    return []


def _formatted(call: Node) -> list[Node] | None:
    """What a call puts together, if it only formats or converts a string."""
    arguments = field(call, "arguments")
    if arguments is None:
        return None
    callee, given = text_of(call, arguments.start_byte), parts_of(arguments)
    if _FORMATTER.fullmatch(callee) or callee in ("new StringBuilder", "new StringBuffer"):
        return given[:1] if given and _ONLY_NUMBER_VERBS.fullmatch(text_of(given[0])) else given
    if callee.endswith(".join") and not callee.startswith("["):
        return None
    if "." in callee and callee.rpartition(".")[2] in _STRING_METHODS:
        return [*parts_of(field(call, "function") or call)[:1], *given]
    return None
