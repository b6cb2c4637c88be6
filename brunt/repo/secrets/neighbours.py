"""What the words around a literal say about it."""

import re
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from brunt.repo.secrets.literals import SourceText


class Binding(Enum):
    """How a literal is related to a word such as `password`."""

    ASSIGNED = auto()  # password = x, --password x, getenv("PASSWORD", x)
    FOLLOWS = auto()  # password x
    PAIRED = auto()  # login("bob", x)
    OPTION = auto()  # login -p x, curl -u bob:x
    SAME_LINE = auto()  # or in a table, under the word
    KEY_ASSIGNED = auto()  # token = x: most keys and tokens are no secrets
    KEY_NEARBY = auto()
    NONE = auto()


class Neighbours(NamedTuple):
    binding: Binding
    name: str = ""  # what the literal is given to


PASSWORD_STEMS = "pass|pwd|psw|psk|pw\\b|secret|identified|api.?key"
LOGIN_STEMS = (
    "log_?[io]n|sign_?in|auth|credential|connect|mysql|curl|jwt|crypt|keystore|user|root|admin"
    "|redis|sqlcmd|ftp|wifi|ssid|pfx|zip"
)
KEY_STEMS = "key|token|salt|bearer|fernet|hmac|a[ks]ia"

# These match a name as `_spaced` gives it.
_PASSWORD = (
    r"passw(?:or)?d|pass ?(?:phrase|code)|(?<!by)(?<!com)(?<!sur)pass|pwd|psw|psk|pw|secret"
    r"|identified|(?:secret|api|access|private|signing|encryption|master) ?key(?: base)?"
    r"|(?:access|api|auth|bearer|bot|refresh|secret) ?token"
)
_PASSWORD_NAME = re.compile(rf"(?:{_PASSWORD})(?: (?:value|str|string|default|prod|dev|test))?$")
_PASSWORD_WORD = re.compile(r"passw(?:or)?d|pass ?phrase|\b(?:pwd|(?:root)?pw|secret|admin)\b")
_KEY_WORD = re.compile(
    r"(?:key|token|salt|secret|password|credential)s?\b|\b(?:auth|authorization|bearer|fernet|hmac)\b"
)
_LOGIN_WORD = re.compile(
    r"\b(?:log ?[io]n|sign ?in|auth|authenticate|credentials?|connect(?:ion)?|mysql\w*|sshpass"
    r"|chpasswd|htpasswd|curl|jwt|b?crypt|key store|redis cli|sqlcmd|ftp|wi ?fi|ssid|pfx|zip)\b"
)
_USER_AND_PASSWORD = re.compile(r"(?:log ?[io]n|sign ?in|auth|authenticate|credentials?)$")
_HASH_NAME = re.compile(r"\b(?:id|uuid|sha|hash|digest|checksum|commit|rev|integrity|version)$")
# Words that can stand between a name and its value.
_VALUE_WORDS = {"value", "default", "defaults", "return", "or", "else", "equals", "by", "is"}
_FILLERS = _VALUE_WORDS | {
    *("type", "string", "str", "static", "bytes", "byte", "text", "optional", "new", "get", "set"),
    *("unwrap", "convert", "to", "secure", "as", "from", "of", "b", "r", "u", "n", "l", "cdata"),
    *("basic", "bearer", "param", "parameter", "setting", "property", "config"),
}
_NAME = re.compile(r"</[\w:-]+>|-{0,2}[A-Za-z_][\w-]*|\d+")
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|[^A-Za-z]+")
_ASSIGNS = re.compile(r"[=:]|<-|\|\||\?\?|>\s*\Z|CDATA")
_ENDS_THE_VALUE = re.compile(
    r"""[;+—]|&&|&\w+=|\s/\s|["'] : |(?<!\|)\|(?![|\n-])|[)}\]],|""|''|\. |^ ?[<>]=? """
)
_GOES_ON = re.compile(r"(?:[=(\\|?]|[:>][ >|-]*)\s*\n[ \t]+\W*\Z")
_SIBLING = re.compile(r"""["']([\w.@-]+)["'], ?\s*["']\Z""")
_FIRST_ARGUMENT = re.compile(r"""\w\(["']([\w.#-]+)["'], ?.\Z""")
_SETTER = re.compile(r"(?:set|with) |(?:password|secret|passphrase)$")
_USER_AND_COLON = re.compile(r"""[\s"'][\w.@-]+:\Z""")
_USER_OPTION = re.compile(r"""(?: -u| --user|auth|echo) ["']?[\w.@-]+:\Z""")
_SHORT_OPTION = re.compile(r"""[ "']-[pPa]["', ]{,4}\Z""")
_USER = re.compile(r"root|admin|sa|postgres|user(?:name)?|.*@.*\..*")
_USER_THEN_WORD = re.compile(r"""(?:user|login)[: ]+[\w.@-]+ (?:/ )?["']?\Z""")
_COMPARED = re.compile(r"""["'] ?[!=]==? ?([\w.$>-]+)""")
_SWITCH = re.compile(r"-+(?:no|ask|prompt|use|skip|show|reset|with)-")
_KEY_ID = re.compile(r"A[KS]IA[A-Z0-9]{16}")


@lru_cache(maxsize=4096)
def _spaced(text: str) -> str:
    """`dbPass2` and `DB_PASS` both give `db pass`."""
    return _WORD_START.sub(" ", text).lower().strip()


