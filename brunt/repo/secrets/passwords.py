"""Finds secrets that have no fixed shape, by a literal's look together with its neighbours."""

import re
from collections.abc import Iterator
from heapq import merge

import re2

from brunt.repo.filetypes import is_test_file
from brunt.repo.languages import language_of
from brunt.repo.secrets.literals import SourceText
from brunt.repo.secrets.looks import UNMISTAKABLE, Look, look_of
from brunt.repo.secrets.neighbours import (
    KEY_STEMS,
    LOGIN_STEMS,
    PASSWORD_STEMS,
    Binding,
    Neighbours,
    neighbours_of,
)
from brunt.repo.secrets.tokens import SAMPLE, SecretHit, lines_with, looks_random

# For each binding, the least look that is masked, and the least that is also reported.
_LEAST = {
    Binding.ASSIGNED: (Look.LABEL, Look.PHRASE),
    Binding.FOLLOWS: (Look.NUMBERED, Look.MIXED),
    Binding.PAIRED: (Look.WORD, Look.MIXED),
    Binding.OPTION: (Look.WORD, Look.MIXED),
    Binding.SAME_LINE: (Look.MIXED, None),
    Binding.KEY_ASSIGNED: (Look.MIXED, Look.RANDOM),
    Binding.KEY_NEARBY: (Look.RANDOM, None),
    Binding.NONE: (None, None),
}
# Only these lines are read: those with a word like `password`, and a few lines after some words.
_PASSWORD_LINE = re2.compile(rf"(?i)(?:{PASSWORD_STEMS}|a[ks]ia)[^\n]*".encode())
_NEXT_LINES = re.compile(r"(?:\n.*){0,3}")
_LOGIN_OR_KEY_LINE = re2.compile(
    rf"(?i)(?:{LOGIN_STEMS})[^\n]*(?:[a-z]\d\d|\d[a-z]|[a-z][!@#$]|-[pa]|[\x22'], ?[\x22'])[^\n]*"
    rf"|(?:curl|auth)[^\n]*\w:\w[^\n]*|(?-i:{UNMISTAKABLE})[^\n]*"
    rf"|(?:{KEY_STEMS})(?:[^\n]*\n)?[^\n]*[\w+/-]{{5}}\d[^\n]*"
    rf"|(?:key|token)[\x22'\] ]*[=:][^\n]*".encode()
)
_URL_PASSWORD = re.compile(r"""://[^\s:/@"'`]{0,100}+:([^\s/"'`\\<>]{3,200})@[\w\[$%{]""")
_DSN_PASSWORD = re.compile(r""":([^\s:/@"'`\\<>]{3,200}+)@tcp\(""")
_BLOCK = re.compile(r"^( *)(passwords|data|stringData):.*((?:\n(?:\1[ #].*|$))+)", re.MULTILINE)
_ENTRY = re.compile(r"""^ +(?:[\w.-]+:|-) +["']?([^\s"']{4,})["']? *(?:#.*)?$""", re.MULTILINE)
_KUBERNETES_SECRET = re.compile(r"^kind: *Secret\b", re.MULTILINE)
_AWS_NAME = re.compile(r"aws.?secret|secret.?access.?key", re.IGNORECASE)
_MADE_UP = re.compile(
    r"(?i)test|fixture|fake|dummy|mock|sample|change.?(?:me|this)|secret|password|\.\.\."
)
_PUBLIC_NAME = re.compile(r"(?i)public|publishable|pub_?key|anon|site_?key|cache|idempotency")


def find_passwords(source: SourceText) -> Iterator[SecretHit]:
    for match in _passwords_before_hosts(source.text):
        if (look := look_of(match[1])) and source.is_data(*match.span(1)):
            reported = _is_credible(source, match[1], look)
            yield SecretHit((match.span(1),), "password in a URL", False, reported)
    for start, end in _entries_of_secret_blocks(source):
        if look := look_of(source.text[start:end]):
            reported = _is_credible(source, source.text[start:end], look)
            yield SecretHit(((start, end),), "password or key", False, reported)
    taken = 0
    for region in _regions(source.text):
        for start, end in source.literals(*region):
            if start >= taken and (hit := _judge(source, start, end)):
                taken = end
                yield hit


def _regions(text: str) -> Iterator[tuple[int, int]]:
    done = 0
    wide = (
        (start, following.end())
        for start, end in lines_with(_PASSWORD_LINE, text)
        if (following := _NEXT_LINES.match(text, end))
    )
    for start, end in merge(wide, lines_with(_LOGIN_OR_KEY_LINE, text)):
        if end > done:
            yield max(start, done), end
            done = end


def _passwords_before_hosts(text: str) -> Iterator[re.Match[str]]:
    yield from _URL_PASSWORD.finditer(text)
    if "@tcp(" in text:
        yield from _DSN_PASSWORD.finditer(text)


def _entries_of_secret_blocks(source: SourceText) -> Iterator[tuple[int, int]]:
    """The values under a key that makes them all secret, whatever their own names."""
    text, start = source.text, 0
    if not (
        source.is_plain and not source.is_script and ("Secret" in text or "passwords:" in text)
    ):
        return
    for document in text.split("\n---"):
        is_secret = _KUBERNETES_SECRET.search(document)
        for block in _BLOCK.finditer(text, start, start + len(document)):
            if is_secret or block[2] == "passwords":
                entries = (entry.span(1) for entry in _ENTRY.finditer(text, *block.span(3)))
                yield from (span for span in entries if not source.runs(*span))
        start += len(document) + len("\n---")


