"""`brunt: ignore <reason>` comments."""

import re
from dataclasses import dataclass

from brunt.change.model import ChangedFile, Row

_COMMENT = re.compile(
    r"(?:#|//|/\*|--|<!--|;|%|^\s*\*)\s*brunt:\s*ignore\b[\s:-]*(.*?)(?:\*/|-->|$)", re.IGNORECASE
)


@dataclass(frozen=True)
class Ignore:
    row: Row
    reason: str
    new_lines: tuple[str, ...]  # what the change adds of the comment and the code under it


def find_ignore(file: ChangedFile, first: int, last: int) -> Ignore | None:
    """The comment on one of these rows, or alone on the line above them."""
    above = next((index for index in range(first - 1, -1, -1) if file.rows[index].mark != "-"), -1)
    for index in (*range(first, last + 1), above):
        row = file.rows[index]
        found = _COMMENT.search(row.text) if index >= 0 and row.mark != "-" else None
        if not found or (index == above and row.text[: found.start()].strip()):
            continue
        covered = [file.rows[each] for each in sorted({index, *range(first, last + 1)})]
        old_lines = {other.text.strip() for other in file.rows if other.mark == "-"}
        added = [each.text for each in covered if each.mark == "+"]
        new_lines = tuple(text for text in added if text.strip() not in old_lines)
        return Ignore(row, found[1].strip(), new_lines)
    return None
