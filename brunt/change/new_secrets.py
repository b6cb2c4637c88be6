"""The secrets that a change adds, also in text that is never sent. None of that text is kept."""

import re
import sys
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import replace

from brunt.change.listing import Delta, Listing
from brunt.repo import filetypes
from brunt.repo.filecontent import is_binary
from brunt.repo.languages import extension
from brunt.repo.limits import MAX_FILE_BYTES
from brunt.repo.masking import Masked
from brunt.repo.reader import Reader
from brunt.repo.rows import ChangedFile, Row
from brunt.repo.secrets import Secret
from brunt.repo.snapshot import Version, read_versions
from brunt.text import decode, split_lines

NewSecret = tuple[ChangedFile, int, Secret]  # with its row

# Checksums and embedded files are most of such text, and look like secrets.
_NOISE = re.compile(
    r"sha\d{1,3}[-:=][\w+/=]{20,}+|h1:[\w+/=]{44}|(?:iVBORw0KGgo|/9j/|R0lGOD)[\w+/=]{100,}+", re.A
)
_WORD = re.compile(rb"pass|pwd|secret|token|key|auth|credential|://[^/ ]*+@")
# Maps each character of a token to "x", as a search for a run of them is faster than a pattern.
_TOKEN_CHARACTERS_TO_X = bytes(
    ord("x") if byte < 128 and (chr(byte).isalnum() or chr(byte) in "_-+/") else ord(" ")
    for byte in range(256)
)
_LONG_RUN = b"x" * 20
_RUN = re.compile(_LONG_RUN + b"x*")
_UNLIKE_A_NAME = re.compile(rb"\d|[A-Z]{3}")
_AROUND = 60
# In these, `password: "Password"` is a label or a name, so only a secret's own shape counts.
_MADE_BY_TOOLS = (filetypes.LOCK, filetypes.MINIFIED, filetypes.GENERATED, filetypes.TRANSLATIONS)


def find_new_secrets(
    listing: Listing,
    masked: Sequence[Masked],
    unread: Container[str],
    unsent: Iterable[Delta],
    reader: Reader,
) -> tuple[NewSecret, ...]:
    """`unsent` are the files with text that `masked` lacks."""
    secrets = []
    for each in masked:
        file = each.file
        if file.path in unread:  # its text must not reach the report as an excerpt
            file = replace(file, rows=tuple(row._replace(text="") for row in file.rows))
        secrets += [(file, *found) for found in each.new_secrets]
    places = {(file.path, file.rows[row].number) for file, row, _ in secrets}
    for delta, old, new in _texts(listing, list(unsent)):
        rows = delta.fragment or _rows(delta.path, old, new)
        only_certain = (
            reader.excluded(delta.path) or filetypes.skip_reason(delta.path) in _MADE_BY_TOOLS
        )
        if only_certain:
            rows = tuple(row._replace(text=_around_tokens(row.text)) for row in rows)
        found = [
            (rows[index].number, secret)
            for index, secret in reader.new_secrets(ChangedFile(delta.path, delta.status, rows))
            if (secret.certain or not only_certain)
            and (delta.path, rows[index].number) not in places
        ]
        blank = tuple(Row("+", number, "") for number, _ in found)
        file = ChangedFile(delta.path, delta.status, blank, whole=False)
        secrets += [(file, row, secret) for row, (_, secret) in enumerate(found)]
    return tuple(secrets)


def _texts(listing: Listing, deltas: Sequence[Delta]) -> Iterator[tuple[Delta, bytes, bytes]]:
    """The old and new content of each text file. Only the start of a binary file is read."""
    git, nothing = listing.head.git, Version("", b"")
    edited = [d for d in deltas if d.new and not d.is_link and (d.fragment or d.old != d.new)]
    starts = read_versions(git, [delta.new or nothing for delta in edited], MAX_FILE_BYTES)
    texts = [delta for delta, start in zip(edited, starts, strict=True) if not is_binary(start)]
    sides = [
        s if s and s.is_regular else nothing for delta in texts for s in (delta.old, delta.new)
    ]
    contents = read_versions(git, sides, sys.maxsize)
    return zip(texts, contents, contents, strict=True)


def _rows(path: str, old: bytes, new: bytes) -> tuple[Row, ...]:
    """The new lines that could hold a secret, and their neighbours. A diff would cost far more."""
    before, after = (split_lines(decode(data)) for data in (old, new))
    known, kept = set(before), set(after)
    added = [at for at, line in enumerate(after) if line not in known and _is_suspect(line)]
    if not added:
        return ()
    near = sorted({other for at in added for other in (at - 1, at, at + 1)} - {-1, len(after)})
    rows = [Row(" " if after[at] in known else "+", at + 1, after[at]) for at in near]
    # A secret that a removed line held too is not new.
    rows += [Row("-", 1, line) for line in before if line not in kept and _is_suspect(line)]
    quote = '\\"' if extension(path) == "ipynb" else '"'
    return tuple(row._replace(text=_NOISE.sub("", row.text).replace(quote, '"')) for row in rows)


def _is_suspect(line: str) -> bool:
    data = _NOISE.sub("", line).encode()
    return _LONG_RUN in data.translate(_TOKEN_CHARACTERS_TO_X) or bool(_WORD.search(data.lower()))


def _around_tokens(line: str) -> str:
    """What could be a token, with the text beside it. A bundle can be one line of megabytes."""
    data = line.encode()
    if len(data) < 10 * _AROUND:
        return line
    pieces, done = [], 0
    for run in _RUN.finditer(data.translate(_TOKEN_CHARACTERS_TO_X)):
        if _UNLIKE_A_NAME.search(data, *run.span()):
            start, end = max(done, run.start() - _AROUND), run.end() + _AROUND
            pieces += [b" " * (start > done), data[start:end]]
            done = end
    return decode(b"".join(pieces))
