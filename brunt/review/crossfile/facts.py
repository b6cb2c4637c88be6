"""Facts about the whole change: what it removes or alters, and who still uses that."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

from brunt.change.load import Change
from brunt.repo.rows import ChangedFile
from brunt.report.model import Location
from brunt.review.candidates import location_of
from brunt.review.context import context_rows
from brunt.review.crossfile.sources import TABLE, Source, read_sources
from brunt.review.crossfile.subjects import (
    Subject,
    dropped_words,
    find_subjects,
    join_namesakes,
    module_name,
)
from brunt.review.crossfile.uses import find_uses
from brunt.review.gutter import render_rows
from brunt.text import visible

_USES_AT_ONCE = 12
_LONGEST_CALL = 16
_CALLERS_OF_A_NEW_RESULT = 3
_LINES_AFTER_A_CALL = 3
_LINES_OF_A_TABLE = 10


@dataclass(frozen=True)
class Use:
    file: ChangedFile
    rows: range

    @property
    def location(self) -> Location:
        return location_of(self.file, self.rows[0])


@dataclass(frozen=True, eq=False)
class Fact:
    subject: Subject
    uses: tuple[Use, ...]
    total_uses: int  # a much-used subject is spread over several facts

    @cached_property
    def sections(self) -> list[tuple[ChangedFile, list[int]]]:
        subject = self.subject
        sections = [(subject.file, list(subject.shown))] if subject.shown and self.uses else []
        for file, uses in groupby(self.uses, lambda use: use.file):
            sections.append((file, sorted({row for use in uses for row in use.rows})))
        return sections

    @cached_property
    def text(self) -> str:
        heading = f"FACT: {self.subject.statement}"
        if not self.total_uses:
            return f"{heading} No remaining use of it was found."
        if not self.uses:
            return f"{heading} Every call that was found fits it."
        code = [render_rows(file, rows) for file, rows in self.sections]
        some = (
            "" if len(self.uses) == self.total_uses else f" ({len(self.uses)} of {self.total_uses})"
        )
        label = "The schema now:" if self.subject.sort == "table" else f"Mentions now{some}:"
        code.insert(1 if self.subject.shown else 0, label)
        return "\n".join([heading, *code])


def find_facts(change: Change) -> list[Fact]:
    subjects = find_subjects(change.files)
    dropped = {file: dropped_words(file) for file in change.files}
    words = {word for each in dropped.values() for word in each}
    if not subjects and not words:
        return []
    sources = read_sources(change, subjects, words)
    holding: dict[str, list[Source]] = {}
    for source in sources:
        for word in source.words:
            holding.setdefault(word, []).append(source)
    modules = {module_name(path) for path in change.listing.head.files}
    facts: list[Fact] = []
    for subject in join_namesakes(subjects):
        rows = find_uses(
            subject, holding.get(subject.key, []), has_namesake=subject.name in modules
        )
        facts += _facts_about(
            subject, [Use(file, _extent(subject, file, row)) for file, row in rows]
        )
    facts += _table_facts(dropped, [each for each in sources if each.has_table])
    return _through_the_gate(facts, change)


def _through_the_gate(facts: list[Fact], change: Change) -> list[Fact]:
    changed = set(change.files)
    quoted = dict.fromkeys(use.file for fact in facts for use in fact.uses)
    others = [file for file in quoted if file not in changed]
    cleared = change.reader.mask(others)
    safe = dict(zip(others, cleared, strict=True))
    return [
        replace(fact, uses=tuple(Use(safe.get(use.file, use.file), use.rows) for use in fact.uses))
        for fact in facts
    ]


def _facts_about(subject: Subject, uses: list[Use]) -> Iterator[Fact]:
    total = len(uses)
    uses = [use for use in uses if _may_break(subject, use)]
    if subject.sort == "result":
        # No call is known to be broken here, so a few from other files stand for them all.
        uses = [use for use in uses if use.file is not subject.file][:_CALLERS_OF_A_NEW_RESULT]
        if not uses:
            return
    for start in range(0, max(1, len(uses)), _USES_AT_ONCE):
        yield Fact(subject, tuple(uses[start : start + _USES_AT_ONCE]), total)


def _may_break(subject: Subject, use: Use) -> bool:
    if subject.resigned is None:
        return True
    rows = [use.file.rows[index] for index in use.rows]
    code = "\n".join(row.text for row in rows if row.mark != "-")
    rewritten = any(row.mark != " " for row in rows)
    return subject.resigned.may_break(code, subject.name, rewritten=rewritten)


def _extent(subject: Subject, file: ChangedFile, row: int) -> range:
    """A call with all its arguments, and what is done with its result if that matters."""
    last, depth = row, 0
    if subject.sort in ("signature", "result"):
        for last in range(row, min(row + _LONGEST_CALL, len(file.rows))):
            mark, _, text = file.rows[last]
            depth += 0 if mark == "-" else text.count("(") - text.count(")")
            if depth <= 0:
                break
    last += _LINES_AFTER_A_CALL if subject.sort == "result" else 0
    return range(row, min(last + 1, len(file.rows)))


def _table_facts(
    dropped: dict[ChangedFile, dict[str, int]], sources: Sequence[Source]
) -> Iterator[Fact]:
    """A table that some code stopped handling, such as in a cascade of deletes."""
    statements: dict[str, list[Use]] = {}
    for source in sources:
        rows = source.file.rows
        for row, found in source.rows_matching(TABLE, source.file.head_text):
            limit = min(row + _LINES_OF_A_TABLE, len(rows) - 1)
            ends = (at for at in range(row, limit) if rows[at].text.rstrip()[-1:] in ("", ";", "}"))
            use = Use(source.file, range(row, next(ends, limit) + 1))
            statements.setdefault(found[1], []).append(use)
    for file, words in dropped.items():
        for name in sorted(words.keys() & statements.keys()):
            row, uses = words[name], statements[name]
            statement = f"{visible(file.path)} lost a mention of the table `{name}`."
            shown = tuple(sorted(context_rows(file, [row])))
            subject = Subject("table", file, name, statement, row, shown)
            yield Fact(subject, tuple(uses[-_USES_AT_ONCE:]), len(uses))
