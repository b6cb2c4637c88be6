"""Finds secrets that only their place gives away: `password = "…"`, or a password in a URL.

Anyone can put code in such a place, so a value must be data: in source code it lies within a
string or a comment, and nowhere does it hold a call, an interpolation or a command.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from brunt.change.languages import extension, language_of
from brunt.change.secret_tokens import Hit, looks_random

# Formats in which a word without quotes is text, not a variable.
_PLAIN_FORMATS = frozenset(
    "bash cfg cnf conf dist env example ini local md properties rst sample sh txt xml yaml yml "
    "zsh".split()
) | {""}
# Line by line, because a diff weaves two versions and a string's ends need not pair up in it.
_STRING_OR_COMMENT = re.compile(
    r"""(["'`])(?:(?!\1)[^\\\n]|\\.)*+\1?|(?:#|//|/\*|^[ \t]*\* )[^\n\r]*""", re.MULTILINE
)
_KEYWORD = re.compile(r"pass|pwd|secret|token|key|credential|auth|salt")
_ASSIGNMENT = re.compile(
    r"""(?P<rest>[\w-]{0,30}+)(?:\\?["'])?\]?
    (?:(?:[ \t]?:[ \t]?|[ ])(?:&(?:'static[ ])?)?(?:str|[sS]tring|bytes|\w{1,12}\[str\]))?
    (?P<operator>[ \t]{0,40}(?::=|=>|[!=]?==?|:)[ \t]{0,40}|,[ ]?|[(> ])
    (?:(?:\n[ \t]{1,40}|\(\n[ \t]{1,40})?(?:[bru@]|\[\]byte\(|\\)?(?P<quote>["'`])
        (?:(?:Bearer|Basic|Token)[ ])?(?P<quoted>[^"'`\\\n]{4,4096}+)\\?(?P=quote)
      |(?P<scheme>(?:Bearer|Basic|Token)[ ])?
        (?P<bare>(?:[^\s"'`\\,;|&<>(){}\[\]]|&(?![a-z]{2}|[./&~\s])){4,4096}+)(?![(\[{]))
    """,
    re.VERBOSE,
)
_NAME_START = re.compile(r"[\w-]*\Z")
_PASSWORD_NAME = re.compile(
    r"(?:passw(?:or)?d|passphrase|[_-]pwd|(?:^|[_-])pass|secret"
    r"|(?:secret|api|access|private|signing|encryption)[_-]?key(?:_base)?"
    r"|(?:access|api|auth|bearer|bot|refresh|secret)[_-]?token)[_-]?\d*$"
)
_URL_PASSWORD = re.compile(r"""://[^\s:/@"'`]{0,100}+:([^\s/"'`\\<>]{3,200})@[\w\[$%{]""")

_CODE = re.compile(r"\{[^{}]*\}|\$[({]|[A-Za-z_]{4}\(")
_BRACKETS_OR_STATEMENTS = re.compile(r"\(.*\)|;.*=|[;|&][a-z/.]{2,}$")
_REFERENCE = re.compile(
    r"\$[A-Za-z_]+\d?|%\w*%?|<.*>|\[.*\]|[!*&@:][a-z_-]+|[~.]{0,2}/[\w./-]*|\w+://.*"
    r"|[A-Za-z_]+(?:\.[A-Za-z_]+)+|[A-Z]+(?:_[A-Z]+)+|(.)\1*"
    r"|(?i:true|false|null|none|undefined|string|required|optional|inherit|hidden|text"
    r"|(?:[a-z]+[_-]|new|old|confirm|current)?(?:pass(?:word)?|secret|token|key)\d?)"
)
_PASSPHRASE = re.compile(r"(?!.*(?:password|secret|key|token))[a-z0-9]+(?: [a-z0-9]+){2,9}")


@dataclass(frozen=True)
class Source:
    path: str
    text: str

    @cached_property
    def is_code(self) -> bool:
        return language_of(self.path) not in (None, "bash")

    def is_data(self, start: int, end: int) -> bool:
        if not self.is_code:
            return True
        index = bisect_right(self._data_spans, (start, 0))
        return index > 0 and end <= self._data_spans[index - 1][1]

    def stands_alone(self, start: int, end: int) -> bool:
        """The span is neither part of a longer word nor called."""
        after = self.text[end : end + 1]
        return not (self.text[start - 1 : start].isalnum() or after.isalnum() or after == "(")

    @cached_property
    def _data_spans(self) -> list[tuple[int, int]]:
        return [match.span() for match in _STRING_OR_COMMENT.finditer(self.text)]


def find_literals(source: Source) -> Iterator[Hit]:
    text = source.text
    for match in _URL_PASSWORD.finditer(text):
        if _is_plain_value(match[1]) and not re.fullmatch(r"[+.].*[+.]", match[1]):
            yield Hit((match.span(1),), "password in a URL", certain=False)
    lowered = text.encode("ascii", "replace").lower().decode()  # `str.lower` can change offsets
    at = 0
    while keyword := _KEYWORD.search(lowered, at):
        at = keyword.end()
        if assignment := _ASSIGNMENT.match(text, at):
            at = assignment.end("rest")
            before = _NAME_START.search(text, max(0, keyword.start() - 30), keyword.start())
            assert before is not None
            span = assignment.span("quoted" if assignment["quote"] else "bare")
            if _is_secret(source, text[before.start() : at], assignment, span):
                yield Hit((span,), "password or key", certain=False)
                at = span[1]
            else:  # no further than this, since a value can hold assignments of its own
                at = max(at, span[1] - 300)


def _is_secret(source: Source, name: str, assignment: re.Match[str], span: tuple[int, int]) -> bool:
    value = source.text[span[0] : span[1]]
    random = looks_random(value)
    if not (random or _PASSWORD_NAME.search(name.lower()) or _is_mixed_token(name, value)):
        return False
    if not _is_plain_value(value):
        return False
    operator = assignment["operator"]
    has_digit = re.search(r"\d", value) is not None
    if operator.strip() in (",", "(", "") and not (has_digit and (assignment["quote"] or random)):
        return False
    if assignment["quote"]:
        return source.is_data(*span)
    if source.is_code:
        env_syntax = assignment["scheme"] or (name.isupper() and operator == "=")
        return has_digit and (source.is_data(*span) or bool(random and env_syntax))
    ends_line = re.compile(r"[ \t]*(?:$|[#<;\\\"'])", re.MULTILINE).match(source.text, span[1])
    is_text = extension(source.path) in _PLAIN_FORMATS and bool(ends_line or operator == "=")
    return random or is_text or (has_digit and not value.isidentifier() and "." not in value)


def _is_mixed_token(name: str, value: str) -> bool:
    return name.lower().endswith("token") and bool(re.match(r"(?=.*\d)(?=.*[A-Za-z]).{10}", value))


def _is_plain_value(value: str) -> bool:
    if " " in value:
        return _PASSPHRASE.fullmatch(value) is not None
    if not value.isprintable() or _CODE.search(value):
        return False
    # Generated keys, such as Django's, draw on all of the punctuation.
    generated = len(value) >= 40 and looks_random(value)
    return generated or not (
        _BRACKETS_OR_STATEMENTS.search(value[:200]) or _REFERENCE.fullmatch(value)
    )