def _judge(source: SourceText, start: int, end: int) -> SecretHit | None:
    value = source.text[start:end]
    look = look_of(value)
    if not look or not _can_be_a_value(source, start, end, look):
        return None
    around = neighbours_of(source, start, end)
    masked, reported = _LEAST[around.binding]
    if around.binding is Binding.NONE and re.fullmatch(UNMISTAKABLE, value):
        masked = look
    if not (masked and look >= masked) and not _is_own_token(around, value):
        return None
    if not _hides_no_code(source, start, end, look, around):
        return None
    if _AWS_NAME.search(around.name) and re.fullmatch(r"[A-Za-z0-9+/]{40}", value):
        certain = looks_random(value) and not SAMPLE.search(value)
        return SecretHit(((start, end),), "AWS secret key", certain)
    sure = reported is not None and look >= reported and not _PUBLIC_NAME.search(around.name)
    sure |= look >= Look.MIXED and _is_own_token(around, value)
    reports = sure and _is_credible(source, value, look)
    guessed = around.binding in (Binding.SAME_LINE, Binding.KEY_NEARBY) or _is_weak_key(
        around, look
    )
    return SecretHit(((start, end),), "password or key", False, reports, spreads=not guessed)


def _is_weak_key(around: Neighbours, look: Look) -> bool:
    return around.binding is Binding.KEY_ASSIGNED and look < Look.STRONG


def _can_be_a_value(source: SourceText, start: int, end: int, look: Look) -> bool:
    """A quick test, so that the neighbours of most words need not be read."""
    if look >= Look.NUMBERED or source.is_quoted(start, end):
        return True
    lead = source.text[max(0, start - 2) : start]
    if lead == "s " and source.text.endswith(("ed", "ing", "ly", "ble"), start, end):
        return False  # as in "the password is generated"
    if not source.is_plain:
        return lead.endswith(("=", ": ", "r "))
    return not source.is_prose or lead.endswith(("=", ":", ": ", "s ", "* ", "-p", "p ", "d "))


def _is_own_token(around: Neighbours, value: str) -> bool:
    """A constant such as `TOKEN` or `OPENAI_KEY` holds a secret, even one that reads like words."""
    if around.binding is not Binding.KEY_ASSIGNED or not re.fullmatch(r"\w[\w.:-]{9,}", value):
        return False
    if around.name.lower().endswith("token"):
        return around.name.isupper() or bool(re.search(r"\d", value))
    return around.name.endswith("_KEY") and bool(re.search(r"\d\d|^sk-", value))


def _hides_no_code(
    source: SourceText, start: int, end: int, look: Look, around: Neighbours
) -> bool:
    value, quoted = source.text[start:end], source.is_quoted(start, end)
    names_itself = (
        look is Look.LABEL and around.name and value.lower().endswith(around.name.lower())
    )
    if names_itself or value.lower() == around.name.lower() or source.runs(start, end):
        return False
    if look < Look.MIXED and re.match(r"""["']?(?::\s| ?=[^=])""", source.text[end : end + 3]):
        return False  # the literal is a key, and not a value
    if source.runs_variable(around.name):
        return False
    if (
        around.binding is Binding.FOLLOWS
        and look is Look.NUMBERED
        and not source.is_quoted(start, end)
    ):
        return False
    is_bound = around.binding in (Binding.ASSIGNED, Binding.KEY_ASSIGNED, Binding.OPTION)
    may_be_a_program = look is not Look.STRONG and len(value) < 32
    if may_be_a_program and not is_bound and source.in_a_command(start):
        return False
    if source.is_data(start, end):
        return quoted or look is not Look.LABEL or "." not in value
    return _is_embedded_setting(source, start, end, look, around)


def _is_embedded_setting(
    source: SourceText, start: int, end: int, look: Look, around: Neighbours
) -> bool:
    """A string of several lines, or a format unknown here, can hold a header or an env file."""
    if around.binding not in (Binding.ASSIGNED, Binding.KEY_ASSIGNED) or source.is_interpolated(
        start
    ):
        return False
    if look >= Look.NUMBERED and source.is_quoted(start, end):
        return True  # a string within a string
    lead = source.before(start)
    env_syntax = around.name.isupper() and lead.endswith(around.name + "=")
    is_text = source.in_long_string(start) or not language_of(source.path)
    if look is Look.RANDOM:
        return is_text or env_syntax or lead.endswith(("Bearer ", "Basic "))
    if not is_text or source.uses(start, end) > 1:
        return False
    return (
        env_syntax or look is Look.STRONG or (look is Look.MIXED and source.in_long_string(start))
    )


def _is_credible(source: SourceText, value: str, look: Look) -> bool:
    """Whether this may be a live secret, and not one that was made up for a test or a manual."""
    if look is Look.LABEL or not value.isascii() or SAMPLE.search(value) or _MADE_UP.search(value):
        return False
    if source.is_prose or value.istitle():  # a translation of "Password" is one word too
        return look >= Look.MIXED and not is_test_file(source.path)
    return look is Look.RANDOM or not is_test_file(source.path)
