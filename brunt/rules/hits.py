"""What a rule found in a file."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from brunt.repo.rows import ChangedFile
from brunt.rules.catalog import Rule

TOO_COMPLEX = "rules cannot parse the code: it is nested too deeply, or takes too long"

Span = tuple[int, int]  # the first and the last row


class Input(NamedTuple):
    """A value that reaches the matched code."""

    words: tuple[str, ...]  # empty for code that is wrong whatever reaches it
    sure: bool  # whether the value very likely makes the hit a real fault


@dataclass(frozen=True, eq=False)
class RuleHit:
    rule: Rule
    spans: tuple[Span, ...]  # rows of the matched code, then of the assignments that feed it
    words: tuple[str, ...]  # what stays of the code when it is moved or formatted anew
    inputs: frozenset[Input]
    message: str = ""  # ruff's

    @property
    def title(self) -> str:
        return self.rule.title.replace("{message}", self.message)

    @property
    def sure(self) -> bool:
        return any(each.sure for each in self.inputs)

    def changed_row(self, file: ChangedFile) -> int | None:
        """The first added row in a span, else the first removed row."""
        changed = file.changed
        spans = [range(bisect_left(changed, a), bisect_left(changed, b + 1)) for a, b in self.spans]
        for mark in "+-":
            for at in chain(*spans):
                if file.rows[changed[at]].mark == mark:
                    return changed[at]
        return None


@dataclass(frozen=True)
class FileHits:
    hits: Sequence[RuleHit] = ()
    failed: str | None = None
    skipped: str | None = None


def words_of(code: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+", code))


def parse_failure(file: ChangedFile, row: int) -> str:
    line = file.rows[row].number
    if file.whole:
        return f"rules cannot parse the code at line {line}"
    return (
        f"the patch shows too little around line {line} for rules to parse it; "
        "scan the range in its repository"
    )
