"""One-token changes to a unit's own added code, only where the result is surely a bug."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ast_grep_py import SgNode

from brunt.canary.plant import Planting
from brunt.canary.sites import Site
from brunt.repo.rows import ChangedFile
from brunt.review.units import Unit

VECTOR = "correctness"
# Around these, a reviewer may fairly call the bug a security one, or think it is handled.
_DOUBTFUL = re.compile(
    r"auth|login|user|passw|permi|token|secret|session|csrf|verif|valid|sign|crypt|cert|admin|"
    r"allow|secur|ssl|tls|hash|\btry\b|suppress|raises",
    re.I,
)
_BRANCHING = re.compile(
    r"\b(?:if|or|and|for|lambda|function|break|return|goto)\b|[?]|&&|\|\||[=-]>"
)


class _Rule(NamedTuple):
    name: str
    kind: str
    node: str
    # Matches the statement from its start. `op` is what changes; `use` must run unconditionally.
    shape: str
    replacement: str


_DEREFERENCE = r"(?:return )?(?P<use>[^\n#\"'/]*(?<![\w.])(?P=x)\.[A-Za-z].*)"
_NULL_CHECK = _Rule(
    "inverted-null-check",
    "null-access",
    "if_statement",
    r"if \((?P<x>\w+) (?P<op>!)==? null\) \{\n\s*" + _DEREFERENCE,
    "=",
)
_LOOP = _Rule(
    "loop-past-the-end",
    "boundary",
    "for_statement",
    r"for \(?(?:let |var |int )?(?P<i>\w+) :?= 0; (?P=i) (?P<op><) "
    r"(?:len\()?(?P<x>[\w.]+?)(?:\)|\.length); (?P=i)\+\+\)? \{\n"
    r"(?P<use>[^\n\"'/]*(?<![\w.])(?P=x)\[(?P=i)\]\.\w.*(?:\n.*)*)",
    "<=",
)
_RULES = {
    "python": (
        _NULL_CHECK._replace(
            shape=r"if (?P<x>\w+(?:\.\w+)?) (?P<op>is not) None:\n\s*" + _DEREFERENCE,
            replacement="is",
        ),
    ),
    "javascript": (_NULL_CHECK, _LOOP),
    "java": (_NULL_CHECK, _LOOP),
    "go": (
        _Rule(
            "inverted-error-check",
            "error-handling",
            "if_statement",
            r"if err (?P<op>!)= nil \{\n\s*return (?P<use>nil, (?:err|fmt\.Errorf.*err\)))\n\s*\}$",
            "=",
        ),
        _LOOP,
    ),
}


class Mutation(NamedTuple):
    name: str
    kind: str
    row: int
    text: str  # what that row becomes
    statement: tuple[int, ...]  # the rows of the statement that now goes wrong

    def apply(self, host: Unit) -> Planting:
        rows = list(host.file.rows)
        rows[self.row] = rows[self.row]._replace(text=self.text)
        file = ChangedFile(host.file.path, host.file.status, tuple(rows), host.file.old_path)
        return Planting(Unit(file, host.focus, host.shown), self.statement)


def mutations(host: Unit, site: Site) -> list[Mutation]:
    rows = host.file.rows
    added = {index for index in host.focus if rows[index].mark == "+"}
    removed = {row.text.strip() for row in rows if row.mark == "-"}
    shown = set(host.shown)
    return [
        mutation
        for rule in _RULES.get(site.language, ())
        for mutation in _matches(rule, site, added)
        if shown.issuperset(mutation.statement)
        and mutation.text.strip() not in removed  # that would only undo the change
    ]


def _matches(rule: _Rule, site: Site, rows: set[int]) -> Iterator[Mutation]:
    file = site.file
    for node in site.root.find_all(kind=rule.node):
        span = node.range()
        found = file.head_indexes[span.start.line] in rows and re.match(rule.shape, node.text())
        if not found or _BRANCHING.search(found["use"]) or _DOUBTFUL.search(_function_text(node)):
            continue
        statement = file.head_indexes[span.start.line : span.end.line + 1]
        line = file.rows[statement[0]].text
        start = len(line) - len(line.lstrip())
        if line[start:] == node.text().partition("\n")[0]:
            before, after = line[: start + found.start("op")], line[start + found.end("op") :]
            text = before + rule.replacement + after
            yield Mutation(rule.name, rule.kind, statement[0], text, statement)


def _function_text(node: SgNode) -> str:
    around = (one for one in node.ancestors() if re.search("func|method", one.kind()))
    return next(around, node).text()
