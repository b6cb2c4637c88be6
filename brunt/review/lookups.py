"""Answers a reviewer's look-ups from the head, through the reader and within bounds."""

import posixpath
import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cache, cached_property, partial
from itertools import accumulate, chain, islice, tee, zip_longest
from typing import NamedTuple

from brunt.repo.filetypes import is_source, is_test_file
from brunt.repo.reader import Reader
from brunt.repo.rows import ChangedFile
from brunt.repo.search import BadPattern, Pattern
from brunt.repo.secrets import PLACEHOLDER
from brunt.review.answers import Lookup
from brunt.review.gutter import Shown, joined, render_shown, row_tokens
from brunt.text import one_line

MOST_LOOKUPS = 16  # in a round
ROUND_TOKENS = 5_600
_RESULT_TOKENS = 1_100
_LONGEST_TEXT = 500
_LARGEST_PATTERN = 2_000  # instructions; the time for each byte can grow with them
_SEARCH_SECONDS = 3
_FILES_SHOWN = 10
_FILES_TRIED = 200
_MOST_HITS = 20
_LINES_AROUND = {1: 10, 2: 6, 3: 4, 4: 3, 5: 2, 6: 2, 7: 1, 8: 1}  # by the number of new hits
_LINES_BEFORE, _LINES_AFTER = 8, 62
_MOST_DEFINITIONS = 3
_NAME = re.compile(r"[\w$]+")
_RESULTS = "What they gave, less most lines that are shown above:"
_DECLARES = (
    r"(?i:def|class|fn|func?|function|type|struct|interface|enum|trait|object|const|let|va[rl]"
    r"|table|exists)\s+(\([^)]*\)\s*|<[^>]*>\s*|[\w.]+\.)?{name}\b"
)
_MAY_DECLARE = r"^\s*([\w<>\[\],.?*&]+ +)*{name}\s*[(:=<?]"

Line = tuple[ChangedFile, int]  # with the index of its row


class _LookupResult(NamedTuple):
    lines: Sequence[Line] = ()  # the most useful first
    note: str = ""
    hits: frozenset[Line] = frozenset()  # listed even if they were shown before


@dataclass(frozen=True)
class Round:
    text: str
    shown: Shown


