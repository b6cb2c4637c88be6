"""Reads credentials from the environment, and keeps them out of what brunt prints or stores."""

import re
from base64 import b64encode
from collections.abc import Iterable, Mapping
from urllib.parse import SplitResult, parse_qsl, unquote

from brunt.errors import BruntError
from brunt.text import one_line

_MASK = "[hidden]"
_SECRET_SUFFIXES = ("KEY", "TOKEN", "SECRET", "PASSWORD")
_CREDENTIAL_HEADER = re.compile(r"auth|key|token|secret|passw|cookie")
_LOGIN_IN_URL = re.compile(r"(?<=://)[^/@\s]+(?=@)")
_SHORTEST_VALUE = 8  # a shorter value is likely a switch, such as USE_TOKEN=1
_UNMISTAKABLE = 12  # a shorter key, such as the placeholder "ollama", may be ordinary text
# Masking changes the code that a model reviews, so it takes fewer values for keys than messages do.
# A short value, or a plain word such as `disabled`, would mask ordinary code.
_MASKED_SUFFIXES = ("_API_KEY", "_ACCESS_KEY", "_SECRET_KEY", "_TOKEN", "_SECRET", "PASSWORD")
_MASKED_VALUE = re.compile(r"(?=.*[^A-Za-z]).{8,}|.{16,}")


def read_key(env: Mapping[str, str], variable: str) -> str:
    """The key without the white space that pasting adds, or "" if there is none."""
    key = env.get(variable, "").strip()
    if not re.fullmatch(r"[!-~]*", key):
        raise BruntError(
            f"{variable} holds a space, a line break or a character outside ASCII; "
            "set it to the key alone"
        )
    return key


def keys_to_mask(env: Mapping[str, str]) -> list[str]:
    """The user's own credentials, longest first, to be masked wherever code holds them."""
    values = (value.strip() for name, value in env.items() if name.endswith(_MASKED_SUFFIXES))
    return _longest_first(filter(_MASKED_VALUE.fullmatch, values))


def basic_login(url: SplitResult) -> str:
    """The URL's user and password as HTTP Basic authentication sends them, or ""."""
    if not (url.username or url.password):
        return ""
    login = unquote(f"{url.username or ''}:{url.password or ''}")
    return b64encode(login.encode(errors="replace")).decode()


class Scrubber:
    """Hides credentials that a server or a program repeats: those in `env`, and those added."""

    def __init__(self, env: Mapping[str, str]) -> None:
        values = [value for name, value in env.items() if name.endswith(_SECRET_SUFFIXES)]
        for name in env:
            if name.endswith("_CUSTOM_HEADERS"):
                values += _with_bare_tokens(x.partition(":")[2] for x in env[name].split("\n"))
        self._from_env = {each for each in map(str.strip, values) if len(each) >= _SHORTEST_VALUE}
        self._keys: set[str] = set()
        self._header_values: set[str] = set()

    def add(self, *keys: str | None) -> None:
        self._keys.update(filter(None, keys))

    def add_url(self, url: SplitResult) -> None:
        password = url.password or url.username or ""
        self.add(password, unquote(password), basic_login(url), url.query)
        self.add(*(value for _, value in parse_qsl(url.query)))

    def add_headers(self, headers: Mapping[str, str]) -> None:
        self._header_values.update(filter(None, headers.values()))
        self.add(*_with_bare_tokens(headers[n] for n in headers if _CREDENTIAL_HEADER.search(n)))

    def scrub_answer(self, text: str) -> str:
        """Hides only the long keys that were added. Other values may be part of the user's code."""
        for key in _longest_first(self._keys):
            if len(key) >= _UNMISTAKABLE:
                text = text.replace(key, _MASK)
        return text

    def scrub(self, text: str) -> str:
        """Hides every credential, header value and login in a URL."""
        for secret in _longest_first(self._from_env | self._keys | self._header_values):
            if secret in self._from_env or len(secret) >= _UNMISTAKABLE:
                text = text.replace(secret, _MASK)
            else:
                text = re.sub(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", _MASK, text)
        return _LOGIN_IN_URL.sub(_MASK, text)

    def quote(self, words: str) -> str:
        """A server's or a program's words, scrubbed and on one line, for a message."""
        return one_line(self.scrub(words))


def _with_bare_tokens(values: Iterable[str]) -> list[str]:
    """Each header value, and the same without a scheme such as "Bearer"."""
    return [form for value in values for form in (value, value.strip().rpartition(" ")[2])]


def _longest_first(secrets: Iterable[str]) -> list[str]:
    return sorted(secrets, key=len, reverse=True)
