"""Who can call a function, and what its own file passes to it."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from ast_grep_py import SgNode

_CALL = {"python": "call", "java": "method_invocation"}
_EXPORT = re.compile(r"\bexports?\b(?:[\w. =]*\{[^{}]*\}|[^\n(]*)")
_MOST_CALLS = 10


@dataclass(frozen=True)
class Callers:
    root: SgNode
    language: str

    def arguments(self, function: SgNode, name: str, place: int) -> list[SgNode] | None:
        """What the file's calls pass for one parameter, or None if it makes no call."""
        own = function.range()
        calls = [
            call
            for call in self._calls.get(_name(function), [])[:_MOST_CALLS]
            if not own.start.index <= call.range().start.index < own.end.index
        ]
        parameters = function.field("parameters")
        if parameters and re.match(r"\(\s*(?:&(?:mut )?)?(?:self|cls)\b", parameters.text()):
            place -= 1
        found = []
        for call in calls:
            given = (call.field("arguments") or call).named_children()
            named = [each for each in given if re.match(rf"{re.escape(name)} *=[^=]", each.text())]
            found += named or given[place : place + 1]
        return found if calls else None

    def is_public(self, function: SgNode) -> bool:
        name = _name(function)
        match self.language:
            case "python":
                return not name.startswith("_")
            case "go":
                return name[:1].isupper()
            case "rust":
                return function.text().startswith("pub")
            case "java":
                return "private " not in function.text().partition(f" {name}(")[0]
        return function.kind() == "method_definition" or name in self._exported

    @cached_property
    def _exported(self) -> frozenset[str]:
        return frozenset(re.findall(r"\w+", " ".join(_EXPORT.findall(self.root.text()))))

    @cached_property
    def _calls(self) -> dict[str, list[SgNode]]:
        found = defaultdict(list)
        for call in self.root.find_all(kind=_CALL.get(self.language, "call_expression")):
            if callee := call.field("name") or call.field("function"):
                found[re.split(r"[.:]", callee.text()[-100:])[-1]].append(call)
        return found


def _name(function: SgNode) -> str:
    """Its own name, or that of the variable that it is assigned to."""
    holders = (function, *function.ancestors()[:2])
    named = (each.field("name") or each.field("left") for each in holders)
    return next((each.text().rpartition(".")[2] for each in named if each), "")
