"""Masks the secrets in files, row by row."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from brunt.credentials import keys_to_mask
from brunt.repo.rows import ChangedFile, unchanged_file
from brunt.repo.secrets import PLACEHOLDER, Secret, mask_secrets
from brunt.repo.secrets.literals import SourceText
from brunt.repo.secrets.tokens import SecretHit, looks_random


@dataclass(frozen=True)
class Masked:
    file: ChangedFile  # with its secrets masked
    new_secrets: tuple[tuple[int, Secret], ...]  # those that the change adds, each with its row
    values: Mapping[str, SecretHit]  # the file's secrets, to be masked elsewhere too


class Masker:
    def __init__(self, env: Mapping[str, str]) -> None:
        self._own_keys = keys_to_mask(env)
        self._known: dict[str, SecretHit] = {}

    def mask_text(self, text: str) -> str:
        return self.mask([unchanged_file("text.txt", text)])[0].file.head_text.strip()

    def mask(self, files: Sequence[ChangedFile], *, remember: bool = False) -> list[Masked]:
        """A value found in any file is masked in all; with `remember`, in later calls too."""
        return self._mask(files, self._known if remember else dict(self._known))

    def share_secrets(self, masked: Sequence[Masked]) -> list[ChangedFile]:
        """Files that were masked one by one, as if they had been masked together."""
        values = {value: hit for each in masked for value, hit in each.values.items()}
        files = [each.file for each in masked]
        holders = [file for file in files if values and any(v in file.head_text for v in values)]
        again = dict(zip(holders, self._mask(holders, values), strict=True))
        return [again[file].file if file in again else file for file in files]

    def _mask(self, files: Sequence[ChangedFile], known: dict[str, SecretHit]) -> list[Masked]:
        # Each version is searched apart. In a diff, a removed row can part a name from its value.
        versions = [(file, file.head_indexes, file.head_text) for file in files]
        versions += [
            (file, file.base.places, file.base.text)
            for file in files
            if len(file.head_indexes) < len(file.rows)
        ]
        results = mask_secrets([(file.path, text) for file, _, text in versions], known)
        masked_rows: dict[ChangedFile, dict[int, str]] = {file: {} for file in files}
        added: dict[ChangedFile, list[tuple[int, Secret]]] = {file: [] for file in files}
        old = set()
        for (file, indexes, text), masked in zip(versions, results, strict=True):
            safe = masked.text
            for key in self._own_keys:
                safe = _with_key_masked(key, SourceText(file.path, safe)) if key in safe else safe
            for index, line in zip(indexes, safe.split("\n"), strict=False) if safe != text else ():
                if line != file.rows[index].text:
                    masked_rows[file].setdefault(index, line)
            for secret in masked.secrets:
                span = indexes[secret.line : secret.last_line + 1]
                row = next((index for index in span if file.rows[index].mark == "+"), None)
                if row is None:
                    old.add(secret.digest)
                else:
                    added[file].append((row, secret))
        found = {value: hit for value, hit in known.items() if value not in self._known}
        return [
            Masked(
                _with_rows(file, masked_rows[file]),
                tuple((row, secret) for row, secret in added[file] if secret.digest not in old),
                found,
            )
            for file in files
        ]


def _with_key_masked(key: str, source: SourceText) -> str:
    """A value such as `test_password` can be a name in the code too, and stays there."""
    if not key.isidentifier() or looks_random(key):
        return source.text.replace(key, PLACEHOLDER)
    return re.sub(
        key, lambda at: PLACEHOLDER if source.is_a_value(*at.span()) else key, source.text
    )


def _with_rows(file: ChangedFile, texts: Mapping[int, str]) -> ChangedFile:
    rows = list(file.rows)
    for index, text in texts.items():
        rows[index] = rows[index]._replace(text=text)
    return replace(file, rows=tuple(rows)) if texts else file
