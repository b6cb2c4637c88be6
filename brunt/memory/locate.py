"""Finds the code of earlier findings in the change as it is now."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache

from brunt.change.load import Change
from brunt.repo.rows import ChangedFile
from brunt.report.model import EXCERPT_WIDTH, Finding
from brunt.review.anchor import squeeze
from brunt.review.candidates import Candidate
from brunt.review.fingerprint import place_of

Spot = tuple[ChangedFile, int]


@dataclass
class Earlier:
    """A finding that is in none of these lists has lost its code."""

    candidates: list[Candidate] = field(default_factory=list)  # where their code is now
    unreadable: list[Finding] = field(default_factory=list)  # this scan cannot read their files
    outside: list[Finding] = field(default_factory=list)  # no longer what this scan is about


def locate_earlier(findings: Sequence[Finding], change: Change, vectors: Sequence[str]) -> Earlier:
    finder, earlier = _Finder(change), Earlier()
    changed = {delta.path for delta in change.listing.deltas}
    for finding in findings:
        path = finder.renamed.get(finding.path, finding.path)
        unread = change.unread.get(path) if path not in finder.changed else None
        if unread and unread.state == "failed":
            earlier.unreadable.append(finding)
        elif finding.vector not in vectors or (unread and not finding.is_built_in):
            earlier.outside.append(finding)
        elif spot := finder.find(finding):
            found = finder.candidate(finding, *spot)
            is_near = any(at.path in changed for at in (found.location, *found.related))
            if found.in_change or (finding.outside_change and is_near):
                earlier.candidates.append(found)
            else:
                earlier.outside.append(finding)
    return earlier


class _Finder:
    def __init__(self, change: Change) -> None:
        self._change = change
        self.changed = {file.path: file for file in change.files}
        self.renamed = {d.old_path: d.path for d in change.listing.deltas if d.old_path}
        self._file, self._places = cache(self._read), cache(self._rows_by_place)
        self._by_text = cache(self._changed_rows_by_text)

    def find(self, finding: Finding) -> Spot | None:
        file = self._file(finding.path)
        place = finding.fingerprint.partition(":")[0]
        row = self._places(file, finding.vector).get(place) if file else None
        spots = [(file, row)] if file and row is not None else self._after_a_rename(finding, file)
        whole = [spot for spot in spots if _reads_the_same(finding, *spot)]
        return max(whole, key=lambda spot: _shared_neighbours(finding, *spot), default=None)

    def candidate(self, finding: Finding, file: ChangedFile, row: int) -> Candidate:
        span = _span(finding, file, row)
        flagged = [line.text for line in finding.excerpt if line.flagged and line.mark != "-"]
        is_exact = flagged == [file.rows[index].text for index in span]
        return Candidate(
            file=file,
            row=row,
            last_row=span[-1] if span[-1] > row else None,
            **finding.model_dump(include={"vector", "kind", "severity", "title", "scenario"}),
            **finding.model_dump(include={"fix", "source", "approximate", "confirmed"}),
            replacement=finding.replacement if is_exact else None,
            samples=frozenset(range(finding.votes)),
            rests_on=tuple(self._related(finding)),
            earlier=finding,
        )

    def _after_a_rename(self, finding: Finding, file: ChangedFile | None) -> list[Spot]:
        """A fingerprint holds the names of the file and the function. One of them may change."""
        accused = next((line for line in finding.excerpt if line.flagged), None)
        names = {"", *(each.qualified_name for each in file.definitions)} if file else set()
        if accused is None or (file and file.status != "deleted" and finding.symbol in names):
            return []
        path = self.renamed.get(finding.path, finding.path)
        return [
            (other, row)
            for other, row in self._by_text().get(_text(accused.text), ())
            if (other.rows[row].mark == "-") == finding.on_removed_code
            if other.path == path or other.symbol_at(row) == finding.symbol
        ]

    def _related(self, finding: Finding) -> Iterator[Spot]:
        """The same line if it is still there, and else the one in its place."""
        for at in finding.related:
            if (file := self._file(self.renamed.get(at.path, at.path))) and file.rows:
                rows = range(len(file.rows))
                same = [row for row in rows if file.rows[row].text.strip()[:200] == at.text]
                distances = {row: abs(file.rows[row].number - at.line) for row in same or rows}
                yield file, min(reversed(distances), key=distances.__getitem__)

    def _read(self, path: str) -> ChangedFile | None:
        return self.changed.get(path) or next(iter(self._change.reader.read([path])), None)

    def _rows_by_place(self, file: ChangedFile, vector: str) -> dict[str, int]:
        return {place_of(file, row, vector): row for row in range(len(file.rows))}

    def _changed_rows_by_text(self) -> dict[str, list[Spot]]:
        spots: dict[str, list[Spot]] = {}
        for file in self._change.files:
            for row in file.changed:
                spots.setdefault(_text(file.rows[row].text), []).append((file, row))
        return spots


def _span(finding: Finding, file: ChangedFile, first: int) -> list[int]:
    last_line = file.rows[first].number + finding.end_line - finding.line
    rows = [first]
    for row in range(first + 1, len(file.rows)) if not finding.on_removed_code else ():
        if file.rows[row].number > last_line:
            break
        rows += [row] * (file.rows[row].mark != "-")
    return rows


def _reads_the_same(finding: Finding, file: ChangedFile, first: int) -> bool:
    """The fingerprint vouches only for the first of its lines."""
    before = [_text(line.text) for line in finding.excerpt if line.flagged and line.mark != "-"]
    now = [_text(file.rows[row].text) for row in _span(finding, file, first)]
    return finding.on_removed_code or before[1:] == now[1 : len(before)]


def _shared_neighbours(finding: Finding, file: ChangedFile, row: int) -> int:
    near = {_text(each.text) for each in file.rows[max(0, row - 2) : row + 3]}
    return sum(_text(line.text) in near for line in finding.excerpt)


def _text(line: str) -> str:
    return squeeze(line[:EXCERPT_WIDTH])
