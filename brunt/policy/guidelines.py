"""The repository's own notes for reviewers, within a token bound."""

from collections.abc import Mapping
from dataclasses import dataclass

from brunt.policy.exclusions import ignore_patterns
from brunt.policy.settings import Settings
from brunt.repo.filetypes import is_credential_file
from brunt.repo.masking import Masker
from brunt.repo.rows import ChangedFile, unchanged_file
from brunt.text import decode, estimate_tokens

MAX_TOKENS = 1500


@dataclass(frozen=True)
class Guidelines:
    text: str = ""
    paths: tuple[str, ...] = ()  # the files that it quotes
    notes: tuple[str, ...] = ()  # on what was left out


def load_guidelines(
    files: Mapping[str, bytes], settings: Settings, env: Mapping[str, str]
) -> Guidelines:
    """Earlier files come first. An ignored one is sent only if the settings name it."""
    ignored = ignore_patterns(() if "guidelines" in settings.model_fields_set else settings.ignore)
    distinct: dict[bytes, ChangedFile] = {}
    notes = []
    for path, data in files.items():
        if reason := ignored(path):
            notes.append(f"{path} is {reason}. To send it as guidelines, list it in `guidelines`.")
        elif not is_credential_file(path):
            distinct.setdefault(data, unchanged_file(path, decode(data)))
    lines: list[tuple[str, str]] = []
    room = MAX_TOKENS
    for cleared in Masker(env).mask(list(distinct.values())):
        for row in cleared.file.rows:
            room -= estimate_tokens(row.text) + 1
            if room < 0:
                notes.append(
                    f"Guidelines are limited to {MAX_TOKENS:,} tokens, so {cleared.file.path} is "
                    f"left out from line {row.number}. Put what reviewers need in REVIEW.md."
                )
                break
            if row.text.strip():
                lines.append((cleared.file.path, row.text))
    paths = tuple(dict.fromkeys(path for path, _ in lines))
    return Guidelines("\n".join(text for _, text in lines), paths, tuple(notes))
