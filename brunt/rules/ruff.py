"""Runs ruff on the changed Python files, away from their repository and its settings."""

import json
import re
import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from posixpath import basename
from tempfile import TemporaryDirectory
from typing import NamedTuple

from ruff import find_ruff_bin
from tree_sitter import Node

from brunt.repo.filetypes import is_test_file
from brunt.repo.languages import extension
from brunt.repo.rows import ChangedFile
from brunt.repo.trees import field, is_refused
from brunt.rules.catalog import Rule
from brunt.rules.hit_builder import HitBuilder
from brunt.rules.hits import TOO_COMPLEX, FileHits, Input, RuleHit, parse_failure, words_of
from brunt.rules.python_snippets import is_template, readings
from brunt.rules.snippets import Snippet, hunks, parts_of, text_at
from brunt.text import one_line

_OPTIONS = (
    *("check", "--isolated", "--ignore-noqa", "--no-cache", "--no-respect-gitignore"),
    *("--exit-zero", "--target-version", "py315", "--output-format", "json"),
    # Names that a package or IPython defines, which a made-up file name hides from ruff.
    *("--config", 'builtins=["__path__", "get_ipython"]'),
)
SYNTAX = "invalid-syntax"
_SECONDS = 120


class _Warning(NamedTuple):
    code: str
    message: str
    start: tuple[int, int]  # line and column, from 0
    end: tuple[int, int]


class _RuffFailed(Exception):
    pass


def run_ruff(
    files: Sequence[ChangedFile], rules: Sequence[Rule], meanwhile: Callable[[], object]
) -> dict[ChangedFile, FileHits]:
    """Calls `meanwhile` whenever it would wait for ruff."""
    by_code = {rule.id.removeprefix("ruff:"): rule for rule in rules if not rule.query}
    if not (files and by_code):
        return {}
    choices = {file: [readings(file, rows) for rows in hunks(file)] for file in files}
    snippets = [snippet for file in files for hunk in choices[file] for snippet in hunk]
    try:
        warnings = _lint(snippets, by_code, meanwhile)
    except (_RuffFailed, OSError, subprocess.TimeoutExpired, json.JSONDecodeError) as error:
        if isinstance(error, _RuffFailed) and len(files) > 1:  # find the file that crashes ruff
            half = len(files) // 2
            first = run_ruff(files[:half], rules, meanwhile)
            return first | run_ruff(files[half:], rules, meanwhile)
        reason = f"over {_SECONDS} s" if isinstance(error, subprocess.TimeoutExpired) else error
        return dict.fromkeys(files, FileHits(failed=f"ruff failed: {one_line(str(reason))}"))
    # Each file's snippets are dropped when it is done, as they hold its syntax tree.
    del snippets
    return {file: _file_hits(file, choices.pop(file), warnings, by_code) for file in files}


def _file_hits(
    file: ChangedFile,
    choices: Sequence[Sequence[Snippet]],
    warnings: dict[Snippet, list[_Warning]],
    rules: Mapping[str, Rule],
) -> FileHits:
    """`choices` has the readings of each hunk. The first reading that parses counts."""
    hits: list[RuleHit] = []
    errors = []
    for hunk in choices:
        snippet = next((each for each in hunk if not _syntax_error(warnings[each])), hunk[0])
        found = warnings.pop(snippet)
        if (error := _syntax_error(found)) and (file.whole or _needs_parsing(snippet, rules)):
            errors.append((snippet.row(error.start[0]), error.message))
        if any(_needs_tree(rules.get(each.code)) for each in found) and is_refused(snippet.root):
            return FileHits(failed=TOO_COMPLEX)
        hits += _hits(snippet, found, rules)
    if not errors:
        return FileHits(hits)
    row, message = errors[0]
    if is_template(file, row):
        return FileHits(skipped="a template")
    if SYNTAX in rules and _is_module(file):
        hits.append(_syntax_hit(file, row, one_line(message), rules[SYNTAX]))
    return FileHits(hits, parse_failure(file, row))


def _syntax_hit(file: ChangedFile, row: int, message: str, rule: Rule) -> RuleHit:
    # A parser often notices an error only some lines after the edit that caused it.
    nearest = min(file.changed, key=lambda at: (file.rows[at].mark != "+", abs(at - row)))
    # Tests keep broken code as data. Such a file is new, lies among tests and is not named as one.
    is_data = file.status == "added" and is_test_file(file.path)
    inputs = frozenset({Input((), sure=not is_data or is_test_file(basename(file.path)))})
    return RuleHit(rule, ((nearest, nearest),), words_of(file.rows[row].text), inputs, message)


