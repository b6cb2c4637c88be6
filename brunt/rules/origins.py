"""Traces a value back, within its file, to where it comes from."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

from tree_sitter import Node

from brunt.repo.trees import field, text_of
from brunt.rules.guards import Guards
from brunt.rules.hits import words_of
from brunt.rules.snippets import CALLS, parts_of
from brunt.rules.strings import FROM_OUTSIDE, StringReader, StringValue

# Functions and methods whose result is as dangerous as what they are given.
CONVERTERS = re.compile(
    r"str|String|bytes|text|get|read|loads|parse|from|join|Join|split|slice|map|items|values"
    r"|(?:to_?)?(?i:lower|upper)(?:case|Case)?|[lr]?strip|[tT]rim\w*|toString|unquote\w*"
    r"|(?:urlsafe_)?(?:b64)?(?:de|en)code|decodeURI\w*|basename|abspath|resolve|Path|BytesIO"
)
_RECEIVERS = ("object", "operand", "value")  # the fields that hold `a` in `a.b` and `a[b]`
_EITHER = re.compile(r"or|and|\|\||&&|\?\?|/")
_PASS_ON = {"await", "await_expression", "as_expression", "non_null_expression", "list"}
_ROUTE = re.compile(r"@[\w.]*(?:\.(?:route|get|post|put|patch|delete)|Mapping)\(")
_NARROW_TYPE = re.compile(
    r"\b(?:u?int\d+|[iuf](?:8|16|32|64|size)|long|double|bool|boolean|number|float|int|Integer|Long"
    r"""|Literal|UUID)\b|["'] *\| *["']"""
)
_EXPORT = re.compile(r"\bexports?\b(?:[\w. =]*\{[^{}]*\}|[^\n(]*)")
_CALL = {"python": "call", "java": "method_invocation"}
_ARGUMENTS = ("arguments", "argument_list")
_MOST_STEPS = 60
_MOST_CALLS = 10


class ValueOrigin(IntEnum):
    OTHER = 0  # checked, made by the program, or not known
    INDIRECT = 1  # a part of a parameter, or a parameter that its own file fills or limits
    PARAMETER = 2
    REQUEST = 3


class _Step(NamedTuple):
    origin: ValueOrigin = ValueOrigin.OTHER  # what the value is itself
    sources: Sequence[Node | None] = ()  # what it is made from
    is_part: bool = False  # whether it is only a part of those, such as a field


