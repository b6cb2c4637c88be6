"""Finds where code checks a value against a fixed set or form before it uses it."""

import re
from bisect import bisect_left
from collections import defaultdict
from functools import cached_property

from tree_sitter import Node

from brunt.repo.trees import field, text_of
from brunt.rules.snippets import Snippet, parts_of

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
_MOST_TRIED = 20  # checks for one use
_LONGEST_CHECK = 500  # bytes


def condition_of(node: Node) -> Node | None:
    if node.type == "conditional_expression":
        return parts_of(node)[1]
    if node.type in _SWITCHES.values():
        return field(node, "value", "subject", "condition")
    return field(node, "condition")


class Guards:
    def __init__(self, snippet: Snippet) -> None:
        self._snippet = snippet

    def cover(self, code: str, use: Node) -> bool:
        """Whether the function checks the value of `code` before this use."""
        known = self._checks.get(code, [])
        count = bisect_left(known, use.end_byte, key=lambda each: each.start_byte)
        around = set(self._snippet.ancestors(use)) if count else set()
        for check in known[max(0, count - _MOST_TRIED) : count]:
            if check in around:
                branch = _failing_branch(check)
                if not (branch and branch.start_byte <= use.start_byte < branch.end_byte):
                    return True
            elif self._function_around(check) in around and _stops(check, code):
                return True
        return False

    @cached_property
    def _checks(self) -> dict[str, list[Node]]:
        """For the code of each value, the statements and expressions that check it."""
        language = self._snippet.language
        kinds = ["expression_statement", _SWITCHES[language], "_ condition: _"]
        if language == "python":
            kinds += ["conditional_expression", "assert_statement"]
        found = defaultdict(list)
        for node in dict.fromkeys(self._snippet.find_all(kinds)):
            check = condition_of(node) or node
            text = self._snippet.text_until(check, check.start_byte + _LONGEST_CHECK)
            if node.type == _SWITCHES[language]:
                found[text.strip("()")].append(node)
            for pattern in [_VALIDATES] if node.type == "expression_statement" else _CHECKS:
                for match in pattern.finditer(text):
                    found[match["value"]].append(node)
        return found

    def _function_around(self, node: Node) -> Node:
        around = self._snippet.ancestors(node)
        return next((each for each in around if field(each, "parameters")), self._snippet.root)


def _stops(check: Node, code: str) -> bool:
    """Whether a value that fails the check is refused or replaced."""
    if condition_of(check) is None:
        return True
    text = text_of(_failing_branch(check))
    return bool(_LEAVES.search(text) or re.search(rf"(?<![\w.]){re.escape(code)} *=(?!=)", text))


def _failing_branch(check: Node) -> Node | None:
    if check.type in _SWITCHES.values():
        cases = parts_of(field(check, "body") or check)
        return next((each for each in cases if _DEFAULT.match(text_of(each))), None)
    is_negated = _NEGATION.search(text_of(condition_of(check)))
    if check.type == "conditional_expression":
        return parts_of(check)[0 if is_negated else -1]
    return field(check, "consequence" if is_negated else "alternative")
