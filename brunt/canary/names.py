"""Nouns from a host's own names, so that a planted function looks as if it belongs there."""

import re
from posixpath import basename

from brunt.change.model import ChangedFile

COMMON_NOUNS = ("order", "invoice", "ticket", "report", "project", "product", "shipment", "booking")
_PARTS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_VERBS = frozenset(
    re.findall(
        r"\w+",
        "add build create delete fetch find format get list load make new parse read remove "
        "render resolve save send set update validate write",
    )
)
_NO_NOUN = re.compile(r"(ed|ing|ly|[ai]ble|ous|ive|ful|less|al|ic|[iu]s)$")
# Reserved in some language or in SQL, or a reason to find fault with a harmless twin.
_UNFIT = frozenset(
    re.findall(
        r"\w+",
        """argument export extend implement import package require return throw global local class
        value group window table column index row key name type path file data self this that
        with from none null true false init main test base meta async sync impl mixin util kwarg
        error exception string byte vars password passwd secret token credential session cookie
        hash salt nonce admin permission role canary decoy twin fake mock dummy stub""",
    )
)


def nouns_of(file: ChangedFile) -> list[str]:
    """The last words of type names, of names like `load_order`, and of the file's name."""
    words = _PARTS.findall(basename(file.path).partition(".")[0])[-1:]
    for definition in file.definitions:
        parts = _PARTS.findall(definition.name)
        if not definition.is_function or (len(parts) > 1 and parts[0].lower() in _VERBS):
            words += parts[-1:]
    nouns = {_singular(word.lower()) for word in words if not _NO_NOUN.search(word)}
    return sorted(noun for noun in nouns - _UNFIT - _VERBS if 4 <= len(noun) <= 12)


def _singular(word: str) -> str:
    if word.endswith("ies") and word != "cookies":
        return word[:-3] + "y"
    if word.endswith(("sses", "xes", "shes", "tches")):
        return word[:-2]
    return word if word.endswith("ss") else word.removesuffix("s")
