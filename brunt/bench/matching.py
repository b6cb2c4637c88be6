"""Which findings are a labelled bug, and which are one finding seen in several scans."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from brunt.bench.records import KnownBug, StoredFinding

NEARBY_LINES = 2
_LONGEST_QUOTE = 10  # lines that count, so that quoting a whole file finds nothing


def match(
    bugs: Sequence[KnownBug], findings: Sequence[StoredFinding], by_meaning: bool
) -> dict[int, int]:
    """For each bug that was found, the finding that gets the credit. Both are indexes."""
    if not by_meaning:
        return _one_to_one([_nearby(bug, findings) for bug in bugs])
    describing = [
        [at for at, each in enumerate(findings) if each.judgement and bug in each.judgement.bugs]
        for bug in range(len(bugs))
    ]
    # Unlike a guess at lines, an explanation can earn the credit for several bugs.
    return {bug: each[0] for bug, each in enumerate(describing) if each} | _one_to_one(describing)


def _one_to_one(candidates: Sequence[Sequence[int]]) -> dict[int, int]:
    """As many pairs of a bug and one of its candidates as possible (Kuhn's algorithm)."""
    bug_of: dict[int, int] = {}

    def assign(bug: int, tried: set[int]) -> bool:
        for finding in sorted(candidates[bug], key=bug_of.__contains__):
            if finding not in tried:
                tried.add(finding)
                if finding not in bug_of or assign(bug_of[finding], tried):
                    bug_of[finding] = bug
                    return True
        return False

    for bug in range(len(candidates)):
        assign(bug, set())
    return {bug: finding for finding, bug in bug_of.items()}


def _nearby(bug: KnownBug, findings: Sequence[StoredFinding]) -> list[int]:
    distances = sorted((_distance(bug, each), at) for at, each in enumerate(findings))
    return [at for distance, at in distances if distance <= NEARBY_LINES]


def _distance(bug: KnownBug, finding: StoredFinding) -> float:
    last = min(finding.end_line, finding.line + _LONGEST_QUOTE - 1)
    spans = [(finding.path, finding.line, last), *((p, n, n) for p, n in finding.related)]
    gaps = [
        max(bug.lines[0] - end, start - bug.lines[1], 0)
        for path, start, end in spans
        if path == bug.path
    ]
    return min(gaps, default=float("inf"))


@dataclass(frozen=True)
class RecurringFinding:
    """One finding, as each scan that had it worded it."""

    by_scan: dict[int, StoredFinding]

    @property
    def first(self) -> StoredFinding:
        return next(iter(self.by_scan.values()))


def recurring(scans: Sequence[Sequence[StoredFinding]]) -> list[RecurringFinding]:
    """Groups findings by fingerprint, then joins nearby groups that no scan has both of."""
    by_fingerprint: dict[str, dict[int, StoredFinding]] = defaultdict(dict)
    for number, findings in enumerate(scans):
        for finding in findings:
            by_fingerprint[finding.fingerprint][number] = finding
    groups: list[RecurringFinding] = []
    by_line: dict[tuple[str, int], list[RecurringFinding]] = defaultdict(list)
    for _, seen in sorted(by_fingerprint.items(), key=lambda item: (-len(item[1]), item[0])):
        new = RecurringFinding(seen)
        path, line = new.first.path, new.first.line
        offsets = sorted(range(-NEARBY_LINES, NEARBY_LINES + 1), key=abs)
        neighbours = (old for offset in offsets for old in by_line.get((path, line + offset), ()))
        if same := next((old for old in neighbours if _are_same_finding(old, new)), None):
            same.by_scan.update(seen)
        else:
            groups.append(new)
            by_line[path, line].append(new)
    return groups


def _are_same_finding(old: RecurringFinding, new: RecurringFinding) -> bool:
    alike = old.first.line == new.first.line or old.first.kind == new.first.kind
    return alike and old.by_scan.keys().isdisjoint(new.by_scan)
