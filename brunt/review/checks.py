"""Findings that need no reviewer: secrets and hidden characters that the change adds."""

import re
from collections.abc import Iterator

from brunt.change.load import Change
from brunt.repo.rows import ChangedFile
from brunt.review.candidates import Candidate
from brunt.text import visible

_REORDERING = re.compile(
    "[\u202a-\u202e\u2066-\u2069]|(?<![\U0001f3f4\U000e0000-\U000e007f])[\U000e0000-\U000e007f]"
)
# Joiners, direction marks and selectors have honest uses in emoji and other scripts, so they
# count only after ASCII.
_INVISIBLE = re.compile(
    "[\r\x1b\u115f\u1160\u200b\u2028\u2029\u2060-\u2064\u3164\ufeff\uffa0]"
    "|(?<=[A-Za-z_\"'`])[\u00ad\u034f\u200c-\u200f\ufe00-\ufe0f\U000e0100-\U000e01ef]"
)


def builtin_findings(change: Change) -> list[Candidate]:
    return [*_secrets(change), *(each for file in change.files for each in _hidden_text(file))]


def _secrets(change: Change) -> Iterator[Candidate]:
    for file, index, secret in change.new_secrets:
        yield Candidate(
            file=file,
            row=index,
            vector="security",
            kind="secret",
            severity="high" if secret.certain else "medium",
            title=f"Secret in the code: {secret.name}",
            scenario="Anyone who can read the repository or its history can use it.",
            fix="Revoke it, and read its successor from the environment or a secret store.",
            source="brunt:secret",
            # Masked lines all look alike. A hash of a real token, unlike a password's, is safe.
            identity=secret.digest if secret.certain else "",
        )


def _hidden_text(file: ChangedFile) -> Iterator[Candidate]:
    for index in file.changed:
        mark, _, text = file.rows[index]
        if mark != "+" or (text.isascii() and text.isprintable()):
            continue
        reordering = _REORDERING.search(text)
        if found := reordering or _INVISIBLE.search(text):
            yield Candidate(
                file=file,
                row=index,
                vector="security",
                kind="hidden-text",
                severity="high" if reordering else "medium",
                title=f"Invisible character {visible(found[0])} in the code",
                scenario="The line does not read to a person as it does to the machine.",
                fix="Remove the character, or write it as an escape.",
                source="brunt:hidden-text",
            )