@dataclass(frozen=True)
class Repository:
    """The head as one conversation sees it."""

    reader: Reader
    near: Sequence[str]  # the paths under review; results close to them come first
    overlay: Mapping[str, ChangedFile] = field(default_factory=dict)  # stands in for real files

    def look_up(self, lookups: Sequence[Lookup], shown: Shown, tokens: int) -> Round:
        """The lines of all results are given together, file by file, less those in `shown`."""
        wanted = list(dict.fromkeys(lookups))
        self._prepare(wanted[:MOST_LOOKUPS])
        results = [self._answer(each, shown) for each in wanted[:MOST_LOOKUPS]]
        lines = [_new_lines(each, shown) for each in results]
        share = _share(lines, tokens)
        headings = []
        for lookup, result, own in zip(wanted, results, lines, strict=False):
            is_cut = len(_within(own, share)) < len(own)
            is_known = result.lines and not own
            notes = [
                result.note,
                "It was cut for length." * is_cut,
                "It is above." * bool(is_known),
            ]
            headings.append(" ".join(filter(None, [_heading(lookup), *notes])))
        if len(wanted) > MOST_LOOKUPS:
            headings.append(f"Only the first {MOST_LOOKUPS} look-ups were answered.")
        found = joined((file, [index]) for own in lines for file, index in _within(own, share))
        # Read together, so that a password that one file gives away is masked in the others.
        together = {f.path: f for f in self.reader.read(f.path for f in [*shown, *found])}
        found = {
            file if file.path in self.overlay else together.get(file.path, file): rows
            for file, rows in found.items()
        }
        code = [_RESULTS, render_shown(found, bare=True)] if found else []
        return Round("\n".join([*headings, *code]), found)

    def _prepare(self, lookups: Sequence[Lookup]) -> None:
        """One pass over the repository serves all the searches, and one git process all reads."""
        if patterns := [pattern for each in lookups for pattern in _patterns(each)]:
            self.reader.index.prepare(patterns)
        self.reader.read(_path(each) for each in lookups if each.kind == "read")

    def _answer(self, lookup: Lookup, shown: Shown) -> _LookupResult:
        path = _path(lookup)
        if len(lookup.text) + len(path) > _LONGEST_TEXT:
            return _LookupResult(note="Refused: it is too long.")
        try:
            match lookup.kind:
                case "read":
                    return self._read(path, lookup.line)
                case "search" if lookup.text.strip():
                    return self._search(Pattern(lookup.text, _LARGEST_PATTERN), path, shown)
                case "definition" if names := _NAME.findall(lookup.text):
                    return self._definition(names, path, shown)
        except BadPattern as error:
            return _LookupResult(note=f"Refused: {one_line(str(error), 80)}.")
        return _LookupResult(
            note="Refused: ask for a search or a definition with a text, or a read."
        )

    def _read(self, path: str, line: int) -> _LookupResult:
        file = next(self._files([path]), None)
        if file is None or not file.head_indexes:
            return _LookupResult(note="There is no such file, or it is empty or withheld.")
        rows, last = file.rows, file.rows[file.head_indexes[-1]].number
        line = max(1, min(line, last))
        window = [i for i in file.head_indexes if rows[i].number - line >= -_LINES_BEFORE]
        window = window[: _LINES_BEFORE + _LINES_AFTER]
        return _LookupResult([(file, index) for index in window], f"The file has {last} lines.")

    def _search(self, pattern: Pattern, path: str, shown: Shown) -> _LookupResult:
        paths = self._find(pattern, path, _FILES_TRIED + 1)
        matching = filter(None, map(partial(_hits, pattern), self._files(paths[:_FILES_TRIED])))
        by_file = list(islice(matching, _FILES_SHOWN + 1))
        hits = [hit for turn in zip_longest(*by_file[:_FILES_SHOWN]) for hit in turn if hit]
        hits.sort(key=lambda hit: hit[1] in shown.get(hit[0], ()))
        new = [(file, index) for file, index in hits if index not in shown.get(file, ())]
        more = len(hits) > _MOST_HITS or len(by_file) > _FILES_SHOWN or len(paths) > _FILES_TRIED
        note = "The list was cut: there are more matches." if more else "" if hits else "No match."
        if gap := self.reader.index.gap:
            note += f" {gap}"
        around = _around(new[:_MOST_HITS], _LINES_AROUND.get(len(new), 0))
        return _LookupResult([*hits[:_MOST_HITS], *around], note, frozenset(hits))

    def _definition(self, names: Sequence[str], path: str, shown: Shown) -> _LookupResult:
        """`names` are the parts of `Shop.total` or `shop::total`. `path` is only a hint."""
        name, owner = names[-1], "".join(names[-2:-1])
        paths = self._best_files(_declaring(name), path)
        paths = paths or self._best_files([Pattern.word(name)], path)
        named = (
            (file, each)
            for file in self._files(paths)
            for each in file.head.symbols
            if each.name == name
        )
        # Parsing is slow, so it stops at one definition more than is shown.
        first, second = tee(named)
        owned = (pair for pair in first if not owner or owner in pair[1].owner.split("."))
        found = list(islice(owned, _MOST_DEFINITIONS + 1)) or list(second)
        if not found:
            mentions = self._search(Pattern.word(name), ".", shown)
            return mentions._replace(note=f"No definition was found. Mentions: {mentions.note}")
        lines = [
            (file, index)
            for file, each in found[:_MOST_DEFINITIONS]
            for index in range(each.first, each.last + 1)
            if file.rows[index].mark != "-"
        ]
        return _LookupResult(
            lines, "There are more of this name." * (len(found) > _MOST_DEFINITIONS)
        )

    def _best_files(self, patterns: Sequence[Pattern], hint: str) -> list[str]:
        """Files under the hint come first, and then those that an earlier pattern matches."""
        places = dict.fromkeys([hint, "."])
        found = (self._find(each, place, _FILES_SHOWN) for place in places for each in patterns)
        return list(dict.fromkeys(chain.from_iterable(found)))[:_FILES_SHOWN]

    def _find(self, pattern: Pattern, place: str, most: int) -> list[str]:
        """The first files that match: tests last, source first, and then the nearest."""
        is_wanted = partial(_is_under, place=place)
        found: list[str] = []
        tests: list[str] = []
        for path in self.reader.index.find(pattern, _SEARCH_SECONDS, self._rank, is_wanted):
            (tests if is_test_file(path) else found).append(path)
            if len(found) == most:
                break
        planted = (path for path, file in self.overlay.items() if pattern.lines(file.head_text))
        paths = {*found, *tests[:most], *filter(is_wanted, planted)}
        return sorted(paths, key=lambda path: (is_test_file(path), self._rank(path)))[:most]

    @cached_property
    def _rank(self) -> Callable[[str], tuple[bool, int, str]]:
        near = {folder for path in self.near for folder in _folders(path)}
        return cache(lambda p: (not is_source(p), -len(near.intersection(_folders(p))), p))

    def _files(self, paths: Sequence[str]) -> Iterator[ChangedFile]:
        """A few at a time, as masking is slow and most searches need only the first."""
        for start in range(0, len(paths), _FILES_SHOWN + 1):
            batch = paths[start : start + _FILES_SHOWN + 1]
            found = {file.path: file for file in self.reader.read(batch)} | dict(self.overlay)
            yield from (found[path] for path in batch if path in found)


