"""From fix commits to cases. A wrong label is worse than none, so doubtful fixes are left out."""

import json
import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from brunt.bench.cases import load_cases
from brunt.bench.mining import history, wording
from brunt.bench.mining.history import LineOrigin, LoggedCommit, TouchedFile
from brunt.bench.mining.lines import lines_added_apart, mended_lines, undoes
from brunt.bench.records import BenchCase, KnownBug
from brunt.files import replace_file
from brunt.repo.git import Git
from brunt.repo.rows import ChangedFile
from brunt.text import one_line

_MOST_FIXED_LINES = 20  # removed and added, and also how far apart they may lie
_MOST_FILES, _MOST_LINES = 30, 1000  # of the change that brought the bug in
_MOST_ADDED_APART = 4
_SMALLEST_BATCH, _LARGEST_BATCH = 25, 250  # fixes that share their git processes


@dataclass(frozen=True)
class MinedCases:
    cases: list[BenchCase]
    fixes_of: dict[str, list[str]]  # by case
    commits: int
    fixes: int  # those that were looked at
    left_out: Counter[str]


def mine_history(git: Git, revisions: str, since: str | None, limit: int) -> MinedCases:
    """The newest fixes come first, and the search ends once it has `limit` cases."""
    commits = history.log(git, revisions, since)
    fixes = [commit for commit in commits if commit.parent and wording.is_fix(commit.subject)]
    miner = _Miner(git)
    looked_at = 0
    while looked_at < len(fixes) and len(miner.cases) < limit:
        size = min(max(limit - len(miner.cases), _SMALLEST_BATCH), _LARGEST_BATCH)
        batch = fixes[looked_at : looked_at + size]
        miner.add_fixes(batch)
        looked_at += len(batch)
    cases = list(miner.cases.values())[:limit]
    return MinedCases(cases, miner.fixes_of, len(commits), looked_at, miner.left_out)


class _BugFix(NamedTuple):
    commit: LoggedCommit
    file: ChangedFile
    lines: list[int]  # those that it mended, as numbered before it


class _BlamedFix(NamedTuple):
    fix: _BugFix
    culprit: LoggedCommit
    path: str
    lines: list[int]  # as numbered in the culprit


