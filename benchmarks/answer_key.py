"""Lets a stand-in catch canaries by looking them up, so that scans against it end complete.

This is an answer key, not a reviewer: it says nothing about review quality.
"""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from brunt.canary.languages import LANGUAGES
from brunt.canary.library import load_library
from brunt.canary.templates import GAP, Template
from brunt.repo.secrets import PLACEHOLDER
from brunt.text import decode, split_lines, visible


class Shown(NamedTuple):
    """A line of code in a prompt."""

    path: str
    line: int  # 0 for a removed line
    mark: str
    text: str


def shown_lines(prompt: str) -> Iterator[Shown]:
    path = ""
    for text in prompt.split("\n"):
        if text.startswith("=== "):
            path = text[4:]
        elif path and (found := re.match(r" *(\d*)([ +-])\|(.*)", text)):
            yield Shown(path, int(found[1] or 0), found[2], found[3])


def claim(at: Shown, **fields: object) -> dict[str, object]:
    return {
        "path": at.path,
        "line": at.line,
        "quote": at.text,
        "vector": "correctness",
        "kind": "logic",
        "severity": "high",
        "title": "Something is wrong",
        "scenario": "Any input fails.",
        "fix": "Mend it.",
        "replacement": "",
    } | fields


def is_canary(prompt: str, checkout: Path) -> bool:
    """A bug or a decoy: the prompt adds lines that the real head does not have there."""
    return bool(_foreign([each for each in shown_lines(prompt) if each.mark == "+"], checkout))


def real_lines(prompt: str, checkout: Path) -> list[Shown]:
    """All that the prompt shows but for its canaries."""
    lines = list(shown_lines(prompt))
    foreign = _foreign([each for each in lines if each.mark == "+"], checkout)
    planted = {each for each in foreign if each.text not in _lines(checkout / each.path)}
    return [each for each in lines if each not in planted]


def planted_bugs(prompt: str, checkout: Path) -> list[dict[str, object]]:
    """Claims for the canaries in a prompt, and none for decoys. `checkout` holds the real head."""
    added = dict.fromkeys(each for each in shown_lines(prompt) if each.mark == "+")
    foreign = _foreign(list(added), checkout)
    text = "\n".join("".join(each.text.split()) for each in foreign)
    return [
        claim(foreign[text.count("\n", 0, found.start())], vector=bug.vector, kind=bug.kind)
        for bug, pattern in (_patterns() if foreign else ())
        for found in pattern.finditer(text)
    ]


def _foreign(added: list[Shown], checkout: Path) -> list[Shown]:
    real = {path: _lines(checkout / path) for path in {each.path for each in added}}
    return [
        each
        for each in added
        if PLACEHOLDER not in each.text
        and [each.text] != list(map(visible, real[each.path][each.line - 1 : each.line]))
    ]


def _lines(path: Path) -> list[str]:
    try:
        return split_lines(decode(path.read_bytes()))
    except OSError:
        return []


@cache
def _patterns() -> list[tuple[Template, re.Pattern[str]]]:
    """A body tells a bug from its twin. The first line varies with where it is planted."""
    library = load_library()
    patterns = []
    for template in (each for language in LANGUAGES for each in library.templates(language)):
        lines = map(_line_pattern, split_lines(template.bug)[1:])
        patterns.append((template, re.compile("^" + "\n".join(lines) + "$", re.MULTILINE)))
    return patterns


def _line_pattern(line: str) -> str:
    """A gap stands for one word, or for a type that only TypeScript shows."""
    first, *rest = ("".join(part.split()) for part in GAP.split(line))
    pattern = re.escape(first)
    for gap, fixed in zip(rest[::2], rest[1::2], strict=True):
        pattern += f"(?:{re.escape(gap)})?" if gap.startswith(":") else r"\w+"
        pattern += re.escape(fixed)
    return pattern
