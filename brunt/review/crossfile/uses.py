"""Finds the rows that still refer to a subject, and passes over those that surely do not."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from posixpath import basename, dirname, splitext

from brunt.repo.languages import family
from brunt.repo.rows import ChangedFile
from brunt.review.crossfile.sources import IMPORTING, Source, may_use
from brunt.review.crossfile.subjects import Subject, module_name

_COMMENT = ("# ", "//", "* ", "/*", "-- ")
_IMPORT = re.compile(r"\b(?:import|from|require|require_relative|use|mod|include|source)\b")


def find_uses(
    subject: Subject, sources: Sequence[Source], *, has_namesake: bool
) -> Iterator[tuple[ChangedFile, int]]:
    """`sources` hold the subject's name. `has_namesake`: another file has its module's name."""
    # A module that imports the name from its home passes it on under its own name.
    origins = {"", *splitext(subject.home)[0].split("/")}
    origins |= {module_name(s.file.path) for s in sources if s.imports.get(subject.name) in origins}
    members = (subject, *subject.alike)
    own = {(each.file, row) for each in members for row in each.shown}
    for source in sources:
        if not any(may_use(each, source.file.path, source.words) for each in members):
            continue
        if subject.sort == "file":
            rows = _rows_naming_file(subject, source, has_namesake)
        else:
            rows = set() if _means_another(subject, source, origins) else _rows(subject, source)
        for row in sorted(rows):
            is_comment = source.file.rows[row].text.lstrip().startswith(_COMMENT)
            if not is_comment and (source.file, row) not in own:
                yield source.file, row


def _means_another(subject: Subject, source: Source, origins: set[str]) -> bool:
    if subject.owner or source.file.path == subject.file.path:
        return False
    if subject.name in source.imports:
        return source.imports[subject.name] not in origins
    if _is_a_deleted_script_module(subject.file):
        return True  # whoever imports all of it is shown under the fact that the file is gone
    if subject.name in source.declared and not source.rows_with(
        rf"[.:]{re.escape(subject.name)}\b"
    ):
        return True
    if module_name(subject.home) in source.words:
        return False
    # Python reaches a name that it did not import only through a package, or a star.
    reached = any(f"{origin}.{subject.name}" in source.code for origin in origins if origin)
    return source.file.language == "python" and not reached and "import *" not in source.code


@lru_cache(maxsize=1)
def _is_a_deleted_script_module(file: ChangedFile) -> bool:
    is_script = file.status == "deleted" and family(file.path) == "javascript"
    return is_script and bool(re.search(r"\bexports?\b", file.base_text))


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
        for row in source.rows_with(name + lead + call)
        if not declaration.search(file.rows[row].text)
    }


def _rows_naming_file(subject: Subject, source: Source, has_namesake: bool) -> set[int]:
    home, user, name = subject.home, source.file, re.escape(subject.name)
    folder = dirname(home) if subject.name in basename(home) else dirname(dirname(home))
    parent = re.escape(basename(folder))
    same_language = family(user.path) == family(home) and family(home) is not None
    nearby = dirname(user.path) == folder or not has_namesake or not parent

    by_path = re.compile(rf"\b{parent}(?:[./]|::| import .*){name}\b")
    relative = re.compile(rf"(?:\.\./|from \.+|super::){name}\b")
    by_file_name = re.compile(rf"(?<![\w-]){re.escape(basename(home))}\b")
    imported_from_home = source.imports.get(subject.name) in ("", basename(folder))

    def names_it(text: str) -> bool:
        if parent and by_path.search(text):
            return True
        if not nearby and not relative.search(text):
            return same_language and imported_from_home
        listed = text.strip().removesuffix(",") == subject.name or f"{subject.name}::" in text
        return bool(
            by_file_name.search(text) or (same_language and (listed or _IMPORT.search(text)))
        )

    rows = source.rows_with(rf"{name}(?<![\w-]{name})(?![\w-])")
    return {row for row in rows if names_it(user.rows[row].text)}