def neighbours_of(source: SourceText, start: int, end: int) -> Neighbours:
    before, after = source.before(start), source.text[end : end + 120]
    line, rest = before.rpartition("\n")[2], after.partition("\n")[0]
    name, gap = _name_before(before)
    words = _spaced(name)
    quoted = source.is_quoted(start, end)
    if name and _is_bound(source, gap, quoted):
        assigned = _is_assigned(source, name, gap, line, rest)
        if words == "pass" and name[0] != "-":  # as often a verb or a verdict
            assigned &= bool(_ASSIGNS.search(gap)) and not source.is_prose and "::" not in line
        if _PASSWORD_NAME.search(words) and not _SWITCH.match(name):
            return Neighbours(Binding.ASSIGNED if assigned else Binding.FOLLOWS, name)
        if assigned and _HASH_NAME.search(words):
            return Neighbours(Binding.NONE, name)
        if assigned and _KEY_WORD.search(words):
            return Neighbours(Binding.KEY_ASSIGNED, name)
    if (compared := _COMPARED.match(rest)) and _PASSWORD_NAME.search(_spaced(compared[1])):
        return Neighbours(Binding.ASSIGNED, compared[1])
    return Neighbours(_loose_binding(source, before, after, quoted), name)


def _loose_binding(source: SourceText, before: str, after: str, quoted: bool) -> Binding:
    """For a literal that is not assigned to the name of a secret."""
    line, rest = before.rpartition("\n")[2], after.partition("\n")[0]
    ahead = _spaced(line)
    # A comment beside code does not count, as it could be added to hide that code.
    said = ahead + " " + _spaced(re.split(r"#|//|/\*", rest, maxsplit=1)[0])
    logs_in = _LOGIN_WORD.search(said) is not None
    if logs_in and _USER_OPTION.search(line):
        return Binding.OPTION
    if _SHORT_OPTION.search(line) and (_LOGIN_WORD.search(ahead) or _PASSWORD_WORD.search(ahead)):
        return Binding.OPTION
    if sibling := _SIBLING.search(line):
        is_user = _USER.fullmatch(sibling[1])
        if (logs_in and is_user) or _USER_AND_PASSWORD.search(_spaced(line[: sibling.start()])):
            return Binding.PAIRED
        if is_user:
            return Binding.SAME_LINE
    is_a_cell = line.startswith("|") or line.endswith("value>")
    if (is_a_cell and _PASSWORD_WORD.search(_spaced(before))) or _USER_THEN_WORD.search(line):
        return Binding.SAME_LINE
    is_text = quoted or source.is_plain or _USER_AND_COLON.search(line)
    if is_text and (logs_in or _PASSWORD_WORD.search(said)):
        return Binding.SAME_LINE
    is_keyed = _KEY_ID.search(before + after) or _KEY_WORD.search(ahead[-60:])
    return Binding.KEY_NEARBY if is_keyed else Binding.NONE


def _name_before(before: str) -> tuple[str, str]:
    """The nearest word that is more than a link between a name and a value, and what follows it."""
    for match in reversed(list(_NAME.finditer(before, max(0, len(before) - 120)))):
        words = _spaced(match[0]).split()
        links = words and _FILLERS.issuperset(words)
        if not (links or match[0].startswith("</")):
            return match[0], before[match.end() :]
    return "", ""


def _has_value_word(gap: str) -> bool:
    return not _VALUE_WORDS.isdisjoint(_spaced(gap).split())


def _is_bound(source: SourceText, gap: str, quoted: bool) -> bool:
    if _ENDS_THE_VALUE.search(gap.replace("get; set;", "")):
        return False
    if "\n" not in gap:
        return True
    if source.is_script:
        return "\\\n" in gap
    says_so = _has_value_word(gap) or "<string>" in gap
    return says_so or (_GOES_ON.search(gap) is not None and (quoted or not source.is_prose))


def _is_assigned(source: SourceText, name: str, gap: str, line: str, rest: str) -> bool:
    if name.startswith("--") or (name.startswith("-") and len(name) > 4):
        return True
    ends = re.match(r"""["'`]?[ \t]*(?:$|[#<;,.)}\]\\"'&|/])""", rest) is not None
    if gap.endswith(('"', "'", "`")):
        if not rest.lstrip("\\").startswith(gap[-1]):
            return False  # the first word of a sentence
        # The second of two arguments is a default or a value. In a longer list it is one more name.
        if "," in gap and not _has_value_word(gap) and "=" not in gap:
            first = _FIRST_ARGUMENT.search(line)
            return rest[1:2] == ")" and first is not None and first[1].endswith(name)
        if "(" in gap and not (_ASSIGNS.search(gap) or _has_value_word(gap)):
            return _SETTER.match(_spaced(name)) is not None
        return gap != " `" or source.is_prose
    if gap == ":" or gap.endswith(("=", ":-", "Bearer ", "Basic ")):
        return True
    if _ASSIGNS.search(gap):
        return ends and not (source.is_script and gap == "= ")
    if _has_value_word(gap):
        return ends and source.is_prose and gap == " is "
    # Settings that need no `=`: the name opens the line, or is in capitals.
    opens = line.strip() == name and not (source.is_script or source.is_prose)
    return source.is_plain and not rest.strip() and (opens or line.startswith(("ENV ", "ARG ")))
