"""Where an HTTP provider sends, with which credentials, and how those stay out of messages."""

import re
from base64 import b64encode
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

from brunt.errors import BruntError
from brunt.text import one_line

_MASK = "[hidden]"
_LONG_SECRET = 12  # a shorter one, such as the placeholder "ollama", may well be ordinary text
_CREDENTIAL_HEADER = re.compile(r"auth|key|token|secret|passw|cookie")
_FRAMING_HEADERS = ("content-length", "transfer-encoding")


def read_key(env: Mapping[str, str], variable: str) -> str:
    """The key without the white space that pasting adds, or "" if there is none."""
    key = env.get(variable, "").strip()
    if not re.fullmatch(r"[!-~]*", key):
        raise BruntError(
            f"{variable} holds a space, a line break or a character outside ASCII; "
            "set it to the key alone"
        )
    return key


def read_headers(env: Mapping[str, str], variable: str) -> dict[str, str]:
    """One `Name: value` a line, as the vendors' SDKs read them. Names come in lower case."""
    headers = {}
    for number, line in enumerate(env.get(variable, "").split("\n"), 1):
        if not line.strip():
            continue
        header = re.fullmatch(r"([\w!#$%&'*+.^`|~-]+)[ \t]*:([\t -~]*)", line.strip(), re.ASCII)
        if not header:
            raise BruntError(
                f"line {number} of {variable} is not a header; "
                "give one `Name: value` a line, in ASCII"
            )
        name = header[1].lower()
        if name in _FRAMING_HEADERS:
            raise BruntError(f"{variable} cannot set {name}; remove line {number}")
        headers[name] = header[2].strip()
    return headers


def split_url(url: str, variable: str, schemes: tuple[str, ...] = ("http", "https")) -> SplitResult:
    with suppress(ValueError):
        parts = urlsplit(url)
        is_whole = parts.scheme in schemes and parts.hostname and parts.port != 0
        # An "@" past the host is the tail of a password with a bare "/", "?" or "#" in it.
        if is_whole and not re.search(r"\s|://[^/?#]*[/?#].*[^/]@", url):
            return parts
    # The value is not shown: it may hold a password.
    raise BruntError(f"{variable} is not a valid URL; give it as http(s)://host[:port][/path]")


def is_this_machine(url: SplitResult) -> bool:
    return url.hostname in ("localhost", "127.0.0.1", "::1", "0.0.0.0")


class Endpoint:
    def __init__(
        self,
        base: SplitResult,
        path: str,
        *,
        variable: str,
        key: str,
        headers: Mapping[str, str],
        env: Mapping[str, str],
        key_variable: str = "",
        custom_headers: Mapping[str, str] | None = None,
        remedies: Mapping[str, str] | None = None,
    ) -> None:
        self.variable = variable  # the one that sets the URL
        self.key_variable = key_variable  # where the key came from, if there is a choice
        self.hostname = base.hostname
        self._custom_headers, self._remedies = custom_headers or {}, remedies or {}
        self._tokens: set[str] = set()
        self.headers = {**headers, **self._custom_headers}
        if login := _basic_login(base):
            self.headers["authorization"] = f"Basic {login}"
        self._base, self._key, self._env = base, key, env
        self._host = base.netloc.rpartition("@")[2]
        self.shown = f"{base.scheme}://{self._host}{base.path.rstrip('/')}"
        self.url = self.shown.removesuffix(path) + path + (f"?{base.query}" if base.query else "")

    @cached_property
    def proxy(self) -> str | None:
        def setting(name: str) -> str:
            return self._env.get(name, self._env.get(name.upper(), "")).strip()

        proxy = setting(f"{self._base.scheme}_proxy") or setting("all_proxy")
        if not proxy:
            return None
        from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

        exempt = {"no": setting("no_proxy")}
        if any(
            proxy_bypass_environment(host, exempt) for host in (self._host, self._base.hostname)
        ):
            return None
        variable = f"{self._base.scheme.upper()}_PROXY (or ALL_PROXY)"
        proxy = proxy if "://" in proxy else f"http://{proxy}"
        url = split_url(proxy, variable, ("http", "https", "socks5", "socks5h"))
        # Code that is meant for this machine must not leave it.
        return None if is_this_machine(self._base) and not is_this_machine(url) else url.geturl()

    def remedy(self, status: int, clues: str) -> str:
        """For a rejection that this service is known to give to a wrong set-up; else ""."""
        said = f"{status} {clues}"
        return next((fix for sign, fix in self._remedies.items() if re.search(sign, said)), "")

    def hide(self, *tokens: str | None) -> None:
        """Keep credentials that were fetched later out of messages too."""
        self._tokens |= set(filter(None, tokens))

    def scrub(self, text: str) -> str:
        """The text without any credential that is long enough to be unmistakable."""
        for secret in _longest_first(self._secrets | self._tokens):
            if len(secret) >= _LONG_SECRET:
                text = text.replace(secret, _MASK)
        return text

    def quote(self, words: str) -> str:
        """A server's words for a message: one line, with no credential or custom header's value."""
        words = self.scrub(words)
        # Not in `scrub`: a value such as a team's name may be part of a path in an answer.
        values = set(self._custom_headers.values())
        for secret in _longest_first(self._secrets | self._tokens | values):
            words = re.sub(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", _MASK, words)
        return one_line(words)

    @cached_property
    def _secrets(self) -> set[str]:
        found = {self._key, *(value for _, value in parse_qsl(self._base.query))}
        for name, value in self._custom_headers.items():
            if _CREDENTIAL_HEADER.search(name):
                found |= {value, value.rpartition(" ")[2]}  # without "Bearer" too
        found.add(self._base.query)
        for url in (self._base, urlsplit(self.proxy or "")):
            password = url.password or url.username or ""
            found |= {password, unquote(password), _basic_login(url)}
        return found


def _longest_first(secrets: set[str]) -> list[str]:
    return sorted(filter(None, secrets), key=len, reverse=True)


def _basic_login(url: SplitResult) -> str:
    if not (url.username or url.password):
        return ""
    login = unquote(f"{url.username or ''}:{url.password or ''}")
    return b64encode(login.encode(errors="replace")).decode()
