"""Whether a file's content is what its name says. Only then may the name skip it."""

import json
import re
from collections import Counter
from collections.abc import Callable

from brunt.repo import filetypes
from brunt.repo.comments import LEADING_SLASH_COMMENT
from brunt.repo.languages import extension
from brunt.repo.lines import LFS_POINTER
from brunt.text import decode, marked_encoding

_CONTROLS = bytes([*range(9), *range(14, 27), *range(28, 32)])
_ODD_BYTES = 32  # a script can carry a few, and still run

# The start of a line of a program or a script. No lock file, table or list of settings has one.
_STATEMENT = re.compile(
    r"""^[ \t]*+(?:
        (?:import|require|export\ default)\ (?:[A-Za-z_{*]|["'][.@A-Za-z]) | from\ \S++\ import\b
      | (?:def|class|function)\ \w++\ ?[(:{] | (?:const|let|var)\ [^=\n]{1,80}=
      | (?:[\w.]++\ ?=\ ?)? [\w.$]++\( | (?:export\ )?\w++=["']?(?:\$\(|`) | \$\( | `\w
      | (?:(?:ba|z)?sh|curl|wget|eval|exec|source|sudo|rm|echo|python3?|node)
        \ (?![(=]|["'][\^~<>=\d*])
      | [\w./-]++\ (?![=:])(?:[^"'(),:=\n]{0,200}?\ )?(?:--?[a-z]|\|\ ?[a-z]|>>?\ ?[~/$]|&&|\.?/\w)
    )""",
    re.MULTILINE | re.VERBOSE,
)
_STEP = re.compile(r"^[ \t-]*+(?:run|uses|script|shell|command|jobs|steps|tasks):", re.MULTILINE)
_SETTING = re.compile(
    r"""^[ \t]*+(?:export\ )?["']?[\w.-]++["']?\ ?[=:]\ ?["']?+[^\s$`{(]""", re.MULTILINE
)
_QUOTED = re.compile(r'"[^"]*+"')
_SHELL_SYNTAX = re.compile(r"[$`|<>=;{}]|\w\(")
_MINIFIED_LINE = 200
_ACTIVE_SVG = re.compile(r"<(?:\w+:)?script|\son[a-z]+\s*=|javascript:|<\?php|<!entity.*system")
_MESSAGE = re.compile(r'\s*+(?:#.*|(?:msg\w+(?:\[\d+\])?\s*)?"(?:[^"\\]|\\.)*+"\s*)?')
_SNAPSHOT = re.compile(r"// \w+ Snapshot v\d|---\r?\n\w+:")
_DUMP = re.compile(rb"(?i)^-- .{0,40}\bdump\b|^PRAGMA foreign_keys=OFF;|^COPY .* FROM stdin", re.M)


def is_binary(data: bytes) -> bool:
    if data.startswith(b"#!"):
        return False
    if marked_encoding(data):
        data = decode(data).encode()
    return any(
        _odd_bytes(part) >= min(_ODD_BYTES, max(1, len(data) / 10)) for part in (data[:512], data)
    )


def _odd_bytes(data: bytes) -> int:
    """Control bytes and, beside them or with no line break, bytes that are not UTF-8."""
    plain = data.translate(None, _CONTROLS)
    if len(plain) == len(data) and b"\n" in data:
        return 0
    return len(data) - len(plain.decode(errors="ignore").encode())


def is_of_kind(kind: str, path: str, data: bytes, *, whole: bool = True) -> bool:
    """`kind` is what the name says. Unless `whole`, the data is only a part of the file."""
    if not data.strip() or LFS_POINTER.fullmatch(data):
        return True
    suffix = extension(path)
    if not filetypes.is_source(path) and (
        is_binary(data) or (suffix, data[:4]) == ("pdf", b"%PDF")
    ):
        return True
    text = decode(data)
    # Real UTF-16 has NUL bytes. Without them, its mark only turns ASCII into other characters.
    if text.startswith("#!") or (data.startswith((b"\xff\xfe", b"\xfe\xff")) and 0 not in data):
        return False
    if suffix in ("map", "geojson", "json"):
        return _is_json(text) if whole else not has_statements(text)
    if suffix == "svg":
        is_markup = text.lstrip().startswith("<") if whole else not has_statements(text)
        return is_markup and not _ACTIVE_SVG.search(text.lower())
    if suffix in ("jsonl", "ndjson"):
        return all(_is_record(line) for line in text.split("\n")[: None if whole else -1])
    if suffix == "snap":
        return bool(_SNAPSHOT.match(text)) or not has_statements(text)
    return kind in _CHECKS and _CHECKS[kind](path, text)


