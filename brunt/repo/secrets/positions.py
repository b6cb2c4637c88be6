"""Finds passwords that no name is assigned: in connection strings, commands and manifests."""

import re
from collections.abc import Iterator

from brunt.repo.secrets.literals import Source, is_plain_value
from brunt.repo.secrets.tokens import Hit

_VALUE = r"""([^\s"'`;$(){}|&<>\\]{4,200})"""
_QUOTE = r"""["']"""
# Each starts with fixed text, which makes the search quick.
_POSITIONS = [
    re.compile(pattern)
    for pattern in (
        rf"; ?(?:Password|password|Pwd|PWD|pwd)={_VALUE}(?=;|{_QUOTE})",
        rf"mysql[^\n]{{0,200}}? -p{_QUOTE}?{_VALUE}",
        rf"sshpass -p ?{_QUOTE}?{_VALUE}",
        rf"curl [^\n]{{0,200}}?(?:-u|--user) {_QUOTE}?[\w.@-]{{1,100}}:{_VALUE}",
        rf"uth(?:=| = )?\({_QUOTE}[\w.@-]{{1,100}}{_QUOTE}, ?{_QUOTE}{_VALUE}{_QUOTE}",
    )
]
_KUBERNETES_SECRET = re.compile(r"^kind: *Secret\b", re.MULTILINE)
_DATA_BLOCK = re.compile(r"^(?:data|stringData):.*((?:\n(?:[ #].*|$))+)", re.MULTILINE)
_DATA_ENTRY = re.compile(rf"^ +[\w.-]+: +{_QUOTE}?{_VALUE}{_QUOTE}? *$", re.MULTILINE)


def find_by_position(source: Source) -> Iterator[Hit]:
    text = source.text
    matches = [found for pattern in _POSITIONS for found in pattern.finditer(text)]
    if source.is_plain and "Secret" in text:
        matches += _kubernetes_values(text)
    for found in matches:
        if is_plain_value(found[1]) and source.is_data(*found.span(1)):
            yield Hit((found.span(1),), "password or key", certain=False)


def _kubernetes_values(text: str) -> Iterator[re.Match[str]]:
    start = 0
    for document in text.split("\n---"):
        if _KUBERNETES_SECRET.search(document):
            for block in _DATA_BLOCK.finditer(text, start, start + len(document)):
                yield from _DATA_ENTRY.finditer(text, *block.span(1))
        start += len(document) + len("\n---")
