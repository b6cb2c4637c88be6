"""Runs the ast-grep patterns on one file."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from ast_grep_py import SgNode, SgRoot

from brunt.repo.rows import ChangedFile
from brunt.rules.catalog import Rule
from brunt.rules.pieces import Hit, Outcome, Piece, Span, closers, runs, text_of, unparsed
from brunt.rules.strings import Strings


def match_patterns(file: ChangedFile, rules: Sequence[Rule]) -> Outcome:
    head = file.head_text
    # A rule cannot match without the words it needs, so most files need no parsing.
    possible = [rule for rule in rules if rule.match and re.search(rule.needs, head)]
    if not possible:
        return Outcome()
    language = file.language
    assert language is not None
    trees = []
    for rows in runs(file):
        text = text_of(file, rows)
        piece = Piece(text if file.whole else text + closers(text), rows)
        trees.append((piece, Strings(SgRoot(piece.text, language).root(), language)))
    hits: list[Hit] = []
    for rule in possible:
        config = _config(rule, [strings.root for _, strings in trees])
        for piece, strings in trees:
            found = (_hit(rule, node, piece, strings) for node in strings.root.find_all(config))
            hits += filter(None, found)
    if language == "python":  # ruff's parser has the last word
        return Outcome(hits)
    lost = (row for piece, strings in trees for row in _lost_rows(file, piece, strings.root))
    # Grammars lag behind their languages, so only a line that a rule could match is a gap.
    row = next(
        (at for at in lost if any(re.search(r.needs, file.rows[at].text) for r in possible)), None
    )
    return Outcome(hits, None if row is None else unparsed(file, row))


def judge(rule: Rule, span: Span, text: SgNode, piece: Piece, strings: Strings) -> Hit | None:
    """A hit if the string `text` is what the rule warns of. It spans what builds the string too."""
    assert rule.text is not None
    parts = strings.parts(text)
    if not parts.is_unsafe(rule.text):
        return None
    return Hit(rule, (span, *(span_of(node, node, piece) for node in parts.assignments)))


def span_of(first: SgNode, last: SgNode, piece: Piece) -> Span:
    return piece.span(first.range().start.line, last.range().end.line)


def _config(rule: Rule, roots: Sequence[SgNode]) -> Any:
    """Each of the rule's `names` becomes a utility rule that matches the names this file binds."""
    utils = {}
    for label, binding in rule.names.items():
        config: Any = {"rule": binding}
        names = {node["NAME"].text() for root in roots for node in root.find_all(config)}
        choices = "|".join(sorted(map(re.escape, filter(_is_name, names)))) or r"[^\s\S]"
        utils[label] = {"regex": f"^(?:{choices})$"}
    return {"rule": rule.match, "utils": utils}


def _is_name(text: str) -> bool:
    return text.replace("$", "_").isidentifier()


def _hit(rule: Rule, node: SgNode, piece: Piece, strings: Strings) -> Hit | None:
    if rule.text is None:
        return Hit(rule, (span_of(node, node.get_match("END") or node, piece),))
    # The span stops at the string: an edit in a callback after it does not bring in the bug.
    return judge(rule, span_of(node, node["TEXT"], piece), node["TEXT"], piece, strings)


def _lost_rows(file: ChangedFile, piece: Piece, root: SgNode) -> Iterator[int]:
    """Added rows with a name that the parser could fit into no expression or statement."""
    for error in root.find_all(kind="ERROR"):
        for child in error.children():
            if child.is_leaf() and child.kind().endswith("identifier"):
                row = span_of(child, child, piece)[0]
                if file.rows[row].mark == "+":
                    yield row
