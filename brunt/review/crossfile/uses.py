"""Finds the lines that still refer to a subject at the head, in touched and untouched files."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from posixpath import basename, dirname

from brunt.change import filetypes
from brunt.change.gate import clear
from brunt.change.languages import extension, language_of
from brunt.change.limits import MAX_FILE_BYTES
from brunt.change.load import Change
from brunt.change.model import ChangedFile, unchanged_file
from brunt.review.crossfile.subjects import Subject, key_word, module_name
from brunt.text import decode

_FAMILIES = {"typescript": "javascript", "tsx": "javascript", "cpp": "c", "kotlin": "java"}
_EMBEDDED_SCRIPTS = ("vue", "svelte")
# In these, a name from another file is only reached through an import of its module.
_IMPORTING = ("python", "javascript", "rust")
_PROSE = ("md", "rst", "txt", "ipynb")
_WORD_BYTES = bytes(c if c == 95 or c > 127 or chr(c).isalnum() else 32 for c in range(256))
_COMMENT = ("# ", "//", "* ", "/*", "-- ")
_IMPORT = re.compile(r"\b(?:import|from|require|require_relative|use|mod|include|source)\b")
_DECLARES = r"^(?:(?:export|pub|async|default) )*(?:def|class|function|fn|func|struct|const|type) "
TABLE = re.compile(
    r"""(?:\b(?:create|drop)\s+table\s+(?:if\s+(?:not\s+)?exists\s+)?(?:\w+\.)?["`\[]?"""
    r"""|(?:__tablename__|db_table|table_name)\s*=\s*["']|table\(\s*(?:name\s*=\s*)?["']"""
    r"""|^model\s+|table!\s*[{(]\s*)(\w+)""",
    re.IGNORECASE | re.MULTILINE,
)


@dataclass(eq=False)
class Source:
    """A file at the head that holds some of the words being looked for."""

    file: ChangedFile
    words: Collection[str]

    @cached_property
    def text(self) -> str:
        return self.file.head_text

    def rows_matching(self, pattern: re.Pattern[str]) -> Iterator[tuple[int, re.Match[str]]]:
        line, at = 0, 0
        for found in pattern.finditer(self.text):
            line, at = line + self.text.count("\n", at, found.start()), found.start()
            yield self.file.head_indexes[line], found


def family(path: str) -> str | None:
    language = "javascript" if extension(path) in _EMBEDDED_SCRIPTS else language_of(path)
    return _FAMILIES.get(language or "", language)


def read_sources(
    change: Change, subjects: Sequence[Subject], tables: Collection[str]
) -> list[Source]:
    """The files that may use a subject or declare one of these tables. One pass reads them all."""
    names = {subject.key for subject in subjects}
    hints = {word for subject in subjects for word in _hints(subject)}
    wanted = {word.encode() for word in names | hints}
    by_key: dict[str, list[Subject]] = {}
    for subject in subjects:
        by_key.setdefault(subject.key, []).append(subject)

    def words_if_relevant(path: str, data: bytes) -> set[str] | None:
        present = wanted.intersection(data.translate(_WORD_BYTES).split()) if wanted else ()
        words = {word.decode() for word in present}
        if any(may_use(each, path, words) for key in words & names for each in by_key[key]):
            return words
        may_declare = tables and (b"table" in data.lower() or path.endswith(".prisma"))
        return (
            words
            if may_declare and any(name in tables for name in TABLE.findall(decode(data)))
            else None
        )

    changed = {file.path: file for file in change.files if file.rows}
    sources = [
        Source(file, words)
        for path, file in changed.items()
        if _is_code(path)
        and (words := words_if_relevant(path, file.head_text.encode())) is not None
    ]
    head = change.listing.head
    untracked = {delta.path for delta in change.listing.deltas if delta.untracked}
    paths = [
        path
        for path in head.files
        if path not in changed and path not in untracked and _is_code(path)
        if not filetypes.skip_reason(path) and not change.excluded(path)
    ]
    found = [
        (unchanged_file(path, decode(data)), words)
        for path, data in head.read(paths, MAX_FILE_BYTES)
        if (words := words_if_relevant(path, data)) is not None and b"\0" not in data
    ]
    cleared = clear([file for file, _ in found], head.git.env)
    sources += [Source(each.file, words) for each, (_, words) in zip(cleared, found, strict=True)]
    return sorted(sources, key=lambda source: source.file.path)


def may_use(subject: Subject, path: str, words: Collection[str]) -> bool:
    """Whether a file with these words could mean the subject, and not a namesake."""
    home = subject.file.old_path or subject.file.path
    if subject.key not in words:
        return False
    if subject.sort == "file":
        return True
    if path == subject.file.path:
        return True
    if family(path) != family(home):
        return False
    if family(home) not in _IMPORTING and dirname(path) == dirname(home):
        return True
    distinctive = len(subject.name) >= 8 and re.search(r"[a-z](_[a-z]|[A-Z])", subject.name)
    return bool(distinctive) or any(hint in words for hint in _hints(subject))


def rows_using(subject: Subject, source: Source) -> list[int]:
    file = source.file
    name = re.escape(subject.name)
    own_file = file.path == subject.file.path
    if subject.sort == "file":
        rows = source.rows_matching(re.compile(rf"{name}\b"))
        return sorted({row for row, _ in rows if _names_file(subject, file, file.rows[row].text)})
    if not own_file and not subject.owner and re.search(rf"{_DECLARES}{name}\b", source.text, re.M):
        return []  # it has one of its own
    # The name leads the pattern, and the rest looks behind, because that is far faster.
    implicit_receiver = family(file.path) not in (*_IMPORTING, "go")
    member = subject.owner and not implicit_receiver
    lead = rf"(?<=[.:>]{name})" if member else rf"(?<![\w$]{name})"
    call = r"\b" if subject.sort == "removed" else r"\s*(?:<[^()\n]{0,80}>)?\("
    rows = source.rows_matching(re.compile(name + lead + call))
    declaration = re.compile(rf"\b(?:def|class|function|fn|func) {name}\b")
    return sorted(
        {
            row
            for row, _ in rows
            if not (own_file and row in subject.shown)
            and not file.rows[row].text.lstrip().startswith(_COMMENT)
            and not declaration.search(file.rows[row].text)
        }
    )


def _names_file(subject: Subject, user: ChangedFile, text: str) -> bool:
    home = subject.file.old_path or subject.file.path
    name = re.escape(subject.name)
    if text.lstrip().startswith(_COMMENT) or not re.search(rf"(?<![\w-]){name}(?![\w-])", text):
        return False
    if re.search(rf"(?<![\w-]){re.escape(basename(home))}\b", text):
        return True
    if family(user.path) != family(home) or not family(home):
        # Settings and scripts name a module by its path, or by a dotted one.
        parent = re.escape(basename(dirname(home)))
        return bool(parent and re.search(rf"\b{parent}[./]{name}\b", text))
    return bool(
        _IMPORT.search(text)
        or re.fullmatch(rf"\s*{name},?\s*", text)
        or f"{subject.name}::" in text
        or re.search(rf"\w\.{name}[.:\"']", text)
    )


def _hints(subject: Subject) -> tuple[str, ...]:
    """Words that a file which uses the subject is likely to hold: its module, package or type."""
    home = subject.file.old_path or subject.file.path
    names = (module_name(home), subject.owner or basename(dirname(home)))
    return tuple(key_word(name) for name in names if name)


def _is_code(path: str) -> bool:
    suffix = extension(path)
    return (filetypes.is_text(path) or suffix == "prisma") and suffix not in _PROSE