def _hits(pattern: Pattern, file: ChangedFile) -> list[Line]:
    """The file was chosen by its unmasked text. It is shown only if no secret can be the cause."""
    text = file.head_text
    if PLACEHOLDER in text and not pattern.matches_outside(text, PLACEHOLDER):
        return []
    return [(file, file.head_indexes[n]) for n in pattern.lines(text)]


def _path(lookup: Lookup) -> str:
    return posixpath.normpath(lookup.path.strip())


def _patterns(lookup: Lookup) -> list[Pattern]:
    """Patterns with the words that this look-up will search for."""
    if len(lookup.text) <= _LONGEST_TEXT:
        with suppress(BadPattern):  # it is refused when its turn comes
            if lookup.kind == "search" and lookup.text.strip():
                return [Pattern(lookup.text, _LARGEST_PATTERN)]
            if lookup.kind == "definition" and (names := _NAME.findall(lookup.text)):
                return _declaring(names[-1])
    return []


def _declaring(name: str) -> list[Pattern]:
    return [Pattern(each.replace("{name}", re.escape(name))) for each in (_DECLARES, _MAY_DECLARE)]


def _around(hits: Sequence[Line], reach: int) -> Iterator[Line]:
    """The first line of each hit's function, and then its neighbours, the nearest first."""
    for file, index in hits:
        yield from ((file, each.first) for each in file.definitions_around(index)[-1:])
    for step in range(1, reach + 1):
        for file, index in hits:
            near = (at for at in (index + step, index - step) if 0 <= at < len(file.rows))
            yield from ((file, at) for at in near if file.rows[at].mark != "-")


def _new_lines(result: _LookupResult, shown: Shown) -> list[Line]:
    lines = dict.fromkeys(result.lines)
    return [line for line in lines if line in result.hits or line[1] not in shown.get(line[0], ())]


def _share(results: Sequence[Sequence[Line]], tokens: int) -> int:
    """The most tokens that each result may have, if lines that several hold count once."""
    needs: dict[Line, int] = {}  # the least share with which some result includes the line
    for lines in results:
        for line, need in zip(lines, accumulate(map(_tokens, lines)), strict=True):
            needs[line] = min(need, needs.get(line, need))
    for line in sorted(needs, key=needs.__getitem__):
        if (tokens := tokens - _tokens(line)) < 0:
            return min(needs[line] - 1, _RESULT_TOKENS)
    return _RESULT_TOKENS


def _within(lines: Sequence[Line], tokens: int) -> Sequence[Line]:
    return lines[: bisect_right(list(accumulate(map(_tokens, lines))), tokens)]


def _tokens(line: Line) -> int:
    return row_tokens(line[0], [line[1]]) + 1


def _heading(lookup: Lookup) -> str:
    place = f"{lookup.path}:{lookup.line}" if lookup.kind == "read" else lookup.path
    return f"LOOK-UP {one_line(' '.join([lookup.kind, lookup.text, place]), 200)}."


def _is_under(path: str, place: str) -> bool:
    is_inside = place in (".", path) or path.startswith(f"{place}/")
    return is_inside or ("*" in place and fnmatchcase(path, place.replace("**/", "*")))


def _folders(path: str) -> Iterator[str]:
    return accumulate(path.split("/")[:-1], "{}/{}".format)
