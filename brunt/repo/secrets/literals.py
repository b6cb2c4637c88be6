"""Finds secrets that only their place gives away: `password = "…"`, or a password in a URL.

Anyone can put code in such a place, so a value must be data: in source code it lies within a
string or a comment, and nowhere does it hold a call, an interpolation or a command.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from brunt.repo.languages import extension, language_of
from brunt.repo.secrets.tokens import SAMPLE, Hit, looks_random

# Formats in which a word without quotes is text, not a variable.
_PLAIN_FORMATS = {
    *("", "bash", "cfg", "cnf", "conf", "dist", "env", "example", "ini", "local", "md"),
    *("properties", "rst", "sample", "sh", "txt", "xml", "yaml", "yml", "zsh"),
}
_BACKTICK_STRINGS = ("go", "javascript", "typescript", "tsx")
# Line by line, because a string's ends need not pair up in a patch's hunks.
_STRING = r"""(["'`])(?:(?!\1)[^\\\n]|\\.)*+\1?"""
_STRING_OR_COMMENT = re.compile(rf"{_STRING}|(?:#|//|/\*|^[ \t]*\* )[^\n\r]*", re.MULTILINE)
# In Python, // divides, and three quotes before a comma or a bracket close a long string.
_PYTHON_STRING_OR_COMMENT = re.compile(rf"""(?:"{{3}}|'{{3}})(?=[,).\]])|{_STRING}|#[^\n\r]*""")
_KEYWORD = re.compile(r"pass|pwd|secret|token|key|credential|auth|salt")
_ASSIGNMENT = re.compile(
    r"""(?P<rest>[\w-]{0,30}+)(?P<name_quote>\\?["'])?\]?
    (?:(?:[ \t]?:[ \t]?|[ ])(?:&(?:'static[ ])?)?(?:str|[sS]tring|bytes|\w{1,12}\[str\]))?
    (?P<operator>[ \t]{0,40}(?::=|=>|[!=]?==?|:)[ \t]{0,40}|,[ ]?|[(> ])
    (?:(?:\n[ \t]{1,40}|\(\n[ \t]{1,40})?(?:[bru@]|\[\]byte\(|\\)?(?P<quote>["'`])
        (?:(?:Bearer|Basic|Token)[ ])?(?P<quoted>[^"'`\\\n]{4,4096}+)\\?(?P=quote)
      |(?P<scheme>(?:Bearer|Basic|Token)[ ])?
        (?P<bare>(?:[^\s"'`\\,;|&<>(){}\[\]]|&(?![a-z]{2}|[./&~\s])){4,4096}+))
    """,
    re.VERBOSE,
)
_NAME_START = re.compile(r"[\w-]*\Z")
_PASSWORD_NAME = re.compile(
    r"(?:passw(?:or)?d|passphrase|[_-]pwd|(?:^|[_-])pass|secret"
    r"|(?:secret|api|access|private|signing|encryption)[_-]?key(?:_base)?"
    r"|(?:access|api|auth|bearer|bot|refresh|secret)[_-]?token)[_-]?\d*$"
)
_LABEL = re.compile(r"\w[\w.-]{9,}")
_AWS_NAME = re.compile(r"aws.?secret|secret.?access.?key", re.IGNORECASE)
_LINE_END = re.compile(r"""[ \t]*(?:$|[#<;\\"'])""", re.MULTILINE)
_URL_PASSWORD = re.compile(r"""://[^\s:/@"'`]{0,100}+:([^\s/"'`\\<>]{3,200})@[\w\[$%{]""")

_CODE = re.compile(r"\{[^{}]*\}|\$[({]|[A-Za-z_]{4}\(")
_BRACKETS_OR_STATEMENTS = re.compile(r"\(.*\)|;.*=|[;|&][a-z/.]{2,}$")
_REFERENCE = re.compile(
    r"\$[A-Za-z_]+\d?|%\w*%?|<.*>|\[.*\]|[!*&@:][a-z_-]+|[~.]{0,2}/[\w./-]*|\w+://.*"
    r"|[A-Za-z_]+(?:\.[A-Za-z_]+)+|[A-Z]+(?:_[A-Z]+)+|\W+|(.)\1*"
    r"|(?i:true|false|null|none|undefined|string|required|optional|inherit|hidden|text"
    r"|function|object|number|boolean|symbol|bigint|base64(?:url)?|sha-?\d+|utf-?8"
    r"|(?:[a-z]+[_-]|new|old|confirm|current)?(?:pass(?:word)?|secret|token|key)\d?)"
)
_PASSPHRASE = re.compile(r"(?!.*(?:password|secret|key|token))[a-z0-9]+(?: [a-z0-9]+){2,9}")


@dataclass(frozen=True)
class Source:
    path: str
    text: str

    @cached_property
    def is_plain(self) -> bool:
        return extension(self.path) in _PLAIN_FORMATS

    def is_data(self, start: int, end: int) -> bool:
        return self.is_plain or self._in_string_or_comment(start, end)

    def is_a_value(self, start: int, end: int) -> bool:
        """Whether a password's text stands here as data, and not as a name or a command."""
        before, after = self.text[max(0, start - 2) : start], self.text[end : end + 1]
        if before[-1:].isalnum() or after.isalnum() or after == "(":
            return False
        if self.is_plain and re.fullmatch(r"[a-z0-9._-]{,11}", self.text[start:end]):
            assigned = before.endswith(("=", ":", ": ")) and after != " "
            return assigned or self._in_string_or_comment(start, end)
        return self.is_data(start, end)

    def _in_string_or_comment(self, start: int, end: int) -> bool:
        index = bisect_right(self._data_spans, (start, 0))
        return index > 0 and end <= self._data_spans[index - 1][1]

    @cached_property
    def _data_spans(self) -> list[tuple[int, int]]:
        is_python = language_of(self.path) == "python"
        pattern = _PYTHON_STRING_OR_COMMENT if is_python else _STRING_OR_COMMENT
        return [match.span() for match in pattern.finditer(self.text)]


def find_literals(source: Source) -> Iterator[Hit]:
    text = source.text
    for match in _URL_PASSWORD.finditer(text):
        if is_plain_value(match[1]) and not re.fullmatch(r"[+.].*[+.]", match[1]):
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
            name = text[before.start() : at]
            if _is_secret(source, name, assignment, span):
                yield _hit(name, text[span[0] : span[1]], span)
                at = span[1]
            elif _may_be_secret(source, name, assignment, span):
                yield Hit((span,), "password or key", certain=False, reported=False)
                at = span[1]
            elif assignment["bare"]:  # it can hold assignments of its own, as a query string does
                at = max(at, span[1] - 100)


def _hit(name: str, value: str, span: tuple[int, int]) -> Hit:
    if _AWS_NAME.search(name) and re.fullmatch(r"[A-Za-z0-9+/]{40}", value):
        return Hit((span,), "AWS secret key", looks_random(value) and not SAMPLE.search(value))
    return Hit((span,), "password or key", certain=False)


def _is_secret(source: Source, name: str, assignment: re.Match[str], span: tuple[int, int]) -> bool:
    value = source.text[span[0] : span[1]]
    random = looks_random(value)
    if not (random or _PASSWORD_NAME.search(name.lower()) or _is_mixed_token(name, value)):
        return False
    if value == name or not is_plain_value(value):
        return False
    operator = assignment["operator"]
    has_digit = re.search(r"\d", value) is not None
    if operator.strip() in (",", "(", "") and not (has_digit and (assignment["quote"] or random)):
        return False
    if operator.strip() == "," and not assignment["name_quote"]:  # encode(password, "utf8")
        return False
    if assignment["quote"] == "`":  # elsewhere, backticks run a command
        return language_of(source.path) in _BACKTICK_STRINGS and source.is_data(*span)
    if assignment["quote"]:
        return source.is_data(*span)
    if source.text.startswith(("(", "[", "{"), span[1]):
        return False
    if language_of(source.path) not in (None, "bash"):
        # A string of several lines can hold a header or an env file.
        env_syntax = assignment["scheme"] or (name.isupper() and operator == "=")
        return has_digit and (source.is_data(*span) or bool(random and env_syntax))
    if source.is_plain and (operator == "=" or _LINE_END.match(source.text, span[1])):
        return True
    env_syntax = name.isupper() and operator == "="
    return random or (has_digit and (env_syntax or not re.fullmatch(r"[\w.]+", value)))


def _may_be_secret(
    source: Source, name: str, assignment: re.Match[str], span: tuple[int, int]
) -> bool:
    """A value that reads like a name or a label, where a secret would stand."""
    value = source.text[span[0] : span[1]]
    is_text = assignment["quote"] in ('"', "'") or (source.is_plain and not assignment["quote"])
    is_assigned = assignment["operator"].strip() in ("=", ":", ":=")
    if not (is_text and is_assigned and _LABEL.fullmatch(value) and source.is_data(*span)):
        return False
    if _PASSWORD_NAME.search(name.lower()):
        return not value.lower().endswith(name.lower())
    return name.endswith("TOKEN") or (name.endswith("_KEY") and bool(re.search(r"\d|^sk-", value)))


def _is_mixed_token(name: str, value: str) -> bool:
    return name.lower().endswith("token") and bool(re.match(r"(?=.*\d)(?=.*[A-Za-z]).{10}", value))


def is_plain_value(value: str) -> bool:
    if " " in value:
        return _PASSPHRASE.fullmatch(value) is not None
    if not value.isprintable() or _CODE.search(value):
        return False
    # Generated keys, such as Django's, draw on all of the punctuation.
    generated = len(value) >= 40 and looks_random(value)
    return generated or not (
        _BRACKETS_OR_STATEMENTS.search(value[:200]) or _REFERENCE.fullmatch(value)
    )
