"""Finds where code checks a value against a fixed set or form before it uses it."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from ast_grep_py import SgNode

from brunt.rules.strings import Strings

_VALUE = r"""(?P<value>[\w$.]+(?:\[[^][]*\]|\.get\([^()]*\))?)(?:\.\w+\(\))?"""
_CHECKS = [
    re.compile(each)
    for each in (
        rf"(?<![\w$.]){_VALUE}\s+(?:not\s+)?in\s",
        rf"(?i:(?:includes|indexOf|has|hasOwn|contains|contains_?key|test|match|matches"
        r"|match_?string|is_?(?:integer|finite|safe\w*)|valid\w*|allowed\w*))"
        rf"\((?:[^\n]{{0,200}}, *)?&?{_VALUE}\)",
        rf"(?<![\w$.]){_VALUE}\.(?:is(?:digit|decimal|numeric|alnum|alpha|identifier)|match(?:es)?)\(",
        rf"""(?<![\w$.]){_VALUE}\s*[!=]==?\s*["']\w""",
        rf"(?<![\w$.])\w+\[{_VALUE}\]",
    )
]
_NEGATION = re.compile(r"\bnot\b(?! None)|!(?!==? *(?:-1|nil|null))|[^!=]===? *-1|< *0|is None")
_LEAVES = re.compile(r"\b(?:raise|return|throw|continue|break|abort|exit|panic|bail)\b")
_VALIDATES = re.compile(rf"[\w.]*(?i:valid|assert)\w*\({_VALUE}[,)]")
_SWITCHES = {
    **dict.fromkeys(("javascript", "typescript", "tsx"), "switch_statement"),
    "python": "match_statement",
    "go": "expression_switch_statement",
    "rust": "match_expression",
    "java": "switch_expression",
}
_DEFAULT = re.compile(r"(?:default|(?:case )?_)\b")
_MOST_TRIED = 20


def condition_of(node: SgNode) -> SgNode | None:
    if node.kind() == "conditional_expression":
        return node.named_children()[1]
    if node.kind() in _SWITCHES.values():
        return node.field("value") or node.field("subject") or node.field("condition")
    return node.field("condition")


@dataclass(frozen=True)
class Guards:
    strings: Strings

    def cover(self, code: str, use: SgNode) -> bool:
        """Whether its function checks the value of `code` before this use of it."""
        known = self._checks.get(code, [])
        count = bisect_left(known, use.range().end.index, key=_start)
        around = {_place(each) for each in use.ancestors()}
        for check in known[max(0, count - _MOST_TRIED) : count]:
            if _place(check) in around:
                if _is_on_passing_side(check, use):
                    return True
            elif _place(_function_of(check)) in around and _stops(check, code):
                return True
        return False

    @cached_property
    def _checks(self) -> dict[str, list[SgNode]]:
        found = defaultdict(list)
        for node, code in self._each_check():
            found[code].append(node)
        return {code: sorted(nodes, key=_start) for code, nodes in found.items()}

    def _each_check(self) -> Iterator[tuple[SgNode, str]]:
        kinds = [{"kind": "expression_statement"}, {"has": {"field": "condition", "regex": "."}}]
        if self.strings.language == "python":
            kinds += [{"kind": "conditional_expression"}, {"kind": "assert_statement"}]
        if switch := _SWITCHES.get(self.strings.language):
            for node in self.strings.root.find_all(kind=switch):
                if subject := condition_of(node):
                    yield node, subject.text().strip("()")
        for node in self.strings.root.find_all({"rule": {"any": kinds}}):  # type: ignore
            text = (condition_of(node) or node).text()[:500]
            for pattern in [_VALIDATES] if node.kind() == "expression_statement" else _CHECKS:
                for found in pattern.finditer(text):
                    yield node, found["value"]


def _function_of(node: SgNode) -> SgNode:
    """The function around the node, or else the file."""
    outer = node.ancestors()
    return next((each for each in outer if each.field("parameters")), outer[-1])


def _is_on_passing_side(check: SgNode, use: SgNode) -> bool:
    branch = _failing_branch(check)
    return branch is None or not _start(branch) <= _start(use) < branch.range().end.index


def _stops(check: SgNode, code: str) -> bool:
    """Whether a value that fails the check is refused or replaced."""
    if condition_of(check) is None:
        return True
    branch = _failing_branch(check)
    text = branch.text() if branch else ""
    return bool(_LEAVES.search(text) or re.search(rf"(?<![\w.]){re.escape(code)} *=(?!=)", text))


def _failing_branch(check: SgNode) -> SgNode | None:
    if check.kind() in _SWITCHES.values():
        cases = (check.field("body") or check).named_children()
        return next((each for each in cases if _DEFAULT.match(each.text())), None)
    condition = condition_of(check)
    is_negated = bool(condition and _NEGATION.search(condition.text()))
    if check.kind() == "conditional_expression":
        return check.named_children()[0 if is_negated else -1]
    return check.field("consequence" if is_negated else "alternative")


def _start(node: SgNode) -> int:
    return node.range().start.index


def _place(node: SgNode) -> tuple[int, str]:
    return _start(node), node.kind()