class OriginTracer:
    def __init__(self, strings: StringReader) -> None:
        self._strings, self._snippet = strings, strings.snippet
        self._guards = Guards(self._snippet)

    def of(self, value: StringValue) -> ValueOrigin:
        found = ValueOrigin.OTHER
        waiting = [(value, ValueOrigin.PARAMETER)]  # each with the most that a parameter counts for
        for _ in range(_MOST_STEPS):
            if not waiting:
                break
            value, most = waiting.pop()
            if self._is_checked(value):
                continue
            step = self._step(value)
            if step.origin == ValueOrigin.REQUEST:
                return step.origin
            found = max(found, min(step.origin, most))
            most = ValueOrigin.INDIRECT if step.is_part else most
            for source in filter(None, step.sources):
                waiting += [(each, most) for each in self._strings.parts(source).values]
        return found

    def _is_checked(self, value: StringValue) -> bool:
        codes = [*map(text_of, value.path[:-1]), value.code]
        uses = (value.path[0], value.path[-1])
        return any(self._guards.cover(code, use) for code in codes for use in uses)

    def _step(self, value: StringValue) -> _Step:
        node = value.path[-1]
        if FROM_OUTSIDE.match(value.code):
            return _Step(ValueOrigin.REQUEST)
        if node.type in ("identifier", "macro_invocation"):
            return self._variable(value.code.partition(".")[0], node)
        if node.type in _PASS_ON or _EITHER.fullmatch(text_of(field(node, "operator"))):
            return _Step(sources=parts_of(node))
        if node.type in CALLS:
            return _Step(sources=_converted(node))
        return _Step(sources=[field(node, *_RECEIVERS, "body")], is_part=True)

    def _variable(self, name: str, use: Node) -> _Step:
        if name in ("self", "cls"):
            return _Step()
        for outer in self._snippet.ancestors(use):
            if source := _looped_over(name, outer):
                return _Step(sources=[source], is_part=True)
            parameters = field(outer, "parameters", "parameter")
            if parameters and name in words_of(text_of(parameters)):
                return self._parameter(name, outer, parameters)
            is_scope = parameters or outer == self._snippet.root
            if is_scope and (source := self._unpacked(name, use, outer)):
                return _Step(sources=[source], is_part=True)
        # A hunk may not show the parameters of its function.
        is_known = self._snippet.file.whole or name in self._strings.assignments
        return _Step(ValueOrigin.OTHER if is_known else ValueOrigin.PARAMETER)

    def _parameter(self, name: str, function: Node, parameters: Node) -> _Step:
        declared = [text_of(each) for each in parts_of(parameters)] or [name]
        text = next((each for each in declared if name in words_of(each)), declared[0])
        hint, has_default, _ = text.replace(name, "", 1).partition("=")
        outer = function.parent or function
        header = outer if outer.type == "decorated_definition" else function
        is_route = _ROUTE.search(self._snippet.text_until(header, parameters.start_byte))
        if _NARROW_TYPE.search(hint):
            # Python does not enforce a hint, though web frameworks do.
            is_enforced = is_route or self._snippet.language != "python" or "Literal" in hint
            return _Step(ValueOrigin.OTHER if is_enforced else ValueOrigin.INDIRECT)
        if is_route:
            return _Step(ValueOrigin.REQUEST)
        if outer.type in _ARGUMENTS and (call := outer.parent):
            # A callback is taken to get parts of the object that it is passed to.
            receiver = field(field(call, "function") or call, *_RECEIVERS)
            return _Step(sources=[receiver], is_part=True)
        given = self._arguments(function, name, declared.index(text))
        if given is None:
            return _Step(ValueOrigin.INDIRECT if has_default else ValueOrigin.PARAMETER)
        is_public = self._is_public(function, parameters)
        return _Step(ValueOrigin.INDIRECT if is_public else ValueOrigin.OTHER, given)

    def _unpacked(self, name: str, use: Node, scope: Node) -> Node | None:
        """The value that `name` was last taken from, as in `a, b = value` or `{a} = value`."""
        known = self._unpackings.get(name, [])
        count = bisect_left(known, use.start_byte, key=lambda each: each.end_byte)
        last = known[count - 1] if count else None
        return last if last and last.start_byte >= scope.start_byte else None

    @cached_property
    def _unpackings(self) -> dict[str, list[Node]]:
        found: dict[str, list[Node]] = defaultdict(list)
        for target, assignments in self._strings.assignments.items():
            if "," in target or target.startswith(("{", "[")):
                for name in words_of(target):
                    found[name] += [each.value for each in assignments]
        return {
            name: sorted(nodes, key=lambda each: each.start_byte) for name, nodes in found.items()
        }

    def _arguments(self, function: Node, name: str, place: int) -> list[Node] | None:
        """What the file's calls pass for one parameter, or None if the file makes no call."""
        calls = [
            call
            for call in self._calls.get(self._name_of(function), [])[:_MOST_CALLS]
            if not function.start_byte <= call.start_byte < function.end_byte
        ]
        if re.match(r"\(\s*(?:&(?:mut )?)?(?:self|cls)\b", text_of(field(function, "parameters"))):
            place -= 1
        keyword = re.compile(rf"{re.escape(name)} *=[^=]")
        found = []
        for call in calls:
            given = parts_of(field(call, "arguments") or call)
            named = [each for each in given if keyword.match(text_of(each))]
            found += named or given[place : place + 1]
        return found if calls else None

    @cached_property
    def _calls(self) -> dict[str, list[Node]]:
        found = defaultdict(list)
        for call in self._snippet.find_all([_CALL.get(self._snippet.language, "call_expression")]):
            if callee := field(call, "name", "function"):
                found[re.split(r"[.:]", text_of(callee)[-100:])[-1]].append(call)
        return found

    def _is_public(self, function: Node, parameters: Node) -> bool:
        name = self._name_of(function)
        header = self._snippet.text_until(function, parameters.start_byte)
        match self._snippet.language:
            case "python":
                return not name.startswith("_")
            case "go":
                return name[:1].isupper()
            case "rust":
                return header.startswith("pub")
            case "java":
                return "private " not in header
        return function.type == "method_definition" or name in self._exported

    @cached_property
    def _exported(self) -> frozenset[str]:
        return frozenset(words_of(" ".join(_EXPORT.findall(self._snippet.text))))

    def _name_of(self, function: Node) -> str:
        """The function's own name, or that of the variable that it is assigned to."""
        holders = (function, *self._snippet.ancestors(function)[:2])
        names = filter(None, (field(each, "name", "left") for each in holders))
        return text_of(next(names, None)).rpartition(".")[2]


def _converted(call: Node) -> list[Node | None]:
    """What the call's result is made from, if it only converts that."""
    callee, arguments = field(call, "function") or call, field(call, "arguments")
    name = "".join(words_of(text_of(field(call, "name") or callee)[-100:])[-1:])
    if not CONVERTERS.fullmatch(name):
        return []
    receiver = field(callee, *_RECEIVERS)
    if not arguments or name == "get":  # a key chooses the result, and is no part of it
        return [receiver]
    return [receiver, *(parts_of(arguments) if arguments.type in _ARGUMENTS else [arguments])]


def _looped_over(name: str, node: Node) -> Node | None:
    """What a loop or a comprehension takes `name` from."""
    if not re.search("for_|comprehension|generator_exp", node.type):
        return None
    for loop in (node, *(each for each in node.children if each.type.endswith("_clause"))):
        if name in words_of(text_of(field(loop, "left", "pattern", "name"))):
            return field(loop, "right", "value")
    return None
