"""Decides whether a model's code can be offered in place of the lines that it accuses."""

import json
import re
import tomllib
from collections.abc import Callable
from functools import lru_cache
from pathlib import PurePosixPath

import yaml

from brunt.repo.rows import ChangedFile
from brunt.repo.secrets import PLACEHOLDER
from brunt.repo.trees import count_errors
from brunt.text import split_lines, visible

_MARKUP = re.compile(r"\s*(```|~~~|\d+ ?[ +-]\||[+-]\|)")  # a code fence, or the gutter
_DATA_PARSERS: dict[str, Callable[[str], object]] = {
    ".json": json.loads,
    ".toml": tomllib.loads,
    **dict.fromkeys((".yaml", ".yml"), lambda text: list(yaml.parse(text, yaml.SafeLoader))),
}


def usable_replacement(code: str, file: ChangedFile, first: int, last: int) -> str | None:
    """The code, if it can stand in for these whole, live rows, and the file then still parses."""
    rows, lines = file.rows[first : last + 1], split_lines(code)
    unusable = (
        not code.strip()
        or "".join(code.split()) == "".join("".join(row.text for row in rows).split())
        or file.path.endswith(".ipynb")
        or any(row.mark == "-" or PLACEHOLDER in row.text for row in rows)
        or any(visible(line) != line or PLACEHOLDER in line or "<U+" in line for line in lines)
        or any(map(_MARKUP.match, lines))
    )
    text = None if unusable else _indented(lines, _indent(rows[0].text))
    if text is None:
        return None
    before = [file.rows[index].text for index in file.head_indexes if index < first]
    after = [file.rows[index].text for index in file.head_indexes if index > last]
    edited = "\n".join([*before, text, *after, ""])
    errors = _errors(file, edited)
    return text if not errors or errors <= _errors(file, file.head_text) else None


def _indented(lines: list[str], indent: str) -> str | None:
    own = _indent(lines[0])
    if own or not indent:
        # Another depth may parse, and still move the code into another block.
        has_other_blanks = indent and any(
            _indent(line)[:1] not in ("", indent[0]) for line in lines
        )
        return "\n".join(lines) if own == indent and not has_other_blanks else None
    # The model left out the indentation: of its first line only, or of them all.
    rest_is_indented = all(line.startswith(indent) for line in lines[1:] if line)
    if len(lines) > 1 and rest_is_indented and lines[0].rstrip().endswith((":", "{", "(")):
        return None  # it could be either, and the wrong one would change the code's meaning
    rest = lines[1:] if rest_is_indented else [indent + line for line in lines[1:]]
    is_mixed = "\t" in indent and not rest_is_indented and any(x.startswith(" ") for x in lines)
    return None if is_mixed else "\n".join([indent + lines[0], *rest])


def _indent(line: str) -> str:
    return line.removesuffix(line.lstrip())


@lru_cache(maxsize=8)
def _errors(file: ChangedFile, text: str) -> int:
    if parse := _DATA_PARSERS.get(PurePosixPath(file.path).suffix.lower()):
        try:
            parse(text)
        except (ValueError, RecursionError, yaml.YAMLError):
            return 1
    return count_errors(file.language, text)
