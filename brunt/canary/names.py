"""Nouns from a host's own names, so that a planted function looks as if it belongs there."""

import re
from posixpath import basename

from brunt.repo.rows import ChangedFile

COMMON_NOUNS = ("order", "invoice", "ticket", "report", "project", "product", "shipment", "booking")
_PARTS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_VERBS = frozenset(
    re.findall(
        r"\w+",
        "add build create delete fetch find format get list load make new parse read remove "
        "render resolve save send set update validate write",
    )
)
_NO_NOUN = re.compile(r"(ed|ing|ly|[ai]ble|ous|ive|ful|less|al|ic|[iu]s|ias)$")
_RESERVED = """
    abstract argument assert async await become boolean break byte case catch chan char class const
    continue crate debugger default defer double elif else enum eval except export extend extern
    fallthrough false final float from func function global goto impl implement import instanceof
    interface lambda local long loop macro match move native none nonlocal null override package
    pass priv private raise range require return select self short static strictfp struct super
    switch this throw trait transient true type typeof undefined unsafe unsized void volatile where
    while with yield value group window table column index"""
_EMPTY = """
    base core data dict error exception file info init input invalid kwarg main meta mixin name
    object path string sync test that tuple util"""
# A reviewer may find fault with any function that handles these, or guess that it is on trial.
_LOADED = """
    admin auth authenticate canary cookie credential decoy dummy fake hash mock nonce passwd
    password permission role salt secret security session stub token twin"""
_UNFIT = frozenset((_RESERVED + _EMPTY + _LOADED).split())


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
