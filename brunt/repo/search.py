"""Finds the files that match a pattern. RE2 takes linear time, so no pattern can hang a scan.

The repository's text is read once, in chunks, into a temporary file. A pattern is then run only on
the chunks that hold the words that it requires, and only until the caller has enough matches.
"""

import math
import re
import time
import weakref
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import accumulate, chain, pairwise, product
from tempfile import SpooledTemporaryFile
from threading import Lock
from typing import Any, NamedTuple

import re2

from brunt.repo.filetypes import is_source
from brunt.repo.limits import MAX_SEARCHED_BYTES
from brunt.repo.lines import size_limit, utf8_text
from brunt.repo.snapshot import Snapshot
from brunt.text import decode

_PATTERN_BYTES = 1 << 21  # compiled; this also bounds the work for each byte of text
_CHUNK_BYTES = 1 << 16
_BYTES_IN_MEMORY = 1 << 24  # more text than this goes to disk
_PASSES_BEFORE_INDEX = 4  # building the word index costs about as much as eight passes
_MOST_INDEXED_WORDS = 400_000  # about 100 MB; with more words, passes go on in place of an index
_FEW_WORDS = 12  # looking for each of these is faster than splitting the text into words

_ONLY_WORDS = bytes(b if b > 127 or chr(b).isalnum() or chr(b) == "_" else 32 for b in range(256))
_LOWER_ASCII_WORDS = _ONLY_WORDS[:128].lower().ljust(256)

_ESCAPE_OR_CLASS = re.compile(
    r"\\(?:[pPx]\{[^}]*\}|[pP].|x..|\d+|.)|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*+\]", re.DOTALL
)
_FLAGS_OR_NAME = re.compile(r"\(\?[\w-]*\)|(?<=\()\?[^:>]*[:>]")
_REPEAT = re.compile(r"\w?(?:[?*+]|\{[\d,]*\})+")
_TERM = re.compile(r"\w{3,}|[(|]|\)\*?", re.ASCII)


class BadPattern(Exception):
    """The message is for the model that wrote the pattern."""


class Pattern:
    """A regular expression that matches within one line."""

    def __init__(self, text: str, most_instructions: float = math.inf) -> None:
        self.text = text = text.encode(errors="replace").decode()
        options = re2.Options()
        options.log_errors = False
        options.never_nl = options.never_capture = True
        options.max_mem = _PATTERN_BYTES
        try:
            self._compiled = re2.compile(f"(?m){text}".encode(), options)
        except re2.error as error:
            why = error.args[0]
            raise BadPattern(decode(why) if isinstance(why, bytes) else why) from None
        if self._compiled.programsize > most_instructions:
            raise BadPattern("the pattern is too large")
        self._terms = _terms(text)
        self.words = {term for term in self._terms if term[0] not in "(|)"}

    @classmethod
    def word(cls, name: str) -> "Pattern":
        return cls(rf"(^|\W){re2.escape(name)}($|\W)")

    def lines(self, text: str) -> list[int]:
        """The lines that match, from 0."""
        data, found = text.encode(errors="replace"), []
        at = line = 0
        while (match := self._compiled.search(data, at)) and (
            end := data.find(b"\n", match.start()) + 1
        ):
            found.append(line + data.count(b"\n", at, match.start()))
            at, line = end, found[-1] + 1
        return found

    def matches_outside(self, text: str, mask: str) -> bool:
        """Whether the text matches whatever stands behind `mask`: `\\b` can see its edges."""
        edges = list(product((b"x", b" "), repeat=2))
        return any(
            all(self._compiled.search(a + part + b, 1, len(part) + 1) for a, b in edges)
            for part in f"\n{text}".encode(errors="replace").split(mask.encode())
        )

    def matches(self, text: bytes, starts: Sequence[int]) -> Iterator[int]:
        def find(at: int) -> int:
            match = self._compiled.search(text, at)
            return int(match.start()) if match else -1

        return _parts_with(find, starts)

    def narrow(self, chunks: set[int], holding: Callable[[str], Iterable[int]]) -> set[int]:
        """The chunks that have the words that a match requires. `holding` gives a word's chunks."""
        groups = [[chunks]]  # for each open group, the chunks that each alternative leaves
        for term in self._terms:
            if term == "(":
                groups.append([groups[-1][-1]])
            elif term == "|":
                groups[-1].append(groups[-2][-1] if len(groups) > 1 else chunks)
            elif term == ")":
                alternatives = groups.pop()
                groups[-1][-1] = set().union(*alternatives)
            elif term == ")*":
                groups.pop()
            else:
                groups[-1][-1] = groups[-1][-1].intersection(holding(term))
        return set().union(*groups[0])


