"""How much a literal looks like a password, whatever stands around it."""

import re
from enum import IntEnum
from functools import lru_cache

from brunt.repo.secrets.tokens import looks_random


class Look(IntEnum):
    """The higher the look, the less evidence is needed from the words around the literal."""

    CODE = 0  # a flag, path, URL, call, command, variable or keyword: never masked
    LABEL = 1  # DB_HOST, a.b.c
    PHRASE = 2  # open-sesame, correct horse battery
    WORD = 3  # swordfish
    NUMBERED = 4  # hunter2, old-one-12
    MIXED = 5  # hunter22, s3cr3t
    STRONG = 6  # Hunter22!
    RANDOM = 7


# What follows one of these words is a program, a package or code.
RUNNERS = (
    "eval|exec|execFile|execSync|system|popen|Popen|spawn|spawnSync|Command|command|cmd|run|RUN|CMD"
    "|entrypoint|ENTRYPOINT|script|sh|bash|zsh|python3?|node|npx|sudo|xargs|nohup|source|install"
    "|import|require|include|__import__|import_module|getattr|image|uses|FROM"
    "|ssh|su|doas|time|timeout|nice|watch|uvx|pipx"
)
_CALL_OR_INTERPOLATION = re.compile(r"\{[\w .:!-]*\}|\{\{|[$#]\{|\$\(|\$IFS|[A-Za-z_]{4}\(|://")
_STATEMENTS = re.compile(r"""[;|&`][a-z/.]{2,}(?![A-Za-z0-9])|^\+.*\+$|^\.\$.*\.$|[:=]["']""")
_BRACKETS = re.compile(r"\(.*\)|\[.*\]|\{.*\}|<.*>|;.*=|\\")
_REFERENCE = re.compile(
    r"--?[A-Za-z][a-z\d-]*(?:=.*)?"  # a flag
    r"|(?:[~.]{0,2}|\$\w+)/[\w./-]{,38}|[\w.@:~-]*(?:/[a-z\d_.@:*-]*)+"  # a path
    r"|[\w.@/:-]*\.[a-z][a-z\d]{1,3}(?:[:/].*)?"  # a file, a host or an address
    r"|\$[A-Za-z_]+\d?|\$+[A-Z\d_]+|\$env:\w+|%\w+%|%\w|[!*&@:#.][A-Za-z_-]+|.*[:,]"
    r"|[\W_]+|(.)\1*|v?\d+(?:[.:-]\d+)+\w*"
)
_KEYWORD = re.compile(
    r"true|false|null|none|undefined|string|required|optional|inherit|hidden|text|function|object"
    r"|number|boolean|symbol|bigint|default|value|empty|missing|invalid|error|unknown|always|never"
    r"|(?:en|dis)abled|masked|redacted|bearer|basic|write|read|user(?:name)?|email|name|type"
    r"|(?:base|sha|utf|aes|[hre]s|u?int|float|latin|md|oauth|argon|pbkdf|ed|x|arm|amd|win|http"
    r"|python|sqlite|ipv|iso|rfc|cp|rsa|pkcs|tlsv?|ssl|crc|bm|fts|vec|[bf][pf])-?\d+[a-z]{,3}"
    r"|(?:(?:new|old|confirm|current|api)[_-]?)?(?:pass(?:word|wd)?|secret|token|key)s?\d?",
    re.IGNORECASE,
)
_PASSPHRASE = re.compile(
    rf"(?!.*(?:pass|secret|key|token|\b(?:{RUNNERS})\b))[a-z0-9]+(?: [a-z0-9]+){{2,9}}"
)
_LABEL = re.compile(r"[A-Za-z_]+(?:\.\w+)+|[A-Z]+(?:_[A-Z\d]+)+|[a-z]+(?:_[a-z]+)+\d?")
_NUMBERED = re.compile(r"(?=.*\d)(?=.*[A-Za-z]{2})[\w!-]{6,}")
_MIXED = re.compile(
    r"(?![\da-f]{6,9}$)"  # a commit or a colour
    r"(?:[A-Za-z]{4,}\d{2,}[A-Za-z]{,2}|\d{2,}[A-Za-z]{5,}|[a-z]{3}\d{3,}[a-z\d]*"
    r"|[A-Za-z]+(?:\d+[A-Za-z]+){2,}\d*|(?!String)[A-Za-z]{5,}[!@#$]+|[A-Z]?[a-z]+[013][a-z]{2,}\d+)"
)
_STRONG = re.compile(r"(?=.*[A-Za-z].*[A-Za-z])(?=.*\d)(?=.*[!@#$%^&*])[A-Za-z\d][\w!@#$%^&*+?-]+")
# Nothing but a password is written like this: Autumn2031!
UNMISTAKABLE = r"[A-Z][a-z]{2,}(?:\d{2,}[!#$@]+|[!#$]\d{2,}|@\d{3,})"
_TOKEN = re.compile(r"[\w+/.~-]+=*")
_ID = re.compile(r"[\da-f]{8}-[\da-f-]{27}|[a-z]+(?:[_.-][a-z]*\d*(?:T\d+Z)?)+|(?=.*[a-z]{5})\D*")
_GENERATED = re.compile(r"(?=.*[A-Z])(?=.*[a-z])(?=.*\d)(?!.*[a-z]{5}).{10,}")


@lru_cache(maxsize=8192)
def look_of(value: str) -> Look:
    if len(value) > 4096:
        return Look.CODE
    if " " in value:
        return Look.PHRASE if _PASSPHRASE.fullmatch(value) else Look.CODE
    if _is_code(value):
        return Look.CODE
    if _TOKEN.fullmatch(value) and looks_random(value) and not _ID.fullmatch(value):
        return Look.RANDOM
    if value.isalpha():
        return Look.WORD
    if _LABEL.fullmatch(value):
        return Look.LABEL
    if len(value) >= 6 and _STRONG.fullmatch(value):
        return Look.STRONG
    if _MIXED.fullmatch(value):
        return Look.MIXED
    return Look.NUMBERED if _NUMBERED.fullmatch(value) else Look.PHRASE


def _is_code(value: str) -> bool:
    if not value.isprintable() or _CALL_OR_INTERPOLATION.search(value):
        return True
    # Generated keys, such as Django's, draw on all of the punctuation.
    if len(value) >= 40 and looks_random(value) and not re.search(r"[/.][a-z]{2,}(?:/|$)", value):
        return False
    head = value[:200]
    return bool(
        _KEYWORD.fullmatch(head)
        or _REFERENCE.fullmatch(head)
        or _STATEMENTS.search(head)
        or (_BRACKETS.search(head) and not _GENERATED.fullmatch(head))
    )
