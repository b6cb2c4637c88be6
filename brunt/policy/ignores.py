"""Finds `brunt: ignore <reason>` comments, and whether the change edits what they cover."""

import re
from dataclasses import dataclass

from brunt.repo.rows import ChangedFile, Row
from brunt.repo.secrets import PLACEHOLDER

_COMMENT = re.compile(
    r"(?:#|//|/\*|--|<!--|;|%|^\s*\*)\s*brunt:\s*ignore\b[\s:-]*(.*?)(?:\*/|-->|$)", re.IGNORECASE
)


@dataclass(frozen=True)
class IgnoreComment:
    row: Row
    reason: str
    new_lines: tuple[str, ...]  # what the change adds of the comment and the code under it
    lost_code: bool  # the change removes code that the comment stood over


def find_ignore(file: ChangedFile, first: int, last: int) -> IgnoreComment | None:
    """The comment on one of these rows, or alone on the line above them."""
    above = next((index for index in range(first - 1, -1, -1) if file.rows[index].mark != "-"), -1)
    for index in (*range(first, last + 1), above):
        row = file.rows[index]
        found = _COMMENT.search(row.text) if index >= 0 and row.mark != "-" else None
        if not found or (index == above and row.text[: found.start()].strip()):
            continue
        covered = range(min(index, above + 1), last + 1)
        edits = [file.rows[at] for at in covered if _is_an_edit(file, at)]
        added = tuple(each.text for each in edits if each.mark == "+")
        return IgnoreComment(row, found[1].strip(), added, lost_code=len(added) < len(edits))
    return None


def _is_an_edit(file: ChangedFile, index: int) -> bool:
    """A line that moves within its function is not edited. Elsewhere it can mean other code."""
    mark, _, text = file.rows[index]
    if mark == " ":
        return False
    code, symbol = text.strip(), file.symbol_at(index)
    marks = [
        file.rows[at].mark
        for at in file.changed
        if file.rows[at].text.strip() == code and file.symbol_at(at) == symbol
    ]
    return PLACEHOLDER in code or marks.count("+") != marks.count("-")  # masked lines look alike