def _needs_parsing(hunk: Snippet, rules: Mapping[str, Rule]) -> bool:
    """Many hunks lie within a docstring or a table, so only those that a rule could match count."""
    text = text_at(hunk.file, hunk.rows)
    return any(rule.needs and re.search(rule.needs, text) for rule in rules.values())


def _needs_tree(rule: Rule | None) -> bool:
    return bool(rule and (rule.text or rule.chosen_by))


def _is_module(file: ChangedFile) -> bool:
    return file.whole and extension(file.path) != "ipynb"


def _syntax_error(warnings: Sequence[_Warning]) -> _Warning | None:
    return next((each for each in warnings if each.code == SYNTAX), None)


def _lint(
    snippets: Sequence[Snippet], rules: Mapping[str, Rule], meanwhile: Callable[[], object]
) -> dict[Snippet, list[_Warning]]:
    codes = ",".join(["E902", *(code for code in rules if code != SYNTAX)])  # E902: unreadable
    with TemporaryDirectory(prefix="brunt-ruff-") as folder:
        for number, snippet in enumerate(snippets):
            suffix = extension(snippet.file.path)
            name = f"m{number}.{suffix if suffix in ('pyi', 'ipynb') else 'py'}"
            content = _notebook(snippet.text) if suffix == "ipynb" else snippet.text
            Path(folder, name).write_bytes(content.encode())
        with subprocess.Popen(
            [find_ruff_bin(), *_OPTIONS, "--select", codes, "."],
            cwd=folder,
            env={"NO_COLOR": "1"},  # and none of the RUFF_ variables
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        ) as ruff:
            try:
                meanwhile()
                output, errors = ruff.communicate(timeout=_SECONDS)
            finally:
                ruff.kill()
    if ruff.returncode:
        raise _RuffFailed(errors.decode(errors="replace") or f"exit {ruff.returncode}")
    warnings: dict[Snippet, list[_Warning]] = {snippet: [] for snippet in snippets}
    for item in json.loads(output):
        if item["code"] != SYNTAX and item["code"] not in rules:
            raise _RuffFailed(item["message"])
        places = item["location"], item["end_location"]
        start, end = ((at["row"] - 1, at["column"] - 1) for at in places)
        snippet = snippets[int(Path(item["filename"]).stem[1:])]
        warnings[snippet].append(_Warning(item["code"], item["message"], start, end))
    return warnings


def _notebook(code: str) -> str:
    """As a notebook, code may hold IPython's % and ! lines."""
    cell = {"cell_type": "code", "metadata": {}, "outputs": [], "source": code}
    return json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4})


def _hits(
    snippet: Snippet, warnings: Sequence[_Warning], rules: Mapping[str, Rule]
) -> Iterator[RuleHit]:
    builder = HitBuilder(snippet)
    lines = snippet.text.split("\n") if warnings else []
    undefined = set()
    for warning in warnings:
        rule = rules.get(warning.code)
        if warning.code == "F821":
            # Only a name's first use counts. If that is old code, something else provides the name.
            if warning.message in undefined:
                continue
            undefined.add(warning.message)
        if (
            not rule
            or warning.code == SYNTAX
            or (rule.whole_module and not _is_module(snippet.file))
        ):
            continue
        node = _node_at(snippet, lines, warning) if _needs_tree(rule) else None
        if node is None or not rule.text:
            span = snippet.row(warning.start[0]), snippet.row(warning.end[0])
            yield builder.of_code(rule, span, node, one_line(warning.message))
        elif hit := _string_hit(rule, node, builder):
            yield hit


def _node_at(snippet: Snippet, lines: Sequence[str], warning: _Warning) -> Node | None:
    """ruff counts columns in characters, and tree-sitter in bytes."""
    places = warning.start, warning.end
    start, end = ((at, len(lines[at][:column].encode())) for at, column in places)
    node = snippet.root.named_descendant_for_point_range(start, end)
    return node if node and (node.start_point, node.end_point) == (start, end) else None


def _string_hit(rule: Rule, node: Node, builder: HitBuilder) -> RuleHit | None:
    """ruff points at a part of a call, but the first argument is the string that matters."""
    snippet = builder.snippet
    call = next((each for each in (node, *snippet.ancestors(node)) if each.type == "call"), None)
    if call is None or rule.kind == "sql-injection":  # here ruff points at the string itself
        return builder.of_string(rule, snippet.span(node, node), node, node)
    text = next(iter(parts_of(field(call, "arguments"))), call)
    return builder.of_string(rule, snippet.span(call, call), call, text)
