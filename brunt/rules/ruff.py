"""Runs ruff on the changed Python files, away from their repository and its settings."""

import json
import re
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from posixpath import basename
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from ruff import find_ruff_bin
from tree_sitter import Node

from brunt.repo.filetypes import is_test_file
from brunt.repo.languages import extension
from brunt.repo.rows import ChangedFile
from brunt.rules.catalog import Rule
from brunt.rules.hit_builder import HitBuilder
from brunt.rules.hits import FileHits, Input, RuleHit, parse_failure, words_of
from brunt.rules.python_snippets import is_template, module, readings
from brunt.rules.snippets import Snippet, field, hunks, parts_of, text_at
from brunt.text import one_line

_OPTIONS = (
    *("check", "--isolated", "--ignore-noqa", "--no-cache", "--no-respect-gitignore"),
    *("--exit-zero", "--target-version", "py315", "--output-format", "json"),
    # Names that a package or IPython defines, which a made-up file name hides from ruff.
    *("--config", 'builtins=["__path__", "get_ipython"]'),
)
SYNTAX = "invalid-syntax"
_SECONDS = 120
_CELL_MAGIC = re.compile(r"\s*%%(\w*)")
_PYTHON_MAGICS = ("capture", "debug", "prun", "pypy", "python", "python3", "time", "timeit")


class _Warning(NamedTuple):
    code: str
    message: str
    start: tuple[int, int]  # line and column, from 0
    end: tuple[int, int]


class _RuffFailed(Exception):
    pass


def run_ruff(files: Sequence[ChangedFile], rules: Sequence[Rule]) -> dict[ChangedFile, FileHits]:
    by_code = {rule.id.removeprefix("ruff:"): rule for rule in rules if not rule.query}
    if not (files and by_code):
        return {}
    try:
        return _outcomes(files, by_code)
    except (_RuffFailed, OSError, subprocess.TimeoutExpired, json.JSONDecodeError) as error:
        if isinstance(error, _RuffFailed) and len(files) > 1:  # find the file that crashes it
            half = len(files) // 2
            return run_ruff(files[:half], rules) | run_ruff(files[half:], rules)
        reason = f"over {_SECONDS} s" if isinstance(error, subprocess.TimeoutExpired) else error
        return dict.fromkeys(files, FileHits(failed=f"ruff failed: {one_line(str(reason))}"))


def _outcomes(
    files: Sequence[ChangedFile], rules: Mapping[str, Rule]
) -> dict[ChangedFile, FileHits]:
    choices = [
        (file, [_whole(file)] if file.whole else list(readings(file, rows)))
        for file in files
        for rows in hunks(file)
    ]
    notes = iter(_lint([(file, one.text) for file, all_ in choices for one in all_], rules))
    hits: dict[ChangedFile, list[RuleHit]] = {file: [] for file in files}
    broken: dict[ChangedFile, tuple[int, str]] = {}
    for file, snippets in choices:
        tried = [(snippet, next(notes)) for snippet in snippets]
        snippet, found = next((one for one in tried if not _syntax_error(one[1])), tried[0])
        if (error := _syntax_error(found)) and (file.whole or _needs_parsing(file, snippet, rules)):
            broken.setdefault(file, (snippet.row(error.start[0]), error.message))
        hits[file] += _hits(snippet, found, rules)
    return {file: FileHits(hits[file]) for file in files} | {
        file: _broken(file, row, message, hits[file], rules)
        for file, (row, message) in broken.items()
    }


def _broken(
    file: ChangedFile, row: int, message: str, hits: Sequence[RuleHit], rules: Mapping[str, Rule]
) -> FileHits:
    if is_template(file, row):
        return FileHits(skipped="a template")
    if SYNTAX in rules and _is_module(file):
        # A parser often notices an error only some lines after the edit that caused it.
        nearest = min(file.changed, key=lambda at: (file.rows[at].mark != "+", abs(at - row)))
        # Tests keep broken code as data, but such a file has never compiled.
        sure = file.status != "added" or not is_test_file(file.path) or _is_run_as_test(file)
        words, inputs = words_of(file.rows[row].text), frozenset({Input((), sure)})
        hits = [
            *hits,
            RuleHit(rules[SYNTAX], ((nearest, nearest),), words, inputs, one_line(message)),
        ]
    return FileHits(hits, parse_failure(file, row))


