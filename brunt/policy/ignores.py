"""`brunt: ignore <reason>` comments."""

import re
from dataclasses import dataclass

from brunt.change.model import ChangedFile, Row
from brunt.change.secrets import PLACEHOLDER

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
        covered = sorted({index, *range(first, last + 1)})
        added = [at for at in covered if file.rows[at].mark == "+" and not _only_moved(file, at)]
        return Ignore(row, found[1].strip(), tuple(file.rows[at].text for at in added))
    return None


def _only_moved(file: ChangedFile, index: int) -> bool:
    """Within its function: elsewhere the same words can mean other code. Masks prove nothing."""
    code, symbol = file.rows[index].text.strip(), file.symbol_at(index)
    return PLACEHOLDER not in code and any(
        file.rows[at].mark == "-"
        and file.rows[at].text.strip() == code
        and file.symbol_at(at) == symbol
        for at in file.changed
    )
