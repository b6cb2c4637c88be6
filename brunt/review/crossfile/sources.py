"""Sifts the files at the head, touched or not, for those that may refer to a subject."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from posixpath import basename, dirname

from brunt.change.load import Change
from brunt.repo import filetypes
from brunt.repo.languages import extension, family
from brunt.repo.limits import MAX_FILE_BYTES
from brunt.repo.rows import ChangedFile, unchanged_file
from brunt.review.crossfile.imports import imported_names
from brunt.review.crossfile.prose import without_docstrings
from brunt.review.crossfile.subjects import Subject, key_word, module_name
from brunt.text import decode

# In these, a name from another file is only reached through an import.
IMPORTING = ("python", "javascript", "rust")
TABLE = re.compile(
    r"""(?:\b(?:create|drop)\s+table\s+(?:if\s+(?:not\s+)?exists\s+)?(?:\w+\.)?["`\[]?"""
    r"""|(?:__tablename__|db_table|table_name)\s*=\s*["']|table\(\s*(?:name\s*=\s*)?["']"""
    r"""|^model\s+|table!\s*[{(]\s*)(\w+)""",
    re.IGNORECASE | re.MULTILINE,
)
# TABLE is slow, so it only runs where one of these stands in the lower-case text.
_TABLE_SIGN = re.compile(rb"table(?:name__|_name|[(!]|(?<=[ep] table)|(?<=db_table))")
_DECLARATION = re.compile(
    r"^(?:(?:export|pub|async|default) )*"
    r"(?:def|class|function|fn|func|struct|type|const|let|var) (\w+)",
    re.MULTILINE,
)
_PROSE = ("md", "rst", "txt", "ipynb")
_WORD_BYTES = bytes(c if c == 95 or c > 127 or chr(c).isalnum() else 32 for c in range(256))


@dataclass(eq=False)
class Source:
    file: ChangedFile
    words: Collection[str]  # those of the words being looked for that it holds
    has_table: bool
    _rows: dict[str, list[int]] = field(default_factory=dict)

    @cached_property
    def code(self) -> str:
        """Its text with Python's docstrings emptied: they name things without using them."""
        text = self.file.head_text
        return without_docstrings(text) if self.file.language == "python" else text

    @cached_property
    def imports(self) -> dict[str, str]:
        return imported_names(family(self.file.path), self.code)

    @cached_property
    def declared(self) -> set[str]:
        return set(_DECLARATION.findall(self.code))

    def rows_with(self, pattern: str) -> list[int]:
        """Remembered, since many subjects can share a name."""
        if pattern not in self._rows:
            found = self.rows_matching(re.compile(pattern), self.code)
            self._rows[pattern] = list(dict.fromkeys(row for row, _ in found))
        return self._rows[pattern]

    def rows_matching(
        self, pattern: re.Pattern[str], text: str
    ) -> Iterator[tuple[int, re.Match[str]]]:
        line, at = 0, 0
        for found in pattern.finditer(text):
            line, at = line + text.count("\n", at, found.start()), found.start()
            yield self.file.head_indexes[line], found


def read_sources(
    change: Change, subjects: Sequence[Subject], tables: Collection[str]
) -> list[Source]:
    """The files that may use a subject or declare one of these tables. One pass reads them all.

    Untouched files have not passed the gate yet: most of them turn out to hold no use.
    """
    by_key: dict[str, list[Subject]] = {}
    for subject in subjects:
        by_key.setdefault(subject.key, []).append(subject)
    wanted = {word.encode() for each in subjects for word in (each.key, *_hints(each))}

    def sift(path: str, data: bytes) -> tuple[set[str], bool] | None:
        present = wanted.intersection(data.translate(_WORD_BYTES).split()) if wanted else ()
        words = {word.decode() for word in present}
        may_declare = tables and (path.endswith(".prisma") or _TABLE_SIGN.search(data.lower()))
        has_table = bool(may_declare) and any(n in tables for n in TABLE.findall(decode(data)))
        used = any(may_use(each, path, words) for key in words for each in by_key.get(key, ()))
        return (words, has_table) if used or has_table else None

    changed = {file.path: file for file in change.files if file.changed}
    sources = [
        Source(file, *found)
        for path, file in changed.items()
        if _is_code(path) and (found := sift(path, file.head_text.encode()))
    ]
    sources += [
        Source(unchanged_file(path, decode(data)), *found)
        for path, data in change.listing.head.read(_other_paths(change, changed), MAX_FILE_BYTES)
        if (found := sift(path, data)) and b"\0" not in data
    ]
    return sorted(sources, key=lambda source: source.file.path)


def may_use(subject: Subject, path: str, words: Collection[str]) -> bool:
    """Whether a file with these words could mean the subject, and not only a namesake."""
    home = subject.home
    if subject.sort == "file" or path == subject.file.path:
        return True
    if family(path) != family(home):
        return False
    if dirname(path) == dirname(home) and not (subject.owner and family(home) in IMPORTING):
        return True
    distinctive = len(subject.name) >= 8 and re.search(r"[a-z](_[a-z]|[A-Z])", subject.name)
    return bool(distinctive) or any(hint in words for hint in _hints(subject))


def _other_paths(change: Change, changed: Collection[str]) -> list[str]:
    deltas = change.listing.deltas
    private = {delta.path for delta in deltas if delta.untracked}
    private |= {d.path for d in deltas if d.old_path and filetypes.is_credential_file(d.old_path)}
    return [
        path
        for path in change.listing.head.files
        if path not in changed and path not in private and _is_code(path)
        if not filetypes.skip_reason(path) and not change.reader.excluded(path)
    ]


def _hints(subject: Subject) -> tuple[str, ...]:
    """Words that a file which uses the subject is likely to hold: its module, package or type."""
    names = (module_name(subject.home), subject.owner or basename(dirname(subject.home)))
    return tuple(key_word(name) for name in names if name)


def _is_code(path: str) -> bool:
    suffix = extension(path)
    return (filetypes.is_text(path) or suffix == "prisma") and suffix not in _PROSE