def _is_run_as_test(file: ChangedFile) -> bool:
    return is_test_file(basename(file.path))


def _needs_parsing(file: ChangedFile, hunk: Snippet, rules: Mapping[str, Rule]) -> bool:
    """Many hunks lie within a docstring or a table. Only some words make one matter."""
    text = text_at(file, hunk.rows)
    return any(rule.needs and re.search(rule.needs, text) for rule in rules.values())


def _is_module(file: ChangedFile) -> bool:
    return file.whole and extension(file.path) != "ipynb"


def _whole(file: ChangedFile) -> Snippet:
    return module(file if _is_module(file) else _without_cell_magics(file), file.head_indexes)


def _without_cell_magics(notebook: ChangedFile) -> ChangedFile:
    """ruff gets all cells as one, and passes over it in silence if it holds a magic like %%bash."""
    rows, foreign, previous = list(notebook.rows), False, 0
    has_cell_breaks = rows[0].number != rows[-1].number
    for index in notebook.head_indexes:
        _, number, text = rows[index]
        foreign = foreign and number <= previous + 1  # a cell's lines stand together in the file
        if magic := _CELL_MAGIC.match(text):
            foreign = has_cell_breaks and magic[1] not in _PYTHON_MAGICS
        if magic or foreign:
            rows[index] = rows[index]._replace(text="")
        previous = number
    return replace(notebook, rows=tuple(rows))


def _syntax_error(notes: Sequence[_Warning]) -> _Warning | None:
    return next((note for note in notes if note.code == SYNTAX), None)


def _lint(
    texts: Sequence[tuple[ChangedFile, str]], rules: Mapping[str, Rule]
) -> list[list[_Warning]]:
    codes = ",".join(["E902", *(code for code in rules if code != SYNTAX)])  # E902: unreadable
    with TemporaryDirectory(prefix="brunt-ruff-") as folder:
        for number, (file, text) in enumerate(texts):
            suffix = extension(file.path) if extension(file.path) in ("pyi", "ipynb") else "py"
            content = _notebook(text) if suffix == "ipynb" else text
            Path(folder, f"m{number}.{suffix}").write_bytes(content.encode())
        done = subprocess.run(
            [find_ruff_bin(), *_OPTIONS, "--select", codes, "."],
            cwd=folder,
            env={"NO_COLOR": "1"},  # and none of the RUFF_ variables
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_SECONDS,
        )
    if done.returncode:
        raise _RuffFailed(done.stderr.decode(errors="replace") or f"exit {done.returncode}")
    notes: list[list[_Warning]] = [[] for _ in texts]
    for item in json.loads(done.stdout):
        if item["code"] != SYNTAX and item["code"] not in rules:
            raise _RuffFailed(item["message"])
        start, end = _position(item["location"]), _position(item["end_location"])
        number = int(Path(item["filename"]).stem[1:])
        notes[number].append(_Warning(item["code"], item["message"], start, end))
    return notes


def _position(location: Any) -> tuple[int, int]:
    return location["row"] - 1, location["column"] - 1


def _notebook(code: str) -> str:
    """As a notebook, code may hold IPython's % and ! lines."""
    cell = {"cell_type": "code", "metadata": {}, "outputs": [], "source": code}
    return json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4})


def _hits(
    snippet: Snippet, notes: Sequence[_Warning], rules: Mapping[str, Rule]
) -> Iterator[RuleHit]:
    builder = HitBuilder(snippet)
    lines = snippet.text.split("\n") if notes else []
    undefined = set()
    for note in notes:
        rule = rules.get(note.code)
        if note.code == "F821":
            # Only a name's first use counts. If that is old code, something else provides the name.
            if note.message in undefined:
                continue
            undefined.add(note.message)
        if not rule or note.code == SYNTAX or (rule.whole_module and not _is_module(snippet.file)):
            continue
        node = _node_at(snippet, lines, note) if rule.text or rule.chosen_by else None
        if node is None or not rule.text:
            span = snippet.row(note.start[0]), snippet.row(note.end[0])
            yield builder.of_code(rule, span, node, one_line(note.message))
        elif hit := _string_hit(rule, node, builder):
            yield hit


def _node_at(snippet: Snippet, lines: Sequence[str], note: _Warning) -> Node | None:
    """ruff counts columns in characters, and tree-sitter in bytes."""
    start, end = ((at, len(lines[at][:column].encode())) for at, column in (note.start, note.end))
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
