"""A second look at one file's candidates, with the facts of the whole change at hand."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from brunt.repo.rows import ChangedFile
from brunt.review.anchor import locate, squeeze
from brunt.review.answers import Verdict
from brunt.review.candidates import Candidate, location_of
from brunt.review.context import Helpers, context_rows
from brunt.review.crossfile.facts import Fact
from brunt.review.crossfile.prose import prose_lines
from brunt.review.gutter import GUTTER, quote_text, render_rows
from brunt.review.merge import combine
from brunt.text import estimate_tokens, one_line, split_lines
from brunt.vectors import Severity, rank

_CANDIDATES_AT_ONCE = 8
_TOKENS_OF_FACTS = 1200
_SHORT_CALLEE = 20
_MOST_CALLEES = 2
_SHORTEST_EVIDENCE = 6
_WORD = re.compile(r"[\w-]+")
_CALL = re.compile(r"\b(\w+)\s*\(")
_COMMENT = re.compile(r"(?:#(?!\[|include|define|if)|//|/\*|<!--|(?<!\S)-- |^\s*\* ).*")


class Knowledge:
    """The facts and the changed files' functions, by the names that findings use for them."""

    def __init__(self, facts: Sequence[Fact], files: Sequence[ChangedFile]) -> None:
        self._facts: dict[str, list[Fact]] = {}
        self._by_file: dict[ChangedFile, list[Fact]] = {}
        self._users: dict[ChangedFile, list[Fact]] = {}
        for fact in facts:
            self._facts.setdefault(fact.subject.name, []).append(fact)
            self._by_file.setdefault(fact.subject.file, []).append(fact)
            for file in {use.file for use in fact.uses}:
                self._users.setdefault(file, []).append(fact)
        self._functions: dict[str, list[tuple[ChangedFile, range]]] = {}
        for file in files:
            for each in file.definitions:
                rows = range(each.first, each.last + 1)
                self._functions.setdefault(each.name, []).append((file, rows))

    def breakers_of(self, file: ChangedFile) -> list[Fact]:
        """The facts about names that this file uses, and that are gone or have a new signature."""
        used = self._users.get(file, [])
        return [fact for fact in used if fact.subject.sort in ("file", "removed", "signature")]

    def facts_for(self, candidate: Candidate) -> Iterator[Fact]:
        """The nearest first: those about its own rows, then those that it names."""
        file = candidate.file
        own = [fact for fact in self._by_file.get(file, []) if fact.subject.row in candidate.span]
        yield from sorted(own, key=lambda fact: not _holds(fact, candidate))
        symbols = [each.name for each in file.definitions_around(candidate.row)]
        words = _WORD.findall(f"{_code(candidate)} {candidate.title} {candidate.scenario}")
        for word in dict.fromkeys([*symbols, *words]):
            yield from sorted(self._facts.get(word, []), key=lambda f: f.subject.file is not file)[
                :2
            ]

    def callees(self, candidate: Candidate) -> list[tuple[ChangedFile, range]]:
        places = [self._functions.get(name, []) for name in _CALL.findall(_code(candidate))]
        unique = [each[0] for each in places if len(each) == 1]
        return [(file, rows) for file, rows in unique if len(rows) <= _SHORT_CALLEE][:_MOST_CALLEES]