def has_statements(text: str) -> bool:
    return bool(_STATEMENT.search(text))


def is_handwritten(text: str) -> bool:
    """Whether lines that a minified file gains were typed. A new build would change a long line."""
    return max(map(len, text.split("\n"))) < _MINIFIED_LINE and has_statements(text)


def may_run(text: str) -> bool:
    """Whether the text has a statement, or a step of a CI workflow."""
    return has_statements(text) or bool(_STEP.search(text))


def is_plainly_code(path: str, text: str) -> bool:
    """Whether a file named like a credential file is a workflow, template or script instead."""
    if filetypes.is_workflow(path):
        return bool(_STEP.search(text))
    if extension(path) in ("yml", "yaml") and not text.startswith("#!"):
        keys = set(re.findall(r"(?m)^\W?(\w+)\W?:", text))
        is_template = "{{" in text and "/templates/" in f"/{path}"
        return {"on", "jobs"} <= keys or (is_template and not _holds_values(text))
    return text.startswith("#!") and may_run(text) and not _SETTING.search(text)


def _holds_values(manifest: str) -> bool:
    data = re.split(r"(?m)^(?:stringData|data):", manifest, maxsplit=1)
    return bool(_SETTING.search(data[-1].partition("\n---")[0]))


def is_dump(data: bytes) -> bool:
    return bool(_DUMP.search(data, 0, 4096))


def _is_json(text: str) -> bool:
    try:
        json.loads(text.removeprefix(")]}'"))  # a source map may start so
    except (ValueError, RecursionError):
        return False
    return True


def _is_record(line: str) -> bool:
    return line.startswith('{"') or not line.strip() or _is_json(line)


def _is_table(path: str, text: str) -> bool:
    rows = [row for row in _QUOTED.sub("", text).split("\n") if row.strip() and row[0] != "#"]
    code = [row for row in rows if _STATEMENT.match(row)]
    for separator in ",\t;|":
        for width, fitting in Counter(row.count(separator) for row in rows).most_common(1):
            if width and fitting >= 0.8 * len(rows):
                # A row of data may happen to read as code, but then it fits the table.
                fits = all(row.count(separator) == width for row in code)
                return fits and len(code) < 0.3 * len(rows)
    return not code and sum(bool(_SHELL_SYNTAX.search(row)) for row in rows) <= 0.3 * len(rows)


def _is_minified(path: str, text: str) -> bool:
    """Nearly all of its syntax is on long lines. A long comment or string does not count."""
    syntax: Counter[bool] = Counter()
    for line in LEADING_SLASH_COMMENT.sub("", text).split("\n"):
        syntax[len(line) >= _MINIFIED_LINE] += sum(map(line.count, ";,({"))
    return syntax[True] > 4 * syntax[False]


def _is_generated(path: str, text: str) -> bool:
    header = text[:4096].lower()
    if extension(path) == "pyi":  # protoc writes no header there, and a stub never runs
        return "proto" in header or "grpc" in header
    return "generated by" in header and "do not edit" in header and "proto" in header


_CHECKS: dict[str, Callable[[str, str], bool]] = {
    filetypes.DATA: _is_table,
    filetypes.MINIFIED: _is_minified,
    filetypes.GENERATED: _is_generated,
    filetypes.LOCK: lambda _, text: not has_statements(text),
    filetypes.TRANSLATIONS: lambda _, text: all(map(_MESSAGE.fullmatch, text.split("\n"))),
}
