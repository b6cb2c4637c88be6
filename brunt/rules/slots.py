"""What part of an SQL statement a value fills."""

import re
from typing import Literal

from ast_grep_py import SgNode

from brunt.rules.strings import Value

_PLACEHOLDER = re.compile(r"\{(\w*)[^{}]*\}|%(?:\((\w+)\))?[a-z]")
# What is compared or stored, or a sort order: these mostly come from the user.
_BEFORE_DATA = re.compile(
    r"""(?:[=<>]|\b(?:like|between|order\s+by)|\b(?:in|values)\s*\([^()]*)"""
    r"""[\s"'%\\]*$""",
    re.IGNORECASE,
)


def slot_of(value: Value) -> Literal["data", "quoted name", "name or clause"]:
    before = next(filter(None, map(_text_before, reversed(value.path))), "")[-200:]
    if not before or _BEFORE_DATA.search(before) or before.count("'") % 2:
        return "data"
    return "quoted name" if before.endswith(("[", "`", '"')) else "name or clause"


def _text_before(node: SgNode) -> str:
    """The fixed text that the node's value is put after; empty if that is not at hand."""
    outer = node.parent()
    if outer is None:
        return ""
    if outer.kind() in ("interpolation", "template_substitution") and (string := outer.parent()):
        length = outer.range().start.index - string.range().start.index
        earlier = string.prev()  # Python joins strings that stand side by side
        joined = earlier.text()[:-1] if earlier and earlier.kind() == "string" else ""
        return _unquoted(joined) + _unquoted(string.text()[:length])
    left, operator = outer.field("left"), outer.field("operator")
    if left and operator and operator.text() == "+" and left.range() != node.range():
        return _unquoted((left.field("right") or left).text()[:-1])
    return _text_before_placeholder(node, outer)


def _text_before_placeholder(node: SgNode, outer: SgNode) -> str:
    name = outer.field("name") if outer.kind() == "keyword_argument" else None
    given = outer.parent() if name else outer
    holder = given and (given if given.field("operator") else given.parent())
    if given is None or holder is None:
        return ""
    earlier = [each for each in node.prev_all() if each.is_named()]
    template = holder.field("left") or holder.field("object") or holder.field("function")
    if holder is given:
        earlier = []
    elif earlier and not (template and _PLACEHOLDER.search(template.text())):
        template = earlier.pop()  # as in Sprintf, the first argument
    text = _unquoted(template.text()) if template else ""
    for place, found in enumerate(_PLACEHOLDER.finditer(text)):
        if (found[1] or found[2] or str(place)) == (name.text() if name else str(len(earlier))):
            return text[: found.start()]
    return ""


def _unquoted(string: str) -> str:
    return re.sub(r"""^[\s(]*\w{0,2}("{3}|'{3}|["'`])""", "", string)