@dataclass(frozen=True)
class Case:
    """Some candidates of one file, as they are put to the model."""

    candidates: Sequence[Candidate]
    knowledge: Knowledge

    @cached_property
    def shown(self) -> dict[ChangedFile, frozenset[int]]:
        file = self.candidates[0].file
        rows = [row for each in self.candidates for row in each.span]
        if file.changed:
            # Whether the change causes a bug on an old line can only be told beside the change.
            far = [each.row for each in self.candidates if not each.in_change]
            rows += [min(file.changed, key=lambda index: abs(index - row)) for row in far]
        context = context_rows(file, rows)
        context |= Helpers(file).rows_for(rows, context)
        shown = {} if file.status == "deleted" else {file: frozenset(context)}
        for candidate in self.candidates:
            for other, span in self.knowledge.callees(candidate):
                shown[other] = shown.get(other, frozenset()).union(span)
        return shown

    @cached_property
    def facts(self) -> list[Fact]:
        wanted = [list(self.knowledge.facts_for(each)) for each in self.candidates]
        # Each candidate's nearest fact is always there; the others while there is room.
        facts = dict.fromkeys(each[0] for each in wanted if each)
        room = _TOKENS_OF_FACTS - sum(estimate_tokens(fact.text) for fact in facts)
        for fact in (fact for each in wanted for fact in each):
            if fact not in facts and estimate_tokens(fact.text) <= room:
                facts[fact] = None
                room -= estimate_tokens(fact.text)
        return list(facts)

    @cached_property
    def evidence(self) -> str:
        parts = [render_rows(file, sorted(rows)) for file, rows in self.shown.items()]
        return "\n\n".join([*parts, *(fact.text for fact in self.facts)])

    @property
    def text(self) -> str:
        listed = [_describe(number, each) for number, each in enumerate(self.candidates, 1)]
        return "\n\n".join([self.evidence, *listed])

    def halves(self) -> tuple["Case", "Case"]:
        middle = len(self.candidates) // 2
        first, second = self.candidates[:middle], self.candidates[middle:]
        return Case(first, self.knowledge), Case(second, self.knowledge)

    def apply(self, verdicts: Sequence[Verdict], gate: Severity) -> list[Candidate]:
        """The candidates after their verdicts. One without a valid verdict stays as it is."""
        results = dict(enumerate(self.candidates, 1))
        given = {verdict.id: verdict for verdict in reversed(verdicts) if verdict.id in results}
        for number, verdict in given.items():
            if verdict.action != "duplicate":
                results[number] = self._judged(results[number], verdict, gate)
        taken_in: dict[int, int] = {}
        for number, verdict in sorted(given.items()):
            target = _survivor(verdict.duplicate_of or 0, taken_in)
            valid = verdict.action == "duplicate" and target in results and target != number
            # Calling it the twin of a dismissed finding would dismiss it without evidence.
            if valid and not results[target].dismissal:
                pair = (results[target], results[number])
                results[target] = combine(*pair)
                results[number] = pair[1] if results[target].row == pair[0].row else pair[0]
                taken_in[number] = target
        for number in taken_in:
            kept = results[_survivor(number, taken_in)]
            reason = f"duplicate of: {kept.title}"
            results[number] = replace(
                results[number], dismissal=reason, duplicate_of=kept.location.line
            )
        return list(results.values())

    def _judged(self, candidate: Candidate, verdict: Verdict, gate: Severity) -> Candidate:
        severity = verdict.severity or candidate.severity
        dismissed = verdict.action == "dismiss"
        floor = rank(gate)
        leaves_gate = rank(candidate.severity) >= floor and (dismissed or rank(severity) < floor)
        if leaves_gate and not self._is_shown(verdict.evidence):
            return candidate
        if dismissed:
            return replace(candidate, dismissal=one_line(verdict.reason) or "refuted")
        return self._at_cause(replace(candidate, severity=severity, confirmed=True), verdict.cause)

    def _at_cause(self, candidate: Candidate, cause: str) -> Candidate:
        file = candidate.file
        if candidate.in_change and not candidate.approximate:
            return candidate
        changed = self.shown.get(file, frozenset()).intersection(file.changed)
        spot = locate(cause, file.rows[candidate.row].number, {file: changed}, file)
        if spot is None or spot.first not in changed:
            return candidate
        related = () if candidate.approximate else (candidate.location,)
        return replace(
            candidate,
            row=spot.first,
            last_row=None,
            approximate=False,
            replacement=None,
            related=candidate.related + related,
        )

    def _is_shown(self, quote: str) -> bool:
        """Comments are the change's own claims about itself, so they prove nothing."""
        files = {*self.shown, *(file for fact in self.facts for file, _ in fact.sections)}
        prose = {_bare(line) for file in files for line in prose_lines(file)}
        lines = split_lines(self.evidence)
        code = (_bare(line) for line in lines if GUTTER.match(line) or line[:5] == "FACT:")
        known = "".join(line for line in code if line not in prose)
        quoted = [_bare(line) for line in split_lines(quote) if not line.startswith("=== ")]
        return len("".join(quoted)) >= _SHORTEST_EVIDENCE and all(part in known for part in quoted)


def cases(candidates: Sequence[Candidate], knowledge: Knowledge) -> list[Case]:
    """Candidates in row order, so that neighbours, which may be duplicates, are seen together."""
    return [
        Case(candidates[start : start + _CANDIDATES_AT_ONCE], knowledge)
        for start in range(0, len(candidates), _CANDIDATES_AT_ONCE)
    ]


def _survivor(number: int, taken_in: dict[int, int]) -> int:
    while number in taken_in:
        number = taken_in[number]
    return number


def _describe(number: int, candidate: Candidate) -> str:
    row = candidate.file.rows[candidate.row]
    if candidate.approximate:
        place = f"not located, near line {row.number}"
    elif candidate.file.status == "deleted":
        place = "on the deletion of the file"
    elif row.mark == "-":
        place = f"on a removed line above line {row.number}"
    else:
        place = f"on {'' if candidate.in_change else 'unchanged '}line {row.number}"
    lines = [candidate.title, candidate.scenario]
    if not candidate.approximate and candidate.file.status != "deleted":
        lines.append(f"Code: {one_line(row.text, 200)}")
    lines += [f"Breaks {each.path}:{each.line}: {each.text}" for each in candidate.related]
    heading = (
        f"FINDING {number}: {candidate.severity} {candidate.kind} ({candidate.vector}), {place}"
    )
    return "\n".join([heading, quote_text("\n".join(filter(None, lines)))])


def _bare(line: str) -> str:
    return squeeze(_COMMENT.sub("", GUTTER.sub("", line)))


def _code(candidate: Candidate) -> str:
    return "\n".join(candidate.file.rows[index].text for index in candidate.span)


def _holds(fact: Fact, candidate: Candidate) -> bool:
    return any(
        location_of(use.file, row) in candidate.related for use in fact.uses for row in use.rows
    )
