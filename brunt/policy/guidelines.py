"""The repository's own notes for reviewers, within a token bound."""

from collections.abc import Mapping

from brunt.change.filetypes import is_credential_file
from brunt.change.gate import clear
from brunt.change.model import ChangedFile, unchanged_file
from brunt.text import decode, estimate_tokens

MAX_TOKENS = 1500


def load_guidelines(files: Mapping[str, bytes], env: Mapping[str, str]) -> tuple[str, list[str]]:
    """The text for the prompt, earlier files first, and notes on what was left out."""
    distinct: dict[bytes, ChangedFile] = {}
    for path, data in files.items():
        if not is_credential_file(path):
            distinct.setdefault(data, unchanged_file(path, decode(data)))
    lines: list[str] = []
    notes = []
    room = MAX_TOKENS
    for cleared in clear(list(distinct.values()), env):
        for row in cleared.file.rows:
            room -= estimate_tokens(row.text) + 1
            if room < 0:
                notes.append(
                    f"Guidelines are limited to {MAX_TOKENS:,} tokens, so {cleared.file.path} is "
                    f"left out from line {row.number}. Put what reviewers need in REVIEW.md."
                )
                break
            if row.text.strip():
                lines.append(row.text)
    return "\n".join(lines), notes
