"""Runs the rules that are tree-sitter queries. Beside tree-sitter's own, a query can use:

    @match                       the flagged code
    @except                      code that is not flagged, though another pattern matches it
    @end                         where the flagged code ends, if not with @match
    @text                        the string that the rule's `text` describes
    @arguments                   that string is the first of these, or with `#set! last` the last
    #declared? @node LABEL       the rule's `names` captured the node's text as @LABEL
    #inside? @node KIND REGEX    a node of this kind around it holds this text
    #beside? @node REGEX         a child of its parent holds this text
    #in-async-function? @node

Each predicate has a `#not-` form. Prefer them to a pattern that names two siblings, which takes
cubic time on a long list.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any

from tree_sitter import Node, QueryCursor

from brunt.repo import trees
from brunt.repo.rows import ChangedFile
from brunt.repo.trees import text_of
from brunt.rules.catalog import Rule
from brunt.rules.hit_builder import HitBuilder
from brunt.rules.hits import TOO_COMPLEX, FileHits, RuleHit, parse_failure
from brunt.rules.snippets import Snippet, closers, hunks, language_of, parts_of, text_at

_FUNCTIONS = {"function_declaration", "function_expression", "arrow_function", "method_definition"}


def run_queries(file: ChangedFile, rules: Sequence[Rule]) -> FileHits:
    language, head = language_of(file), file.head_text
    # A rule cannot match without the words that it needs, so most files are not parsed, and most
    # queries are not compiled.
    rules = [r for r in rules if r.query and language in r.languages and re.search(r.needs, head)]
    if not (language and rules):
        return FileHits()
    snippets = []
    for rows in hunks(file):
        text = text_at(file, rows)
        snippets.append(Snippet(file, language, text if file.whole else text + closers(text), rows))
    if any(trees.is_refused(snippet.root) for snippet in snippets):
        return FileHits(failed=TOO_COMPLEX)
    builders = [HitBuilder(snippet) for snippet in snippets]
    hits: list[RuleHit] = []
    for rule in rules:
        names = _declared_names(rule, snippets)
        for builder in builders:
            hits += filter(None, _hits(rule, builder, names))
    if language != "python":  # for Python, ruff reports what does not parse
        # Grammars lag behind their languages, so only a line that a rule could match counts.
        for row in (row for snippet in snippets for row in _unparsed_rows(snippet)):
            if any(re.search(rule.needs, file.rows[row].text) for rule in rules):
                return FileHits(hits, parse_failure(file, row))
    return FileHits(hits)


def _matches(
    snippet: Snippet, source: str, names: Mapping[str, set[str]]
) -> list[tuple[int, dict[str, list[Node]]]]:
    """The number of a pattern in the query, and its captures, for each match."""

    @cache
    def has_text(node: Node, pattern: str) -> bool:
        return re.search(pattern, text_of(node)) is not None

    @cache
    def has_child(node: Node, pattern: str) -> bool:
        return any(re.search(pattern, text_of(each)) for each in parts_of(node))

    def holds(predicate: str, args: Any, pattern_index: int, captures: Mapping[str, Any]) -> bool:
        capture, *values = (value for value, _ in args)
        node = captures[capture][0]
        match predicate.removeprefix("not-"), values:
            case "declared?", [label]:
                result = text_of(node) in names[label]
            case "inside?", [kind, pattern]:
                around = (each for each in snippet.ancestors(node) if each.type == kind)
                result = any(has_text(each, pattern) for each in around)
            case "beside?", [pattern]:
                result = has_child(node.parent, pattern)
            case "in-async-function?", []:
                around = (each for each in snippet.ancestors(node) if each.type in _FUNCTIONS)
                result = any(each.type == "async" for each in next(around, node).children)
            case _:
                raise ValueError(f"Unknown predicate in a rule: {predicate}")
        return result != predicate.startswith("not-")

    matches = QueryCursor(trees.query(snippet.language, source)).matches(snippet.root, holds)
    return sorted(matches, key=lambda each: each[0])


def _declared_names(rule: Rule, snippets: Sequence[Snippet]) -> dict[str, set[str]]:
    """The names under each capture of `rule.names`. An import in one hunk counts in the others."""
    names: dict[str, set[str]] = defaultdict(set)
    for snippet in snippets if rule.names else ():
        for _, captures in _matches(snippet, rule.names, names):
            for label, [node] in captures.items():
                if not label.startswith("_") and text_of(node).replace("$", "_").isidentifier():
                    names[label].add(text_of(node))
    return names


def _hits(
    rule: Rule, builder: HitBuilder, names: Mapping[str, set[str]]
) -> Iterator[RuleHit | None]:
    snippet = builder.snippet
    query = trees.query(snippet.language, rule.query)
    found: dict[Node, Node | None] = {}  # each match, with the node that it ends in
    excepted: set[Node] = set()
    for pattern, captures in _matches(snippet, rule.query, names):
        excepted.update(captures.get("except", ()))
        for node in captures.get("match", ()):
            ends = captures.get("text") or captures.get("end") or [node]
            if "arguments" in captures:
                given = parts_of(captures["arguments"][0])
                ends = given[-1:] if "last" in query.pattern_settings(pattern) else given
            found.setdefault(node, next(iter(ends), None))
    for node in sorted(found.keys() - excepted, key=lambda each: (each.start_byte, -each.end_byte)):
        # The span ends with the string: an edit in a later callback does not bring in the bug.
        if (end := found[node]) and rule.text:
            yield builder.of_string(rule, snippet.span(node, end), node, end)
        elif end:
            yield builder.of_code(rule, snippet.span(node, end), node)


def _unparsed_rows(snippet: Snippet) -> Iterator[int]:
    """Added rows with a name that the parser could fit into no expression or statement."""
    for error in snippet.find_all(["ERROR"]) if snippet.root.has_error else ():
        for child in error.children:
            if not child.child_count and child.type.endswith("identifier"):
                row = snippet.row(child.start_point[0])
                if snippet.file.rows[row].mark == "+":
                    yield row