def _terms(pattern: str) -> list[str]:
    """A valid pattern's literal words in lower case, with the brackets and bars between them.

    A repeated group ends in `)*`. What is left out only lets more chunks through.
    """
    if "\\Q" in pattern or "-[:" in pattern:  # after these, a bracket may be plain text
        return []
    plain = _FLAGS_OR_NAME.sub("", _ESCAPE_OR_CLASS.sub(" ", pattern))
    terms = [term.lower() for term in _TERM.findall(_REPEAT.sub("*", plain))]
    depths = [0, *accumulate((term == "(") - (term[0] == ")") for term in terms)]
    return terms if min(depths) == depths[-1] == 0 else []


class _Chunk(NamedTuple):
    """Files of one folder that follow each other by name. All are source, or none is."""

    paths: list[str]
    starts: list[int]
    offset: int  # in the temporary file


class TextIndex:
    """The unmasked text of many files. Nothing but paths ever comes out of it."""

    def __init__(self, snapshot: Snapshot, paths: Sequence[str]) -> None:
        self.gap = ""  # says why some files are not searched
        self._file = SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._lock = Lock()
        self._chunks: list[_Chunk] = []
        self._chunks_by_word: dict[str, Sequence[int]] = {}
        self._matches: dict[str, dict[int, list[str]]] = defaultdict(dict)  # by pattern and chunk
        self._passes = 0
        self._word_index: _WordIndex | None = None
        at_hand = snapshot.fetched(paths)
        if len(at_hand) < len(paths):
            self.gap = "This clone lacks some files, so they were not searched."
        by_kind: dict[bool, list[str]] = {True: [], False: []}
        for path in at_hand:
            by_kind[is_source(path)].append(path)
        source_bytes = self._store(snapshot, by_kind[True], 0)
        if self._store(snapshot, by_kind[False], source_bytes) > MAX_SEARCHED_BYTES:
            self.gap = "The repository is too large for all of it to be searched."

    def prepare(self, patterns: Iterable[Pattern]) -> None:
        """Looks for the words of all these patterns at once, which is as fast as for one."""
        words = sorted({w for p in patterns for w in p.words if w not in self._chunks_by_word})
        if not words:
            return
        self._passes += 1
        if self._passes == _PASSES_BEFORE_INDEX + 1:
            self._word_index = _WordIndex.of(map(self._text, self._chunks))
        index = self._word_index
        found = map(index.chunks_with, words) if index else self._scan_for(words)
        self._chunks_by_word.update(zip(words, found, strict=True))

    def find(
        self,
        pattern: Pattern,
        seconds: float = math.inf,
        rank: Callable[[str], Any] = str,
        wanted: Callable[[str], bool] = bool,
    ) -> Iterator[str]:
        """The wanted paths that match. `rank` may order them by folder, by `is_source` and name."""
        self.prepare([pattern])
        numbers = pattern.narrow(set(range(len(self._chunks))), self._chunks_by_word.__getitem__)
        known = self._matches[pattern.text]  # conversations often ask the same
        deadline = time.thread_time() + seconds
        for number in sorted(numbers, key=lambda number: rank(self._chunks[number].paths[0])):
            chunk = self._chunks[number]
            if number not in known and any(map(wanted, chunk.paths)):
                if time.thread_time() > deadline:
                    raise BadPattern("the pattern is too slow")
                parts = pattern.matches(self._text(chunk), chunk.starts)
                known[number] = [chunk.paths[part] for part in parts]
            yield from filter(wanted, known.get(number, ()))

    def holders(self, words: Iterable[str]) -> dict[str, set[str]]:
        """The files that hold each whole word, in one pass. `a__b` is two words."""
        found: dict[bytes, set[str]] = {word.encode(errors="replace"): set() for word in words}
        wanted = {word for word in found if word.split() == [word]}
        for chunk in self._chunks:
            for word, part in _whole_words(wanted, self._text(chunk), chunk.starts):
                found[word].add(chunk.paths[part])
        return {word.decode(): paths for word, paths in found.items()}

    def _scan_for(self, words: Collection[str]) -> Sequence[Sequence[int]]:
        matcher = re2.Set.SearchSet()
        for word in words:
            matcher.Add(f"(?i){word}")
        matcher.Add(r"\z")  # always matches, so no answer at all means that RE2 gave up
        matcher.Compile()
        found: list[list[int]] = [[] for _ in range(len(words) + 1)]
        for number, chunk in enumerate(self._chunks):
            for word_number in matcher.Match(self._text(chunk)) or range(len(words)):
                found[word_number].append(number)
        return found[:-1]

    def _store(self, snapshot: Snapshot, paths: Sequence[str], size: int) -> int:
        """Adds files while `size`, the number of bytes so far, is within the limit."""
        pending: dict[str, bytes] = {}
        folder, chunk_end = "", 0
        for path, start in snapshot.read(paths, max(map(size_limit, paths), default=0)):
            data = start[: size_limit(path)]
            try:
                text = utf8_text(path, data)
            except ValueError:
                continue
            if (size := size + len(data)) > MAX_SEARCHED_BYTES:
                break
            if (parent := path.rpartition("/")[0]) != folder or size > chunk_end:
                self._add_chunk(pending)
                pending, folder, chunk_end = {}, parent, size + _CHUNK_BYTES
            pending[path] = text
        self._add_chunk(pending)
        return size

    def _add_chunk(self, files: dict[str, bytes]) -> None:
        if files:
            self._chunks.append(_Chunk(list(files), _starts(files.values()), self._file.tell()))
            self._file.write(b"\n".join([*files.values(), b""]))

    def _text(self, chunk: _Chunk) -> bytes:
        with self._lock:
            self._file.seek(chunk.offset)
            return self._file.read(chunk.starts[-1])


