"""Makes modules for ruff of Python files, notebooks and hunks, and recognises templates."""

import re
from collections.abc import Sequence
from dataclasses import replace

from brunt.repo.comments import PYTHON_STRING_OR_COMMENT
from brunt.repo.languages import extension
from brunt.repo.rows import ChangedFile
from brunt.rules.snippets import Snippet, closers, text_at

# A hunk seldom shows the imports, and ruff knows a call only by what it was imported as.
_USUAL_IMPORTS = "import asyncio, hashlib, httpx, os, pickle, requests, ssl, subprocess, yaml\n"
_CLAUSES = {"elif": "if x", "else": "if x", "except": "try", "finally": "try"}
_CELL_MAGIC = re.compile(r"\s*%%(\w*)")
_PYTHON_MAGICS = ("capture", "debug", "prun", "pypy", "python", "python3", "time", "timeit")
_CODING = re.compile(r"(?:.*\n)?[ \t\f]*#.*coding[:=][ \t]*(?!utf[-_]?8)\w", re.IGNORECASE)
# The tags of Jinja, Mako, Cheetah, ERB, string.Template, autoconf, str.format and the % operator.
_TAG = re.compile(
    r"\{\{[^\n{}]*\}\}|[{<\[]%|\$\{?\w|@\w+@|%\(\w+\)s|^ *% *(?:if|for) .*:$"
    r"|\{#[ -]|\{\w+\}\w|(?:_|def |class )\{\w+\}",
    re.MULTILINE,
)
# A tag within a string, whose own quotes Python takes for the end of that string.
_HIDDEN_TAG = re.compile(r"""\{[{%]-? [^{}]*["'][^{}]* -?[}%]\}""")


def _module(file: ChangedFile, rows: Sequence[int], before: str = "", after: str = "") -> Snippet:
    text = text_at(file, rows)
    if "\r" in text:
        # Python ends a line at a lone carriage return, even within a comment; git does not.
        lines = {row: file.rows[row].text.removesuffix("\r") for row in rows}
        text = "".join([line.replace("\r", "\n") + "\n" for line in lines.values()])
        rows = [row for row, line in lines.items() for _ in range(line.count("\r") + 1)]
    if _CODING.match(text):
        # A byte that was not decoded stands as an escape. In its own encoding it may be a letter.
        text = re.sub(r"\\(?=x[89a-f][0-9a-f])", "_", text)
    return Snippet(file, "python", before + text + after, rows, before.count("\n"))


def is_template(file: ChangedFile, error_row: int) -> bool:
    """Whether a file that does not parse is meant to be filled in first."""
    if _TAG.search(file.path) or _HIDDEN_TAG.search(file.rows[error_row].text):
        return True
    # Past the error, there is no telling what lies within a string.
    text = text_at(file, [row for row in file.head_indexes if row <= error_row])
    return bool(_TAG.search(PYTHON_STRING_OR_COMMENT.sub("''", text)))


def readings(file: ChangedFile, rows: Sequence[int]) -> list[Snippet]:
    """Ways to read these rows as a module, the fullest first. Each holds all the added rows."""
    if file.whole:
        return [_module(_without_magics(file) if extension(file.path) == "ipynb" else file, rows)]
    found = []
    added = [at for at, row in enumerate(rows) if file.rows[row].mark == "+"]
    first, last = (added[0], added[-1]) if added else (len(rows) // 2,) * 2
    for start in sorted({0, min(1, first), min(2, first), first}):
        for end in sorted({len(rows), last + 1}, reverse=True):
            part = rows[start:end]
            lines = [file.rows[row].text for row in part]
            code = [line for line in lines if line.strip() and not line.lstrip().startswith("#")]
            found.append(_module(file, part, _USUAL_IMPORTS + _opening(code), _ending(code)))
    return found


def _without_magics(notebook: ChangedFile) -> ChangedFile:
    """ruff gets all cells as one, and silently skips that cell if it holds a magic like %%bash."""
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


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def _opening(code: Sequence[str]) -> str:
    """A made-up header for each block that the hunk starts within."""
    if not code:
        return ""
    headers: list[str] = []
    level = _indent(code[0])
    if header := _header_for(code[0]):
        headers.append(f"{level}{header}: pass\n")
    for line in code:
        if len(_indent(line)) < len(level):
            level = _indent(line)
            headers.append(f"{level}{_header_for(line) or 'if x'}:\n")
    if level:
        headers.append("async def f():\n")
    return "".join(reversed(headers))


def _header_for(line: str) -> str | None:
    return _CLAUSES.get(line.split()[0].rstrip(":*"))


def _ending(code: Sequence[str]) -> str:
    """What closes the brackets and blocks that the hunk ends within."""
    if not code:
        return ""
    ending = closers("\n".join(code)) + "\n"
    level = _indent(code[-1])
    if code[-1].rstrip().endswith(":"):
        ending += f"{level} pass\n"
    elif code[-1].lstrip().startswith("@"):
        ending += f"{level}def f(): pass\n"
    depth = len(level) + 1
    for line in reversed(code):
        if len(_indent(line)) < depth:
            depth = len(_indent(line))
            if line.strip() == "try:":
                ending += f"{_indent(line)}finally: pass\n"
    return ending
