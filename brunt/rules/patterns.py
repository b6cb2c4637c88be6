"""Runs the ast-grep patterns on one file."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from ast_grep_py import SgNode

from brunt.repo.rows import ChangedFile
from brunt.rules.catalog import Rule
from brunt.rules.judging import Judge
from brunt.rules.pieces import Hit, Outcome, Piece, closers, language_of, runs, text_of, unparsed


def match_patterns(file: ChangedFile, rules: Sequence[Rule]) -> Outcome:
    head = file.head_text
    # A rule cannot match without the words it needs, so most files need no parsing.
    possible = [rule for rule in rules if rule.match and re.search(rule.needs, head)]
    if not possible:
        return Outcome()
    language = language_of(file)
    assert language is not None
    judges = []
    for rows in runs(file):
        text = text_of(file, rows)
        piece = Piece(text if file.whole else text + closers(text), rows)
        judges.append(Judge(file, piece, language))
    hits: list[Hit] = []
    for rule in possible:
        config = _config(rule, [judge.root for judge in judges])
        for judge in judges:
            found = (_hit(rule, node, judge) for node in judge.root.find_all(config))
            hits += filter(None, found)
    if language == "python":  # ruff's parser has the last word
        return Outcome(hits)
    lost = (row for judge in judges for row in _lost_rows(file, judge))
    # Grammars lag behind their languages, so only a line that a rule could match is a gap.
    row = next(
        (at for at in lost if any(re.search(r.needs, file.rows[at].text) for r in possible)), None
    )
    return Outcome(hits, None if row is None else unparsed(file, row))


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


def _hit(rule: Rule, node: SgNode, judge: Judge) -> Hit | None:
    if rule.text is None:
        return judge.plain(rule, judge.span(node, node.get_match("END") or node), node)
    # The span stops at the string: an edit in a callback after it does not bring in the bug.
    return judge.string(rule, judge.span(node, node["TEXT"]), node, node["TEXT"])


def _lost_rows(file: ChangedFile, judge: Judge) -> Iterator[int]:
    """Added rows with a name that the parser could fit into no expression or statement."""
    for error in judge.root.find_all(kind="ERROR"):
        for child in error.children():
            if child.is_leaf() and child.kind().endswith("identifier"):
                row = judge.span(child, child)[0]
                if file.rows[row].mark == "+":
                    yield row