class _WordIndex:
    """Every word of the repository in lower case, with the chunks that hold it."""

    def __init__(self, chunks_by_word: dict[bytes, list[int]]) -> None:
        self._words, self._starts = b"\n".join(chunks_by_word), _starts(chunks_by_word)
        self._chunks = list(chunks_by_word.values())

    @classmethod
    def of(cls, texts: Iterable[bytes]) -> "_WordIndex | None":
        """None if there are too many words."""
        chunks_by_word = defaultdict(list)
        for number, text in enumerate(texts):
            for word in set(_lower_words(text)):
                chunks_by_word[word].append(number)
            if len(chunks_by_word) > _MOST_INDEXED_WORDS:
                return None
        return cls(chunks_by_word)

    def chunks_with(self, word: str) -> Sequence[int]:
        """Also where it is a part of a longer word."""
        longer = _parts_with(partial(self._words.find, word.encode()), self._starts)
        return list(set(chain.from_iterable(self._chunks[number] for number in longer)))


def _lower_words(text: bytes) -> list[bytes]:
    if not text.isascii():  # with (?i), RE2 takes the Kelvin sign for k and the long s for s
        text = text.replace("\u212a".encode(), b"k").replace("\u017f".encode(), b"s")
    return text.translate(_LOWER_ASCII_WORDS).split()


def _whole_words(
    words: set[bytes], text: bytes, starts: Sequence[int]
) -> Iterator[tuple[bytes, int]]:
    """Each of the words, with the number of each part of the text that holds it."""
    spaced = text.translate(_ONLY_WORDS).replace(b"__", b"  ")
    if len(words) <= _FEW_WORDS:
        for word in filter(text.__contains__, words):
            for part in _parts_with(partial((b" " + spaced).find, b" %b " % word), starts):
                yield word, part
        return
    for part, (start, end) in enumerate(pairwise(starts)):
        for word in words.intersection(spaced[start:end].split()):
            yield word, part


def _parts_with(find: Callable[[int], int], starts: Sequence[int]) -> Iterator[int]:
    """The numbers of the parts of a text in which `find`, given an offset, finds something."""
    at = 0
    while 0 <= (at := find(at)) < starts[-1]:
        following = bisect_right(starts, at)
        yield following - 1
        at = starts[following]


def _starts(parts: Iterable[bytes]) -> list[int]:
    """Where each part starts if a line break ends each, and lastly the length of them all."""
    return list(accumulate((len(part) + 1 for part in parts), initial=0))
