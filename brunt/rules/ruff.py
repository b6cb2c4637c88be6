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

from ast_grep_py import SgNode
from ruff import find_ruff_bin

from brunt.repo.filetypes import is_test_file
from brunt.repo.languages import extension
from brunt.repo.rows import ChangedFile
from brunt.rules.catalog import Rule
from brunt.rules.judging import Judge
from brunt.rules.pieces import Hit, Input, Outcome, Piece, runs, text_of, unparsed, words_of
from brunt.rules.python import is_template, module, readings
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


class _Note(NamedTuple):
    code: str
    message: str
    start: tuple[int, int]  # line and column, from 0
    end: tuple[int, int]


class _RuffFailed(Exception):
    pass


def run_ruff(files: Sequence[ChangedFile], rules: Sequence[Rule]) -> dict[ChangedFile, Outcome]:
    by_code = {rule.id.removeprefix("ruff:"): rule for rule in rules if rule.match is None}
    if not (files and by_code):
        return {}
    try:
        return _outcomes(files, by_code)
    except (_RuffFailed, OSError, subprocess.TimeoutExpired, json.JSONDecodeError) as error:
        if isinstance(error, _RuffFailed) and len(files) > 1:  # find the file that crashes it
            half = len(files) // 2
            return run_ruff(files[:half], rules) | run_ruff(files[half:], rules)
        reason = f"over {_SECONDS} s" if isinstance(error, subprocess.TimeoutExpired) else error
        return dict.fromkeys(files, Outcome(failed=f"ruff failed: {one_line(str(reason))}"))


def _outcomes(
    files: Sequence[ChangedFile], rules: Mapping[str, Rule]
) -> dict[ChangedFile, Outcome]:
    choices = [
        (file, [_whole(file)] if file.whole else list(readings(file, rows)))
        for file in files
        for rows in runs(file)
    ]
    notes = iter(_lint([(file, one.text) for file, all_ in choices for one in all_], rules))
    hits: dict[ChangedFile, list[Hit]] = {file: [] for file in files}
    broken: dict[ChangedFile, tuple[int, str]] = {}
    for file, pieces in choices:
        tried = [(piece, next(notes)) for piece in pieces]
        piece, found = next((one for one in tried if not _syntax_error(one[1])), tried[0])
        if (error := _syntax_error(found)) and (file.whole or _needs_parsing(file, piece, rules)):
            broken.setdefault(file, (piece.span(error.start[0], 0)[0], error.message))
        hits[file] += _hits(file, piece, found, rules)
    return {file: Outcome(hits[file]) for file in files} | {
        file: _broken(file, row, message, hits[file], rules)
        for file, (row, message) in broken.items()
    }


def _broken(
    file: ChangedFile, row: int, message: str, hits: Sequence[Hit], rules: Mapping[str, Rule]
) -> Outcome:
    if is_template(file, row):
        return Outcome(skipped="a template")
    if SYNTAX in rules and _is_module(file):
        # A parser often notices an error only some lines after the edit that caused it.
        nearest = min(file.changed, key=lambda at: (file.rows[at].mark != "+", abs(at - row)))
        # Tests keep broken code as data, but such a file has never compiled.
        sure = file.status != "added" or not is_test_file(file.path) or _is_run_as_test(file)
        words, inputs = words_of(file.rows[row].text), frozenset({Input((), sure)})
        hits = [*hits, Hit(rules[SYNTAX], ((nearest, nearest),), words, inputs, one_line(message))]
    return Outcome(hits, unparsed(file, row))


def _is_run_as_test(file: ChangedFile) -> bool:
    return is_test_file(basename(file.path))


def _needs_parsing(file: ChangedFile, hunk: Piece, rules: Mapping[str, Rule]) -> bool:
    """Many hunks lie within a docstring or a table. Only some words make one matter."""
    text = text_of(file, hunk.rows)
    return any(rule.needs and re.search(rule.needs, text) for rule in rules.values())


def _is_module(file: ChangedFile) -> bool:
    return file.whole and extension(file.path) != "ipynb"


def _whole(file: ChangedFile) -> Piece:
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


def _syntax_error(notes: Sequence[_Note]) -> _Note | None:
    return next((note for note in notes if note.code == SYNTAX), None)


def _lint(texts: Sequence[tuple[ChangedFile, str]], rules: Mapping[str, Rule]) -> list[list[_Note]]:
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
    notes: list[list[_Note]] = [[] for _ in texts]
    for item in json.loads(done.stdout):
        if item["code"] != SYNTAX and item["code"] not in rules:
            raise _RuffFailed(item["message"])
        start, end = _position(item["location"]), _position(item["end_location"])
        number = int(Path(item["filename"]).stem[1:])
        notes[number].append(_Note(item["code"], item["message"], start, end))
    return notes


def _position(location: Any) -> tuple[int, int]:
    return location["row"] - 1, location["column"] - 1


def _notebook(code: str) -> str:
    """As a notebook, code may hold IPython's % and ! lines."""
    cell = {"cell_type": "code", "metadata": {}, "outputs": [], "source": code}
    return json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4})


def _hits(
    file: ChangedFile, piece: Piece, notes: Sequence[_Note], rules: Mapping[str, Rule]
) -> Iterator[Hit]:
    judge = Judge(file, piece, "python")
    nodes = None
    undefined = set()
    for note in notes:
        rule = rules.get(note.code)
        if note.code == "F821":
            # Only a name's first use counts. If that is old code, something else provides it.
            if note.message in undefined:
                continue
            undefined.add(note.message)
        if rule is None or note.code == SYNTAX or (rule.whole_module and not _is_module(file)):
            continue
        node = None
        if rule.text or rule.chosen_by:
            nodes = nodes or _expressions(judge.root)
            node = nodes.get((note.start, note.end))
        span = piece.span(note.start[0], note.end[0])
        if node is None or not rule.text:
            yield replace(judge.plain(rule, span, node), detail=one_line(note.message))
        elif hit := _judged(rule, node, judge):
            yield hit


def _expressions(root: SgNode) -> dict[tuple[tuple[int, int], tuple[int, int]], SgNode]:
    """The nodes that ruff points at when it warns of a string or a call, by their range."""
    kinds = ("string", "concatenated_string", "binary_operator", "call", "keyword_argument")
    nodes = root.find_all(any=[{"kind": kind} for kind in kinds])
    named = (node.field("function") or node.field("value") for node in nodes)
    loaders = root.find_all(pattern="$LOAD($DATA, $LOADER)")
    found = {}
    for node in [*nodes, *filter(None, named), *(call["LOADER"] for call in loaders)]:
        start, end = node.range().start, node.range().end
        found[(start.line, start.column), (end.line, end.column)] = node
    return found


def _judged(rule: Rule, node: SgNode, judge: Judge) -> Hit | None:
    """ruff points at a part of a call, but its first argument is what can change or be safe."""
    call = next((outer for outer in (node, *node.ancestors()) if outer.kind() == "call"), None)
    if call is None or rule.kind == "sql-injection":  # there it points at the string itself
        return judge.string(rule, judge.span(node, node), node, node)
    arguments = call.field("arguments")
    given = arguments.named_children() if arguments else []
    text = next((one for one in given if one.kind() != "comment"), call)
    return judge.string(rule, judge.span(call, call), call, text)
