"""Finds the files that match a pattern. RE2 takes linear time, so no pattern can hang a scan."""

import math
import time
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate

import re2

from brunt.repo.filetypes import is_source
from brunt.repo.limits import MAX_FILE_BYTES, MAX_SEARCHED_BYTES
from brunt.repo.lines import file_text
from brunt.repo.snapshot import Snapshot
from brunt.text import decode

_PATTERN_BYTES = 1 << 21  # compiled; this also bounds the work for each byte of text
_ONLY_WORDS = bytes(b if b > 127 or chr(b).isalnum() or chr(b) == "_" else 32 for b in range(256))
_CHUNK_BYTES = 1 << 18


class BadPattern(Exception):
    pass


class Pattern:
    """A regular expression that matches within one line."""

    def __init__(self, text: str, most_instructions: float = math.inf, *, holds: str = "") -> None:
        """Every match `holds` that text, which is far quicker to look for."""
        self.text, self._held = text, holds.encode(errors="replace")
        options = re2.Options()
        options.log_errors = False
        options.never_nl = options.never_capture = True
        options.max_mem = _PATTERN_BYTES
        try:
            self._compiled = re2.compile(f"(?m){text}".encode(errors="replace"), options)
        except re2.error as error:
            why = error.args[0]
            raise BadPattern(decode(why) if isinstance(why, bytes) else why) from None
        if self._compiled.programsize > most_instructions:
            raise BadPattern("the pattern is too large")

    @classmethod
    def word(cls, name: str) -> "Pattern":
        return cls(rf"(^|\W){re2.escape(name)}($|\W)", holds=name)

    def matches(self, text: bytes, starts: Sequence[int]) -> list[int]:
        """Which of the parts that start at these offsets match. `starts` ends with the length."""
        found, at = [], 0
        while 0 <= (at := self._next(text, at)) < len(text):
            part = bisect_right(starts, at) - 1
            if not self._held or self._compiled.search(text, starts[part], starts[part + 1]):
                found.append(part)
            at = starts[part + 1]
        return found

    def _next(self, text: bytes, at: int) -> int:
        if self._held:
            return text.find(self._held, at)
        match = self._compiled.search(text, at)
        return int(match.start()) if match else -1

    def lines(self, text: str) -> list[int]:
        """The lines that match, from 0."""
        data = text.encode(errors="replace")
        return self.matches(data, _starts(data.split(b"\n")[:-1]))


class TextIndex:
    """The text of many files, joined into chunks, so that one call searches hundreds of them."""

    def __init__(self, snapshot: Snapshot, paths: Sequence[str]) -> None:
        self._chunks: list[tuple[bytes, list[int], list[str]]] = []
        self._found: dict[str, list[str]] = {}
        self.is_whole = True
        pending: dict[str, bytes] = {}
        size = stored = 0
        source_first = sorted(paths, key=lambda path: not is_source(path))
        for path, data in snapshot.read(source_first, MAX_FILE_BYTES):
            try:
                text = file_text(path, data).encode()
            except ValueError:
                continue
            if (size := size + len(data)) > MAX_SEARCHED_BYTES:
                self.is_whole = False
                break
            pending[path] = text.replace(b"\r\n", b"\n")
            if size - stored > _CHUNK_BYTES:
                self._add(pending)
                pending, stored = {}, size
        self._add(pending)

    def find(self, pattern: Pattern, seconds: float) -> list[str]:
        """Remembered, as conversations often ask the same."""
        if pattern.text in self._found:
            return self._found[pattern.text]
        found: list[str] = []
        deadline = time.thread_time() + seconds
        for text, starts, paths in self._chunks:
            if time.thread_time() > deadline:
                raise BadPattern("the pattern is too slow")
            found += [paths[number] for number in pattern.matches(text, starts)]
        return self._found.setdefault(pattern.text, sorted(found))

    def holders(self, words: Iterable[str]) -> dict[str, set[str]]:
        found: dict[bytes, set[str]] = {word.encode(errors="replace"): set() for word in words}
        wanted = set(found)
        for text, starts, paths in self._chunks:
            spaced = text.translate(_ONLY_WORDS).replace(b"__", b"  ")
            for path, start, end in zip(paths, starts, starts[1:], strict=False):
                for word in wanted.intersection(spaced[start:end].split()):
                    found[word].add(path)
        return {word.decode(): paths for word, paths in found.items()}

    def _add(self, files: dict[str, bytes]) -> None:
        texts = list(files.values())
        self._chunks.append((b"\n".join([*texts, b""]), _starts(texts), list(files)))


def _starts(parts: Sequence[bytes]) -> list[int]:
    return list(accumulate((len(part) + 1 for part in parts), initial=0))
