"""Untrusted text: into lines as git counts them, and out again with nothing hidden."""

import re
from collections.abc import Sequence

# Controls, and characters that draw nothing, reorder the line or look like a line break.
_UNSEEN = re.compile(
    "[\x00-\x08\x0a-\x1f\x7f-\x9f\u00ad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f"
    "\u200b-\u200f\u2028-\u202e\u2060-\u206f\u3164\ud800-\udfff\ufe00-\ufe0f\ufeff\uffa0"
    "\ufff9-\ufffb\U000e0000-\U000e01ef]"
)


def decode(data: bytes, encoding: str = "utf-8") -> str:
    """A byte order mark overrules `encoding`. Bytes that do not fit are spelled out."""
    return data.decode(marked_encoding(data) or encoding, "backslashreplace").removeprefix("\ufeff")


def marked_encoding(data: bytes) -> str | None:
    """The encoding that a byte order mark names."""
    if data[:4].isascii():  # no byte order mark is ASCII, and the import takes 50 ms
        return None
    from bs4.dammit import EncodingDetector

    return EncodingDetector.strip_byte_order_mark(data[:4].ljust(4))[1]


def split_lines(text: str) -> list[str]:
    """Split at line feeds only: `splitlines` also breaks at form feeds, which git does not."""
    lines = text.replace("\r\n", "\n").split("\n")
    if not lines[-1]:
        lines.pop()
    return lines


def visible(line: str) -> str:
    """One line with every control or invisible character but tab spelled out as <U+202E>."""
    return _UNSEEN.sub(lambda found: f"<U+{ord(found[0]):04X}>", line)


def inert(line: str) -> str:
    """Makes a line safe for a CI log, where `##[name]` and `::name` would be run as commands."""
    return re.sub(r"(?<!\S)(?=::)|(?<=##)(?=\[|vso\[)", r"\\", visible(line))


def one_line(text: str, limit: int = 300) -> str:
    """A server's or a model's words, fit to stand inside a message."""
    line = " ".join(text.split())
    return visible(line if len(line) <= limit else line[: limit - 3] + "...")


def lowered(value: object) -> object:
    """Text in lower case, so that `High` is valid for `high`. Other values stay as they are."""
    return value.strip().lower() if isinstance(value, str) else value


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def estimate_tokens(text: str) -> int:
    return len(text) // 4


def fair_share(sizes: Sequence[int], room: int) -> int:
    """The largest size to cut each text to, such that all fit. What small ones leave is shared."""
    for done, size in enumerate(sorted(sizes)):
        if size * (len(sizes) - done) > room:
            return room // (len(sizes) - done)
        room -= size
    return max(sizes, default=0)
