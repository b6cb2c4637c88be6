"""A model's search-and-replace edits, checked and applied to bytes that otherwise stay the same."""

import difflib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from brunt.proof.results import RunResult
from brunt.proof.runners.base import quoted
from brunt.repo.filetypes import is_test_file
from brunt.repo.languages import family, language_of
from brunt.repo.secrets import PLACEHOLDER
from brunt.repo.trees import find_all, is_refused, parse, text_of
from brunt.report.value import Value
from brunt.text import decode, one_line

MAX_CHANGED_LINES = 60
# What a prompt shows in place of a secret, an invisible character or the end of a long line.
_PLACEHOLDERS = re.compile(
    rf"{re.escape(PLACEHOLDER)}|<U\+[0-9A-F]{{4,6}}>|\[rest of the line left"
)
_DOCTEST = re.compile(
    r"^[ \t]*(>>> .*(?:\n[ \t]*(?!['\"]{3})\S.*)*|//[/!].*(?:assert|```).*)", re.M
)


class Edit(Value):
    path: str
    search: str
    replace: str


class BadPatch(Exception):
    """The message completes "the patch ...". It goes to `Reproducer.feedback`, with `run`."""

    def __init__(self, message: str, run: RunResult | None = None) -> None:
        super().__init__(message)
        self.run = run


@dataclass(frozen=True)
class Patch:
    before: Mapping[str, bytes]  # by path; only the files that it changes
    after: Mapping[str, bytes]
    edits: Sequence[Edit] = ()

    def as_diff(self) -> bytes:
        return b"".join(line for path in self.after for line in self._diff(path))

    def changed_lines(self) -> int:
        hunks = (line for path in self.after for line in list(self._diff(path))[2:])
        return sum(line.startswith((b"+", b"-")) for line in hunks)

    def _diff(self, path: str) -> Iterator[bytes]:
        sides = (re.findall(rb".*\n|.+", each[path]) for each in (self.before, self.after))
        names = [f"{side}/{path}" for side in "ab"]
        names = [quoted(name) if re.search(r'["\\\s]', name) else name for name in names]
        (old, new), (source, target) = sides, map(str.encode, names)
        for line in difflib.diff_bytes(difflib.unified_diff, old, new, source, target):
            yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"


def make_patch(edits: Sequence[Edit], sources: Mapping[str, bytes]) -> Patch:
    """`sources` are the only files that may change: those that the model was shown."""
    after = dict(sources)
    for edit in edits:
        name = one_line(edit.path, 100)
        if is_test_file(edit.path):
            raise BadPatch(f"changes the test file {name}")
        if edit.path not in sources:
            raise BadPatch(f"changes {name}, which is none of the finding's files")
        after[edit.path] = _edited(after[edit.path], edit)
    changed = {path: data for path, data in after.items() if data != sources[path]}
    if not changed:
        raise BadPatch("changes nothing")
    for path in changed:
        if _inner_tests(path, sources[path]) != _inner_tests(path, after[path]):
            raise BadPatch(f"changes the tests inside {one_line(path)}")
    patch = Patch({path: sources[path] for path in changed}, changed, edits)
    if (size := patch.changed_lines()) > MAX_CHANGED_LINES:
        raise BadPatch(f"is not minimal: {size} lines change, and {MAX_CHANGED_LINES} may")
    return patch


def _edited(source: bytes, edit: Edit) -> bytes:
    search, replacement = (text.replace("\r\n", "\n") for text in (edit.search, edit.replace))
    if found := _PLACEHOLDERS.search(search + "\n" + replacement):
        raise BadPatch(f"holds {found[0]}, which is not in the file; leave that text alone")
    is_utf8 = decode(source).encode() == source.removeprefix(b"\xef\xbb\xbf")
    if not (is_utf8 or replacement.isascii()):
        raise BadPatch("adds non-ASCII text to a file that is not UTF-8")
    pattern = rb"\r?\n".join(re.escape(line.encode()) for line in search.split("\n"))
    matches = list(re.finditer(pattern, source)) if search else []
    if len(matches) != 1:
        raise BadPatch(f"searches for text that is in its file {len(matches)} times, not once")
    start, end = matches[0].span()
    line_end = source.find(b"\n", start)
    line_end = source.rfind(b"\n") if line_end < 0 else line_end
    ending = b"\r\n" if source[line_end - 1 : line_end + 1] == b"\r\n" else b"\n"
    return source[:start] + replacement.encode().replace(b"\n", ending) + source[end:]


def _inner_tests(path: str, source: bytes) -> list[str]:
    """Doctests, Rust's test items and vitest's in-source tests."""
    text, language = decode(source), language_of(path)
    tests: list[str] = _DOCTEST.findall(text)
    has_vitest = "import.meta.vitest" in text and family(path) == "javascript"
    if not language or not (language == "rust" or has_vitest):
        return tests
    if is_refused(root := parse(language, text)):  # any part of it could be a test
        return [text]
    if has_vitest:
        branches = map(text_of, find_all(language, root, ["if_statement"]))
        return tests + [branch for branch in branches if "import.meta.vitest" in branch]
    for attribute in find_all(language, root, ["attribute_item"]):
        if re.search(r"\btest\b|\bignore\b|\bshould_panic\b", text_of(attribute)):
            item = attribute.next_sibling
            while item and (item.type == "attribute_item" or item.is_extra):
                item = item.next_sibling
            tests.append(text_of(attribute) + text_of(item))
    return tests
