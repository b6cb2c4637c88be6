"""From fix commits to cases. A wrong label is worse than a missing case, so doubt rules out."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from brunt.bench.mining import history, wording
from brunt.bench.mining.history import Commit, Origin, Touch
from brunt.bench.mining.lines import mended_lines
from brunt.bench.records import Bug, Case
from brunt.change.git import Git
from brunt.change.limits import MAX_FILE_BYTES
from brunt.change.model import ChangedFile
from brunt.change.weave import TextPair, weave
from brunt.text import decode, one_line, split_lines

_MOST_FIXED_LINES = 20  # removed and added, and also how far apart they may lie
_MOST_FILES, _MOST_LINES = 30, 1000  # of the change that brought the bug in
_BATCH = 250  # fixes that share their git processes


@dataclass(frozen=True)
class Mined:
    cases: list[Case]
    fixes_of: dict[str, list[str]]  # by case
    commits: int
    fixes: int  # those that were looked at
    left_out: Counter[str]


def mine(git: Git, revisions: str, since: str | None, limit: int) -> Mined:
    """The newest fixes come first, and the search ends once it has `limit` cases."""
    commits = history.log(git, revisions, since)
    fixes = [commit for commit in commits if commit.parent and wording.is_fix(commit.subject)]
    miner = _Miner(git)
    looked_at = 0
    while looked_at < len(fixes) and len(miner.cases) < limit:
        batch = fixes[looked_at : looked_at + min(_BATCH, 4 * limit)]
        miner.take(batch)
        looked_at += len(batch)
    cases = list(miner.cases.values())[:limit]
    return Mined(cases, miner.fixes_of, len(commits), looked_at, miner.left_out)


class _Miner:
    def __init__(self, git: Git) -> None:
        self._git = git
        self.cases: dict[str, Case] = {}
        self.fixes_of: dict[str, list[str]] = {}
        self.left_out: Counter[str] = Counter()

    def take(self, fixes: Sequence[Commit]) -> None:
        mended = list(self._mended(list(self._in_one_file(fixes))))
        with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
            origins = list(pool.map(lambda each: self._blame(*each), mended))
        ids = sorted({each[0].commit for each in origins})
        culprits, sizes = history.look_up(self._git, ids), history.sizes(self._git, ids)
        for (fix, _, _), places in zip(mended, origins, strict=True):
            culprit = culprits.get(places[0].commit)
            if self._passes(_doubt(places, culprit, sizes[places[0].commit])):
                assert culprit is not None
                self._add(culprit, fix, places)

    def _passes(self, doubt: str | None) -> bool:
        if doubt:
            self.left_out[doubt] += 1
        return not doubt

    def _in_one_file(self, fixes: Sequence[Commit]) -> Iterator[tuple[Commit, Touch]]:
        edits = history.touches(self._git, [fix.id for fix in fixes])
        for fix in fixes:
            code = [edit for edit in edits[fix.id] if wording.is_product_code(edit.path)]
            doubt = None
            if wording.mends_no_bug(fix.subject):
                doubt = "its subject speaks of tests, docs, style or upkeep"
            elif not code:
                doubt = "it changes no product code in a language that brunt parses"
            elif len(code) > 1 or not code[0].is_edit:
                doubt = "it changes several code files, or adds or deletes one"
            if self._passes(doubt):
                yield fix, code[0]

    def _mended(
        self, fixes: Sequence[tuple[Commit, Touch]]
    ) -> Iterator[tuple[Commit, str, list[int]]]:
        ids = [blob for _, edit in fixes for blob in (edit.old_blob, edit.new_blob)]
        texts = (
            split_lines(decode(data)) if len(data) <= MAX_FILE_BYTES and b"\0" not in data else []
            for data in self._git.blobs(ids, MAX_FILE_BYTES + 1)
        )
        pairs = [TextPair(a, b, range(1, len(b) + 1)) for a, b in zip(texts, texts, strict=True)]
        for (fix, edit), rows in zip(fixes, weave(pairs, self._git.env), strict=True):
            file = ChangedFile(edit.path, "modified", rows)
            small = len(file.changed) <= _MOST_FIXED_LINES
            lines = mended_lines(file) if small else []
            doubt = None
            if not small or (lines and lines[-1] - lines[0] > _MOST_FIXED_LINES):
                doubt = "it is too large or scattered to show where the bug was"
            elif not lines:
                doubt = "it only adds code, or changes comments, layout or wording"
            if self._passes(doubt):
                yield fix, edit.path, lines

    def _blame(self, fix: Commit, path: str, lines: list[int]) -> list[Origin]:
        assert fix.parent is not None
        return history.blame(self._git, fix.parent, path, lines)

    def _add(self, culprit: Commit, fix: Commit, places: Sequence[Origin]) -> None:
        lines = [place.line for place in places]
        bug = Bug(
            path=places[0].path,
            lines=(min(lines), max(lines)),
            vector=wording.vector_of(fix.subject),
            summary=one_line(fix.subject, 200),
        )
        name = culprit.id[:12]
        known = (self.cases[name].bugs or ()) if name in self.cases else ()
        if self._passes(
            "it mends the same lines as another fix" if _overlaps(bug, known) else None
        ):
            repo, bugs = str(self._git.root), (*known, bug)
            assert culprit.parent is not None
            self.cases[name] = Case(
                id=name, repo=repo, base=culprit.parent, head=culprit.id, bugs=bugs
            )
            self.fixes_of.setdefault(name, []).append(fix.id)


def _doubt(places: Sequence[Origin], culprit: Commit | None, size: tuple[int, int]) -> str | None:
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


def _overlaps(bug: Bug, others: Sequence[Bug]) -> bool:
    first, last = bug.lines
    return any(o.path == bug.path and o.lines[0] <= last and first <= o.lines[1] for o in others)