class _Miner:
    """Each step passes on the fixes that raise no doubt, and counts the others."""

    def __init__(self, git: Git) -> None:
        self._git = git
        self.cases: dict[str, BenchCase] = {}
        self.fixes_of: dict[str, list[str]] = {}
        self.left_out: Counter[str] = Counter()

    def add_fixes(self, commits: Sequence[LoggedCommit]) -> None:
        fixes = list(self._with_mended_lines(dict(self._in_one_file(commits))))
        for suspect in self._undone_by_their_fix(list(self._blamed(fixes))):
            self._add(suspect)

    def _passes(self, doubt: str | None) -> bool:
        if doubt:
            self.left_out[doubt] += 1
        return not doubt

    def _in_one_file(
        self, commits: Sequence[LoggedCommit]
    ) -> Iterator[tuple[LoggedCommit, TouchedFile]]:
        touches = history.touches(self._git, [commit.id for commit in commits])
        for commit in commits:
            code = [each for each in touches[commit.id] if wording.is_product_code(each.path)]
            doubt = None
            if wording.mends_no_bug(commit.subject):
                doubt = "its subject speaks of tests, docs, style or upkeep"
            elif not code:
                doubt = "it changes no product code in a language that brunt parses"
            elif len(code) > 1 or not code[0].is_edit:
                doubt = "it changes several code files, or adds or deletes one"
            if self._passes(doubt):
                yield commit, code[0]

    def _with_mended_lines(self, edits: Mapping[LoggedCommit, TouchedFile]) -> Iterator[_BugFix]:
        for commit, file in zip(edits, history.diffs(self._git, [*edits.values()]), strict=True):
            small = len(file.changed) <= _MOST_FIXED_LINES
            lines = mended_lines(file) if small else []
            doubt = None
            if not small or (lines and lines[-1] - lines[0] > _MOST_FIXED_LINES):
                doubt = "it is too large or scattered to show where the bug was"
            elif not lines or lines_added_apart(file) > _MOST_ADDED_APART:
                doubt = "it mainly adds code, or changes comments, imports, layout or wording"
            if self._passes(doubt):
                yield _BugFix(commit, file, lines)

    def _blamed(self, fixes: Sequence[_BugFix]) -> Iterator[_BlamedFix]:
        def blame(fix: _BugFix) -> list[LineOrigin]:
            return history.blame(self._git, f"{fix.commit.id}^", fix.file.path, fix.lines)

        with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
            origins = list(pool.map(blame, fixes))
        ids = sorted({places[0].commit for places in origins})
        culprits, sizes = history.look_up(self._git, ids), history.sizes(self._git, ids)
        for fix, places in zip(fixes, origins, strict=True):
            commit, path, _ = places[0]
            if self._passes(_doubt(places, culprits.get(commit), sizes[commit])):
                yield _BlamedFix(fix, culprits[commit], path, sorted(each.line for each in places))

    def _undone_by_their_fix(self, suspects: Sequence[_BlamedFix]) -> Iterator[_BlamedFix]:
        touches = history.touches(self._git, sorted({each.culprit.id for each in suspects}))
        edits = {
            (each.culprit, each.path): touch
            for each in suspects
            for touch in touches[each.culprit.id]
            if touch.path == each.path and touch.is_edit
        }
        files = dict(zip(edits, history.diffs(self._git, [*edits.values()]), strict=True))
        for each in suspects:
            file = files.get((each.culprit, each.path))  # None for a new file
            is_older = file is not None and not undoes(each.fix.file, file, each.lines)
            if self._passes("its bug looks older than the change blamed" if is_older else None):
                yield each

    def _add(self, suspect: _BlamedFix) -> None:
        fix, culprit = suspect.fix.commit, suspect.culprit
        assert culprit.parent is not None
        bug = KnownBug(
            path=suspect.path,
            lines=(suspect.lines[0], suspect.lines[-1]),
            vector=wording.vector_of(fix.subject),
            summary=one_line(fix.subject, 200),
        )
        name, repo = culprit.id[:12], str(self._git.root)
        known = (self.cases[name].bugs or ()) if name in self.cases else ()
        if self._passes("another fix mends the same lines" if _overlaps(bug, known) else None):
            self.cases[name] = BenchCase(
                id=name, repo=repo, base=culprit.parent, head=culprit.id, bugs=(*known, bug)
            )
            self.fixes_of.setdefault(name, []).append(fix.id)


def _doubt(
    places: Sequence[LineOrigin], culprit: LoggedCommit | None, size: tuple[int, int]
) -> str | None:
    lines = [place.line for place in places]
    if len({place[:2] for place in places}) > 1 or max(lines) - min(lines) > _MOST_FIXED_LINES:
        return "its lines come from several changes"
    if culprit is None or culprit.parent is None:
        return "its lines come from a merge, or from the first commit that this clone has"
    if size[0] > _MOST_FILES or size[1] > _MOST_LINES:
        return "its lines come from a very large change"
    if wording.reshuffles(culprit.subject) or not wording.is_product_code(places[0].path):
        return "its lines come from a change that moved or reformatted code"
    return None


def _overlaps(bug: KnownBug, others: Sequence[KnownBug]) -> bool:
    first, last = bug.lines
    return any(o.path == bug.path and o.lines[0] <= last and first <= o.lines[1] for o in others)


def case_lines(mined: MinedCases, folder: Path | None = None) -> str:
    """For a file in `folder`, the repository's path is relative, so that the file can be shared."""
    lines = []
    for case in mined.cases:
        fields = case.model_dump() | {"fixes": mined.fixes_of[case.id]}
        if folder and folder.anchor == Path(case.repo).anchor:
            fields["repo"] = Path(os.path.relpath(case.repo, folder)).as_posix()
        lines.append(json.dumps(fields).replace("##[", "#\\u0023[") + "\n")
    return "".join(lines)


def add_cases(path: Path, mined: MinedCases) -> int:
    """The file may hold someone's corrections, so its lines stay as they are."""
    known = load_cases(path).values() if path.exists() else ()
    taken = {name for case in known for name in (case.id, case.head)}
    new = [case for case in mined.cases if taken.isdisjoint((case.id, case.head))]
    old = path.read_bytes() if path.exists() else b""
    gap = b"\n" if old and not old.endswith(b"\n") else b""
    lines = case_lines(replace(mined, cases=new), path.resolve().parent)
    replace_file(path.resolve(), old + gap + lines.encode())
    return len(new)
