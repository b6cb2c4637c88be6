"""Makes a hit of matched code, and says how sure it is."""

import re
from dataclasses import dataclass
from functools import cached_property

from ast_grep_py import SgNode, SgRoot

from brunt.repo.filetypes import is_test_file
from brunt.repo.rows import ChangedFile
from brunt.rules.catalog import Rule
from brunt.rules.guards import condition_of
from brunt.rules.origins import CONVERTERS, Origin, Origins
from brunt.rules.pieces import Hit, Input, Piece, Span, text_of, words_of
from brunt.rules.slots import slot_of
from brunt.rules.strings import CALLS, Parts, Strings, Value

_NOT_TEXT = re.compile(r"""^\w+(?=["'])|\{[^{}]*\}|%(?:\(\w+\))?\w|\\\w""")
_LONGEST_CODE = 2000


@dataclass(frozen=True)
class Judge:
    file: ChangedFile
    piece: Piece
    language: str

    @cached_property
    def root(self) -> SgNode:
        return SgRoot(self.piece.text, self.language).root()

    @cached_property
    def _origins(self) -> Origins:
        return Origins(Strings(self.root, self.language), self.file.whole)

    def span(self, first: SgNode, last: SgNode) -> Span:
        return self.piece.span(first.range().start.line, last.range().end.line)

    def plain(self, rule: Rule, span: Span, node: SgNode | None) -> Hit:
        """For code that is wrong whatever values reach it."""
        if node is None:
            code = text_of(self.file, [span[0]])
        else:
            holder = next((each for each in node.ancestors()[:3] if each.kind() in CALLS), node)
            code = holder.text()
        sure = self._may_be_sure(rule, node) and not (rule.text or _is_chosen(rule, node))
        return Hit(rule, (span,), words_of(code[:_LONGEST_CODE]), frozenset({Input((), sure)}))

    def string(self, rule: Rule, span: Span, node: SgNode, text: SgNode) -> Hit | None:
        """A hit if the string `text` is what the rule warns of. It spans what builds it too."""
        assert rule.text is not None
        parts = self._origins.strings.parts(text)
        if not parts.is_unsafe(rule.text):
            return None
        may_be_sure = self._may_be_sure(rule, node)
        inputs = frozenset(
            Input(
                tuple(word for word in words_of(value.code) if not CONVERTERS.fullmatch(word)),
                may_be_sure and self._is_dangerous(rule, value, parts),
            )
            for value in parts.values
        )
        spans = (span, *(self.span(each, each) for each in parts.assignments))
        words = words_of(" ".join(_NOT_TEXT.sub(" ", each) for each in parts.fixed))
        return Hit(rule, spans, words, inputs)

    def _may_be_sure(self, rule: Rule, node: SgNode | None) -> bool:
        """Tests feed their own data to their own servers."""
        if rule.vector == "security" and (is_test_file(self.file.path) or _in_test_module(node)):
            return False
        return not rule.sure_if or bool(node and re.search(rule.sure_if, node.text()))

    def _is_dangerous(self, rule: Rule, value: Value, parts: Parts) -> bool:
        origin = self._origins.of(value)
        if origin == Origin.REQUEST or origin < Origin[rule.sure_from.upper()]:
            return origin == Origin.REQUEST
        if rule.kind == "command-injection" and not parts.fixed:
            return False  # a helper that runs the command that it is given
        if rule.kind == "sql-injection" and (slot := slot_of(value)) != "data":
            # No placeholder can stand for a name or a clause, so careful code formats these in too.
            return origin == Origin.PARAMETER and slot != "quoted name"
        return True


def _in_test_module(node: SgNode | None) -> bool:
    """Rust keeps its tests in the file that they test."""
    modules = [each for each in node.ancestors() if each.kind() == "mod_item"] if node else []
    return any((mark := each.prev()) and mark.text() == "#[cfg(test)]" for each in modules)


def _is_chosen(rule: Rule, node: SgNode | None) -> bool:
    """Whether the code runs only under a condition by which the user asks for it."""
    for outer in node.ancestors() if node and rule.chosen_by else ():
        if (condition := condition_of(outer)) and re.search(rule.chosen_by, condition.text()):
            return True
    return False
