"""Finds the rows that still refer to a subject, and passes over those that surely do not."""

import re
from collections.abc import Iterator, Sequence
from posixpath import basename, dirname, splitext

from brunt.change.languages import family
from brunt.change.model import ChangedFile
from brunt.review.crossfile.sources import IMPORTING, Source, may_use
from brunt.review.crossfile.subjects import Subject, module_name

_COMMENT = ("# ", "//", "* ", "/*", "-- ")
_IMPORT = re.compile(r"\b(?:import|from|require|require_relative|use|mod|include|source)\b")
_DECLARES = r"^(?:(?:export|pub|async|default) )*(?:def|class|function|fn|func|struct|type) "


def find_uses(
    subject: Subject, sources: Sequence[Source], *, has_namesake: bool
) -> Iterator[tuple[ChangedFile, int]]:
    """`sources` hold the subject's name. `has_namesake`: another file has its module's name."""
    # A module that imports the name from its home passes it on under its own name.
    origins = {"", *splitext(subject.home)[0].split("/")}
    origins |= {module_name(s.file.path) for s in sources if s.imports.get(subject.name) in origins}
    for source in sources:
        if not may_use(subject, source.file.path, source.words):
            continue
        if subject.sort == "file":
            rows = _rows_naming_file(subject, source, has_namesake)
        else:
            rows = set() if _means_another(subject, source, origins) else _rows(subject, source)
        for row in sorted(rows):
            if not source.file.rows[row].text.lstrip().startswith(_COMMENT):
                yield source.file, row


def _means_another(subject: Subject, source: Source, origins: set[str]) -> bool:
    if subject.owner or source.file.path == subject.file.path:
        return False
    if subject.name in source.imports:
        return source.imports[subject.name] not in origins
    if module_name(subject.home) in source.words:
        return False
    if re.search(rf"{_DECLARES}{re.escape(subject.name)}\b", source.code, re.MULTILINE):
        return True
    # Python reaches a name that it did not import only through a package, or a star.
    reached = any(f"{origin}.{subject.name}" in source.code for origin in origins if origin)
    return source.file.language == "python" and not reached and "import *" not in source.code


def _rows(subject: Subject, source: Source) -> set[int]:
    file, name = source.file, re.escape(subject.name)
    # The name leads the pattern, and the rest looks behind, because that is far faster.
    lead = rf"(?<![\w$]{name})"
    if subject.owner and family(file.path) in (*IMPORTING, "go"):
        lead = rf"(?<=[.:>]{name})"
    if subject.owner and subject.name == "new":  # every Rust type has one
        lead = rf"(?:(?<=\b{re.escape(subject.owner)}::new)|(?<=\bSelf::new))"
    call = r"\b" if subject.sort == "removed" else r"\s*(?:<[^()\n]{0,80}>)?\("
    declaration = re.compile(rf"\b(?:def|class|function|fn|func) {name}\b")
    return {
        row
        for row, _ in source.rows_matching(re.compile(name + lead + call), source.code)
        if not (file is subject.file and row in subject.shown)
        and not declaration.search(file.rows[row].text)
    }


def _rows_naming_file(subject: Subject, source: Source, has_namesake: bool) -> set[int]:
    home, user, name = subject.home, source.file, re.escape(subject.name)
    folder = dirname(home) if subject.name in basename(home) else dirname(dirname(home))
    parent = re.escape(basename(folder))
    same_language = family(user.path) == family(home) and family(home) is not None
    nearby = dirname(user.path) == folder or not has_namesake or not parent

    def names_it(text: str) -> bool:
        if parent and re.search(rf"\b{parent}(?:[./]|::| import .*){name}\b", text):
            return True
        if not nearby and not re.search(rf"""(?:\.\./|from \.+|super::){name}\b""", text):
            return same_language and source.imports.get(subject.name) in ("", basename(folder))
        if re.search(rf"(?<![\w-]){re.escape(basename(home))}\b", text):
            return True
        listed = re.fullmatch(rf"\s*{name},?\s*", text) or f"{subject.name}::" in text
        return same_language and bool(listed or _IMPORT.search(text))

    word = re.compile(rf"{name}(?<![\w-]{name})(?![\w-])")
    return {
        row for row, _ in source.rows_matching(word, source.code) if names_it(user.rows[row].text)
    }
