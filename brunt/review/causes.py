"""Old code that the change breaks is the change's bug, and is reported at its cause."""

from collections.abc import Iterator
from dataclasses import replace

from brunt.repo.rows import ChangedFile
from brunt.review.candidates import Candidate
from brunt.review.context import is_distinctive, words_in
from brunt.review.packs import Pack


def at_its_cause(candidate: Candidate, pack: Pack) -> Candidate:
    cause = None if candidate.in_change else next(_causes(candidate, pack), None)
    return moved(candidate, *cause) if cause else candidate


def moved(candidate: Candidate, file: ChangedFile, row: int) -> Candidate:
    """Moves a candidate to a changed row. Its old line becomes a related location."""
    was = () if candidate.approximate else ((candidate.file, candidate.row),)
    return replace(
        candidate,
        file=file,
        row=row,
        last_row=None,
        approximate=False,
        replacement=None,
        rests_on=tuple(each for each in (*was, *candidate.rests_on) if each != (file, row)),
        is_at_cause=True,
    )


def _causes(candidate: Candidate, pack: Pack) -> Iterator[tuple[ChangedFile, int]]:
    """Best first: a row that the reviewer named, the row of a fact, a changed name that it uses."""
    yield from ((file, row) for file, row in candidate.rests_on if file.rows[row].mark != " ")
    for fact in pack.facts:
        here = (use for use in fact.uses if use.file.path == candidate.file.path)
        if any(row in candidate.span for use in here for row in use.rows):
            yield fact.file, fact.row
    used = words_in(candidate.file, candidate.span)
    for unit in pack.units:
        for row in () if unit.file is candidate.file else unit.focus:
            names = [each.name for each in unit.file.definitions_around(row)[-1:]]
            if any(name in used and is_distinctive(name) for name in names):
                yield unit.file, row
