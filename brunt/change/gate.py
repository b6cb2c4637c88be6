"""The one gate for text that may leave the machine: hunks, context and snippets all pass it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from brunt.change.model import ChangedFile
from brunt.change.secrets import PLACEHOLDER, Secret, mask_secrets

_OWN_KEY_SUFFIXES = ("_API_KEY", "_TOKEN")
_SHORTEST_OWN_KEY = 16


@dataclass(frozen=True)
class Cleared:
    file: ChangedFile  # with its secrets masked
    new_secrets: tuple[Secret, ...]  # those that the change adds, placed by row index


def clear(files: Sequence[ChangedFile], env: Mapping[str, str]) -> list[Cleared]:
    if not files:
        return []
    own_keys = [
        value.strip()
        for name, value in env.items()
        if name.endswith(_OWN_KEY_SUFFIXES) and len(value.strip()) >= _SHORTEST_OWN_KEY
    ]
    texts = ["\n".join([row.text for row in file.rows]) for file in files]
    results = mask_secrets([(file.path, text) for file, text in zip(files, texts, strict=True)])
    old = {
        secret.digest
        for file, masked in zip(files, results, strict=True)
        for secret in masked.secrets
        if not _is_added(file, secret)
    }
    cleared = []
    for file, text, masked in zip(files, texts, results, strict=True):
        safe = masked.text
        for key in own_keys:
            safe = safe.replace(key, PLACEHOLDER)
        new = [each for each in masked.secrets if _is_added(file, each) and each.digest not in old]
        cleared.append(Cleared(file if safe == text else _with_text(file, safe), tuple(new)))
    return cleared


def _is_added(file: ChangedFile, secret: Secret) -> bool:
    return any(row.mark == "+" for row in file.rows[secret.line : secret.last_line + 1])


def _with_text(file: ChangedFile, text: str) -> ChangedFile:
    lines = zip(file.rows, text.split("\n"), strict=True)
    return replace(file, rows=tuple(row._replace(text=line) for row, line in lines))
