"""Traces a value back, within its file, to where it comes from."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

from ast_grep_py import SgNode

from brunt.rules.callers import Callers
from brunt.rules.guards import Guards
from brunt.rules.pieces import words_of
from brunt.rules.strings import CALLS, FROM_OUTSIDE, Strings, Value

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
_MOST_STEPS = 60


class Origin(IntEnum):
    OTHER = 0  # checked, made by the program, or not known
    INDIRECT = 1  # a part of a parameter, or a parameter that its own file fills or limits
    PARAMETER = 2
    REQUEST = 3


@dataclass(frozen=True)
class Origins:
    strings: Strings
    whole: bool  # false for a hunk, which may not show a function's parameters

    def of(self, value: Value) -> Origin:
        found = Origin.OTHER
        waiting = [(value, Origin.PARAMETER)]  # each with the most that a parameter counts for
        for _ in range(_MOST_STEPS):
            if not waiting:
                break
            value, most = waiting.pop()
            if self._is_checked(value):
                continue
            if FROM_OUTSIDE.match(value.code):
                return Origin.REQUEST
            origin, sources, is_part = self._step(value)
            if origin == Origin.REQUEST:
                return origin
            found = max(found, min(origin, most))
            most = min(most, Origin.INDIRECT) if is_part else most
            waiting += [(one, most) for node in sources for one in self.strings.parts(node).values]
        return found

    @cached_property
    def _guards(self) -> Guards:
        return Guards(self.strings)

    def _is_checked(self, value: Value) -> bool:
        codes = [*(node.text() for node in value.path[:-1]), value.code]
        uses = (value.path[0], value.node)
        return any(self._guards.cover(code, use) for code in codes for use in uses)

    def _step(self, value: Value) -> tuple[Origin, list[SgNode], bool]:
        """What the value is itself, what it is made from, and whether it is only a part of that."""
        node = value.node
        if node.kind() in ("identifier", "macro_invocation"):
            return self._name(value.code.partition(".")[0], node)
        operator = node.field("operator")
        if node.kind() in _PASS_ON or (operator and _EITHER.fullmatch(operator.text())):
            return Origin.OTHER, node.named_children(), False
        if node.kind() in CALLS:
            return Origin.OTHER, list(_converted(node)), False
        inner = _receiver(node) or node.field("body")
        return Origin.OTHER, [inner] if inner else [], True

    def _name(self, name: str, use: SgNode) -> tuple[Origin, list[SgNode], bool]:
        if name in ("self", "cls"):
            return Origin.OTHER, [], False
        for outer in use.ancestors():
            if source := _looped_over(name, outer):
                return Origin.OTHER, [source], True
            parameters = outer.field("parameters") or outer.field("parameter")
            if parameters and name in words_of(parameters.text()):
                return self._parameter(name, outer, parameters)
            if parameters and (source := self._unpacked(name, use, outer)):
                return Origin.OTHER, [source], True
        if source := self._unpacked(name, use, self.strings.root):
            return Origin.OTHER, [source], True
        is_known = self.whole or name in self.strings.assignments
        return Origin.OTHER if is_known else Origin.PARAMETER, [], False

    def _parameter(
        self, name: str, function: SgNode, parameters: SgNode
    ) -> tuple[Origin, list[SgNode], bool]:
        declared = [each.text() for each in parameters.named_children()] or [name]
        text = next((each for each in declared if name in words_of(each)), declared[0])
        hint, has_default, _ = text.replace(name, "", 1).partition("=")
        outer = function.parent() or function
        header = outer if outer.kind() == "decorated_definition" else function
        is_route = _ROUTE.search(header.text()[: _start(parameters) - _start(header)])
        if _NARROW_TYPE.search(hint):
            # Python does not enforce a hint, though web frameworks do.
            is_enforced = is_route or self.strings.language != "python" or "Literal" in hint
            return Origin.OTHER if is_enforced else Origin.INDIRECT, [], False
        if is_route:
            return Origin.REQUEST, [], False
        if outer.kind() in ("arguments", "argument_list") and (call := outer.parent()):
            # A callback is given parts of what it is called on, if anything that is known.
            receiver = _receiver(call.field("function") or call)
            return Origin.OTHER, [receiver] if receiver else [], True
        callers = self._callers
        given = callers.arguments(function, name, declared.index(text))
        if given is None:
            return Origin.INDIRECT if has_default else Origin.PARAMETER, [], False
        return Origin.INDIRECT if callers.is_public(function) else Origin.OTHER, given, False

    def _unpacked(self, name: str, use: SgNode, scope: SgNode) -> SgNode | None:
        """The value that `name` was last taken from, as in `a, b = value` or `{a} = value`."""
        known = self._unpackings.get(name, [])
        count = bisect_left(known, _start(use), key=lambda each: each.range().end.index)
        return known[count - 1] if count and _start(known[count - 1]) >= _start(scope) else None

    @cached_property
    def _unpackings(self) -> dict[str, list[SgNode]]:
        found: dict[str, list[SgNode]] = defaultdict(list)
        for target, assignments in self.strings.assignments.items():
            if "," in target or target.startswith(("{", "[")):
                for name in words_of(target):
                    found[name] += [each.value for each in assignments]
        return {name: sorted(nodes, key=_start) for name, nodes in found.items()}

    @cached_property
    def _callers(self) -> Callers:
        return Callers(self.strings.root, self.strings.language)


def _receiver(node: SgNode) -> SgNode | None:
    return next(filter(None, map(node.field, _RECEIVERS)), None)


def _converted(call: SgNode) -> Iterator[SgNode]:
    """What the call's result is made from, if it only converts that."""
    callee, arguments = call.field("function") or call, call.field("arguments")
    name = words_of((call.field("name") or callee).text()[-100:])[-1:]
    if not (name and CONVERTERS.fullmatch(name[0])):
        return
    if receiver := _receiver(callee):
        yield receiver
    if arguments and name[0] != "get":  # a key chooses the result, and is no part of it
        is_list = arguments.kind() in ("arguments", "argument_list")
        yield from arguments.named_children() if is_list else [arguments]


def _looped_over(name: str, node: SgNode) -> SgNode | None:
    """What a loop or a comprehension takes `name` from."""
    if not re.search("for_|comprehension|generator_exp", node.kind()):
        return None
    for loop in (node, *(each for each in node.children() if each.kind().endswith("_clause"))):
        target = loop.field("left") or loop.field("pattern") or loop.field("name")
        if target and name in words_of(target.text()):
            return loop.field("right") or loop.field("value")
    return None


def _start(node: SgNode) -> int:
    return node.range().start.index
