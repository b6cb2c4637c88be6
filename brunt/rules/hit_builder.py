"""Makes a hit of matched code, and decides whether it is sure."""

import re

from tree_sitter import Node

from brunt.repo.filetypes import is_test_file
from brunt.repo.trees import field, text_of
from brunt.rules.catalog import Rule
from brunt.rules.guards import condition_of
from brunt.rules.hits import Input, RuleHit, Span, words_of
from brunt.rules.origins import CONVERTERS, OriginTracer, ValueOrigin
from brunt.rules.snippets import CALLS, Snippet
from brunt.rules.strings import StringParts, StringReader, StringValue

_NOT_TEXT = re.compile(r"""^\w+(?=["'])|\{[^{}]*\}|%(?:\(\w+\))?\w|\\\w""")
_LONGEST_CODE = 2000
_PLACEHOLDER = re.compile(r"\{(\w*)[^{}]*\}|%(?:\((\w+)\))?[a-z]")
# SQL that is followed by a value to compare or store, or by a sort order. Users mostly give these.
_BEFORE_DATA = re.compile(
    r"""(?:[=<>]|\b(?:like|between|order\s+by)|\b(?:in|values)\s*\([^()]*)[\s"'%\\]*$""",
    re.IGNORECASE,
)


class HitBuilder:
    def __init__(self, snippet: Snippet) -> None:
        self.snippet = snippet
        self._strings = StringReader(snippet)
        self._origins = OriginTracer(self._strings)

    def of_code(self, rule: Rule, span: Span, node: Node | None, message: str = "") -> RuleHit:
        """For code that is wrong whatever values reach it."""
        around = self.snippet.ancestors(node) if node else []
        holder = next((each for each in around[:3] if each.type in CALLS), node)
        code = text_of(holder) if holder else self.snippet.file.rows[span[0]].text
        sure = self._may_be_sure(rule, node) and not rule.text
        if rule.chosen_by:  # the user may have asked for this code, as by `if not verify`
            conditions = (text_of(condition_of(each)) for each in around)
            sure &= not any(re.search(rule.chosen_by, each) for each in conditions)
        inputs = frozenset({Input((), sure)})
        return RuleHit(rule, (span,), words_of(code[:_LONGEST_CODE]), inputs, message)

    def of_string(self, rule: Rule, span: Span, node: Node, text: Node) -> RuleHit | None:
        """A hit if the string `text` is what the rule warns of. It spans what builds it too."""
        parts = self._strings.parts(text)
        if not parts.is_unsafe(rule):
            return None
        may_be_sure = self._may_be_sure(rule, node)
        inputs = frozenset(
            Input(
                tuple(word for word in words_of(value.code) if not CONVERTERS.fullmatch(word)),
                may_be_sure and self._is_dangerous(rule, value, parts),
            )
            for value in parts.values
        )
        spans = (span, *(self.snippet.span(each, each) for each in parts.assignments))
        words = words_of(" ".join(_NOT_TEXT.sub(" ", each) for each in parts.fixed))
        return RuleHit(rule, spans, words, inputs)

    def _may_be_sure(self, rule: Rule, node: Node | None) -> bool:
        # Tests feed their own data to their own servers.
        if rule.vector == "security" and self._is_test_code(node):
            return False
        return not rule.sure_if or bool(node and re.search(rule.sure_if, text_of(node)))

    def _is_test_code(self, node: Node | None) -> bool:
        """Rust keeps its tests in the file that they test."""
        around = self.snippet.ancestors(node) if node else []
        marks = [text_of(each.prev_sibling) for each in around if each.type == "mod_item"]
        return is_test_file(self.snippet.file.path) or "#[cfg(test)]" in marks

    def _is_dangerous(self, rule: Rule, value: StringValue, parts: StringParts) -> bool:
        origin = self._origins.of(value)
        if origin == ValueOrigin.REQUEST or origin < ValueOrigin[rule.sure_from.upper()]:
            return origin == ValueOrigin.REQUEST
        if rule.kind == "command-injection":
            return bool(parts.fixed)  # without fixed text, a helper runs the command it is given
        if rule.kind != "sql-injection":
            return True
        sql = next(filter(None, map(_fixed_text_before, reversed(value.path))), "")[-200:]
        if not sql or _BEFORE_DATA.search(sql) or sql.count("'") % 2:
            return True
        # No placeholder can stand for a name or a clause, so careful code formats these in too.
        return origin == ValueOrigin.PARAMETER and not sql.endswith(("[", "`", '"'))


def _fixed_text_before(node: Node) -> str:
    """The fixed text that the node's value is put after; empty if that is not known."""
    outer = node.parent
    if outer is None:
        return ""
    if outer.type in ("interpolation", "template_substitution") and (string := outer.parent):
        earlier = string.prev_sibling  # Python joins strings that stand side by side
        joined = text_of(earlier)[:-1] if earlier and earlier.type == "string" else ""
        return _unquoted(joined) + _unquoted(text_of(string, outer.start_byte))
    left = field(outer, "left")
    if left and left != node and text_of(field(outer, "operator")) == "+":
        return _unquoted(text_of(field(left, "right") or left)[:-1])
    return _text_before_placeholder(node, outer)


def _text_before_placeholder(node: Node, outer: Node) -> str:
    """For an argument of `%`, `format` or `Sprintf`."""
    name = field(outer, "name") if outer.type == "keyword_argument" else None
    given = outer.parent if name else outer
    holder = given and (given if field(given, "operator") else given.parent)
    if holder is None:
        return ""
    earlier = [each for each in outer.named_children if each.start_byte < node.start_byte]
    template = field(holder, "left", "object", "function")
    if holder == given:
        earlier = []
    elif earlier and not _PLACEHOLDER.search(text_of(template)):
        template = earlier.pop(0)  # as in Sprintf, the first argument
    text = _unquoted(text_of(template))
    for place, found in enumerate(_PLACEHOLDER.finditer(text)):
        if (found[1] or found[2] or str(place)) == (text_of(name) or str(len(earlier))):
            return text[: found.start()]
    return ""


def _unquoted(string: str) -> str:
    return re.sub(r"""^[\s(]*\w{0,2}("{3}|'{3}|["'`])""", "", string)
