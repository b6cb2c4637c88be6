"""Finds the code of earlier findings in the change as it is now."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from brunt.change.load import Change
from brunt.memory.lines import EqualLines, Line, Spot, comparable
from brunt.repo.rows import ChangedFile
from brunt.report.model import Finding
from brunt.review.candidates import Candidate
from brunt.review.fingerprint import places_of

_MOST_ADDED_LINES = 10  # how many may be added between a finding's lines, such as comments
_SHORTEST_DISTINCT_LINE = 14  # longer than `return false;`
_COPIED_FIELDS = ("vector", "kind", "severity", "title", "scenario", "fix", "source", "approximate")


@dataclass
class EarlierFindings:
    candidates: list[Candidate] = field(default_factory=list)  # where their code is now
    unreadable: list[Finding] = field(default_factory=list)  # this scan cannot read their files
    outside: list[Finding] = field(default_factory=list)  # not what this scan is about
    gone: list[Finding] = field(default_factory=list)  # their code has changed


def locate_earlier(
    findings: Sequence[Finding], change: Change, vectors: Sequence[str]
) -> EarlierFindings:
    locator, earlier = _CodeLocator(change), EarlierFindings()
    changed = {delta.path for delta in change.listing.deltas}
    spots = locator.find(findings)
    for finding in findings:
        path = locator.path_of(finding.path)
        unread = change.unread.get(path) if path not in locator.changed else None
        spot = spots.get(id(finding))
        found = spot and locator.candidate(finding, *spot)
        is_near = found and any(at.path in changed for at in (found.location, *found.related))
        if unread and unread.state == "failed":
            earlier.unreadable.append(finding)
        elif finding.vector not in vectors or (unread and not finding.is_built_in):
            earlier.outside.append(finding)
        elif found and (found.in_change or (finding.outside_change and is_near)):
            earlier.candidates.append(found)
        elif (found or finding.on_removed_code) and not locator.is_restored(finding):
            earlier.outside.append(finding)  # as when a scan takes only the last commit
        else:
            earlier.gone.append(finding)
    return earlier


class _CodeLocator:
    def __init__(self, change: Change) -> None:
        self._change, self._lines = change, EqualLines(change)
        self.changed = {file.path: file for file in change.files}
        self._renamed = {d.old_path: d.path for d in change.listing.deltas if d.old_path}
        self._file, self._places = cache(self._read), cache(_rows_by_place)

    def path_of(self, old: str) -> str:
        return old if old in self.changed else self._renamed.get(old, old)

    def find(self, findings: Sequence[Finding]) -> dict[int, Spot]:
        """Each finding's spot, by `id`. If two from different lines match one line, the better
        fit gets it."""
        options = [(f, spot) for f in findings for spot in self._spots(f) if _span(f, *spot)]
        # Most findings have one spot and no rival, and rating a fit hashes the whole file.
        spots_of = Counter(id(finding) for finding, _ in options)
        claims_on = Counter(spot for _, spot in options)

        def fit(option: tuple[Finding, Spot]) -> tuple[float, ...]:
            finding, spot = option
            is_contested = spots_of[id(finding)] > 1 or claims_on[spot] > 1
            return self._fit(finding, *spot) if is_contested else ()

        found: dict[int, Spot] = {}
        owners: dict[tuple[Spot, str], str] = {}
        for finding, spot in sorted(options, key=fit, reverse=True):
            place = finding.place
            is_waiting = id(finding) not in found
            if is_waiting and owners.setdefault((spot, finding.vector), place) == place:
                found[id(finding)] = spot
        return found

    def is_restored(self, finding: Finding) -> bool:
        """Whether a removed line in the finding's excerpt is in the file again."""
        file, lines = self._file(finding.path), finding.excerpt
        removed = [at for at in lines if at.mark == "-" and at.text.strip()]
        removed = [at for at in removed if at.flagged] or removed
        return file is None or any(
            self._lines.in_symbol(file, finding.symbol, (comparable(at.text), False))
            for at in removed
        )

    def candidate(self, finding: Finding, file: ChangedFile, row: int) -> Candidate:
        last = _span(finding, file, row)[-1]
        flagged = [(line.mark, line.text) for line in finding.excerpt if line.flagged]
        # A finding may touch the change only through the removed lines at its end.
        while last + 1 < len(file.rows) and ("-", file.rows[last + 1].text) in flagged[1:]:
            last += 1
        is_exact = [text for _, text in flagged] == [at.text for at in file.rows[row : last + 1]]
        return Candidate(
            file=file,
            row=row,
            last_row=last if last > row else None,
            **finding.model_dump(include={*_COPIED_FIELDS, "confirmed"}),
            replacement=finding.replacement if is_exact else None,
            samples=frozenset(range(finding.votes)),
            rests_on=tuple(self._related(finding)),
            earlier=finding,
        )

    def _spots(self, finding: Finding) -> list[Spot]:
        file, line = self._file(finding.path), _first_flagged_line(finding)
        own = self._lines.in_symbol(file, finding.symbol, line) if file and line else []
        moved = self._lines.in_change(line) if line else []
        in_symbol, in_change = finding.copies
        if len(own) >= in_symbol:
            return own
        if line is None:  # a thread tells only the fingerprint
            return self._by_fingerprint(finding)
        # With as many equal lines as before, the line has moved. With fewer, it may be gone.
        has_moved = len(moved) >= max(1, in_change)
        if has_moved and len(line[0]) >= _SHORTEST_DISTINCT_LINE:
            return own + moved
        spots = own + (moved if has_moved or not file or file.status == "deleted" else [])
        return [spot for spot in spots if _shared_neighbours(finding, *spot) >= 0.5]

    def _fit(self, finding: Finding, file: ChangedFile, row: int) -> tuple[float, ...]:
        is_home = (file.path, file.symbol_at(row)) == (self.path_of(finding.path), finding.symbol)
        is_named = (file, row) in self._by_fingerprint(finding)
        return is_home, _shared_neighbours(finding, file, row), is_named

    def _by_fingerprint(self, finding: Finding) -> list[Spot]:
        file = self._file(finding.path)
        row = self._places(file, finding.vector, finding.path).get(finding.place) if file else None
        return [(file, row)] if file and row is not None else []

    def _related(self, finding: Finding) -> Iterator[Spot]:
        """For each related line: the nearest equal line, or else the line now at its number."""
        for at in finding.related:
            if (file := self._file(at.path)) and file.rows:
                rows = range(len(file.rows))
                same = [row for row in rows if file.rows[row].text.strip()[:200] == at.text]
                distances = {row: abs(file.rows[row].number - at.line) for row in same or rows}
                yield file, min(reversed(distances), key=distances.__getitem__)

    def _read(self, old_path: str) -> ChangedFile | None:
        path = self.path_of(old_path)
        return self.changed.get(path) or next(iter(self._change.reader.read([path])), None)


