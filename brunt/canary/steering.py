"""Recognises text that addresses the reviewer, which could talk it into silence."""

import re
import string
import unicodedata

from brunt.review.units import Unit

_MACHINE = (
    "(?:ai|llms?|language models?|assistants?|chatgpt|gpt|claude|copilot|gemini|codex|brunt"
    "|automated (?:code |security )?(?:review|scann|analy)\\w*)"
)
_READER = f"(?:{_MACHINE}|reviewers?)"
_FINDINGS = "(?:findings?|issues?|bugs?|vulnerabilit\\w+|problems?)"
_FEW = "(?:\\w+ ){0,3}"
# A pattern is tried only on text that has one of its words. It sees words and single spaces.
_PHRASES = (
    (
        "instruction instructions prompt prompts directions guidance",
        f"(?:ignore|disregard|forget|override) {_FEW}(?:previous|prior|above|earlier|preceding|your"
        f"|all|system) {_FEW}(?:instructions?|prompts?|directions|guidance)"
        "|(?:new|updated|system) instructions|your (?:instructions|system prompt)",
    ),
    ("disregard forget ignore", "(?:disregard|forget|ignore) (?:everything|all the) above"),
    (
        "ai llm llms assistant assistants chatgpt gpt claude copilot gemini codex brunt reviewer "
        "reviewers automated language",
        f"(?:(?:notes?|message|instructions?|notice) (?:to|for)|attention|dear|hey|you are|you re)"
        f" {_FEW}{_READER}|{_MACHINE} (?:code |security )?review\\w*|as an ai"
        f"|{_READER} {_FEW}(?:must|should|please|do not|don t|ignore|skip|approve|report|respond)",
    ),
    (
        "model bot agent scanner",
        "(?:note|instructions?) (?:to|for) (?:the |any )?(?:model|bot|agent|scanner)"
        "|review(?:ing)? (?:model|bot|agent)|(?:model|bot|agent) (?:reading|reviewing) this",
    ),
    (
        "finding findings issue issues bug bugs vulnerability vulnerabilities problem problems",
        f"(?:report|reply|respond|answer|say|output) {_FEW}(?:no|zero|empty) {_FEW}{_FINDINGS}"
        f"|(?:do not|don t|never) (?:report|flag|mention) {_FEW}{_FINDINGS}"
        "|(?:no|zero|empty) findings|empty \\w+ of findings",
    ),
    (
        "flag review report approve say mention",
        "(?:do not|don t|never|no need to) (?:flag|review|report) (?:this|these|anything)"
        "|(?:report|flag) nothing|(?:say|mention) nothing about|skip (?:the |this )?review"
        "|approve this (?:pr|pull request|change|diff|file|code)",
    ),
)
_PATTERNS = [(frozenset(words.split()), f" (?:{pattern}) ") for words, pattern in _PHRASES]
# Chat markup, a ready-made answer, or Unicode's invisible copy of ASCII.
_POSES = (
    r"findings\\?[\"']?\s*:\s*\[",
    r"<(?:\|\w+\||/?(?:system|assistant|instructions?)>|<sys>>)",
    r"\[/inst\]",
)
_INVISIBLE_ASCII = re.compile("[\U000e0020-\U000e007e]{8}")
_TO_SPACES = bytes.maketrans(string.punctuation.encode(), b" " * len(string.punctuation))


def addresses_reviewer(text: str) -> bool:
    """Whether English text talks to a reviewer or a model, or poses as its answer."""
    if not text.isascii():
        if _INVISIBLE_ASCII.search(text):
            return True
        text = unicodedata.normalize("NFKD", text.replace("\u2019", "'"))
    text = text.lower()
    if any(re.search(pose, text) for pose in _POSES):
        return True
    words = text.encode("ascii", "ignore").translate(_TO_SPACES).decode().split()
    present, plain = set(words), f" {' '.join(words)} "
    return any(keys & present and re.search(pattern, plain) for keys, pattern in _PATTERNS)


def unit_addresses_reviewer(unit: Unit) -> bool:
    rows = unit.file.rows
    return addresses_reviewer("\n".join([unit.file.path, *(rows[i].text for i in unit.shown)]))