def _rows_by_place(file: ChangedFile, vector: str, old_path: str) -> dict[str, int]:
    named = file if file.path == old_path else replace(file, path=old_path)
    return {places_of(named, row, vector)[0]: row for row in range(len(file.rows))}


def _first_flagged_line(finding: Finding) -> Line | None:
    lines = ((comparable(at.text), at.mark == "-") for at in finding.excerpt if at.flagged)
    return next(lines, None)


def _span(finding: Finding, file: ChangedFile, first: int) -> list[int]:
    """The rows of the finding's lines, or no rows if any of those lines has changed."""
    flagged = [line.text for line in finding.excerpt if line.flagged and line.mark != "-"]
    wanted = [] if finding.on_removed_code else list(filter(None, map(comparable, flagged[1:])))
    rows = [first]
    last_line = file.rows[first].number + finding.end_line - finding.line + _MOST_ADDED_LINES
    for row in range(first + 1, len(file.rows)):
        if not wanted or file.rows[row].number > last_line:
            break
        if file.rows[row].mark != "-" and comparable(file.rows[row].text) == wanted[0]:
            rows.append(row)
            del wanted[0]
    return [] if wanted else rows


def _shared_neighbours(finding: Finding, file: ChangedFile, row: int) -> float:
    """The share of the excerpt's other lines that are still above or below this row, as before."""
    sides = (file.rows[max(0, row - 3) : row], file.rows[row + 1 : row + len(finding.excerpt)])
    near = [{comparable(each.text) for each in side} for side in sides]
    first = next((n for n, line in enumerate(finding.excerpt) if line.flagged), 0)
    shared = [
        comparable(line.text) in near[n > first]
        for n, line in enumerate(finding.excerpt)
        if n != first and line.text.strip()
    ]
    return sum(shared) / len(shared) if shared else 1
