"""Where an HTTP provider sends, and with which credentials."""

import re
from collections.abc import Mapping
from urllib.parse import SplitResult

from brunt.credentials import Scrubber, basic_login, read_key
from brunt.errors import BruntError
from brunt.network import split_url, without_credentials

_KEY_HEADERS = ("authorization", "x-api-key", "api-key")
_FRAMING_HEADERS = ("content-length", "transfer-encoding")


class Endpoint:
    """Starts as a URL with no credentials. The provider adds those that the environment has."""

    def __init__(self, env: Mapping[str, str], base: SplitResult, path: str, variable: str) -> None:
        self.env, self.base = env, base
        self.url_variable = variable  # the variables are named in remedies
        self.key_variable = ""
        self.shown = without_credentials(base)
        self.url = self.shown.removesuffix(path) + path + (f"?{base.query}" if base.query else "")
        self.headers: dict[str, str] = {}
        self.remedies: dict[str, str] = {}  # by a pattern for a rejection's "status words"
        self.scrubber = Scrubber(env)
        self.scrubber.add_url(base)

    @property
    def has_key(self) -> bool:
        return any(self.headers.get(name) for name in _KEY_HEADERS) or bool(basic_login(self.base))

    def is_on(self, *domains: str) -> bool:
        return any(f".{self.base.hostname}".endswith(f".{domain}") for domain in domains)

    def use_key(self, variable: str, *headers: str) -> bool:
        """Send the variable's key in these headers. False if the variable is not set."""
        self.key_variable = variable
        if key := read_key(self.env, variable):
            self.headers |= {h: f"Bearer {key}" if h == "authorization" else key for h in headers}
            self.scrubber.add(key)
        return bool(key)

    def use_custom_headers(self, variable: str) -> None:
        """One `Name: value` a line, as the vendors' SDKs read them. They replace brunt's own."""
        custom = {}
        for number, line in enumerate(map(str.strip, self.env.get(variable, "").split("\n")), 1):
            if not line:
                continue
            if not (header := re.fullmatch(r"([\w!#$%&'*+.^`|~-]+)[ \t]*:([\t -~]*)", line, re.A)):
                raise BruntError(
                    f"line {number} of {variable} is not a header; "
                    "give one `Name: value` a line, in ASCII"
                )
            if (name := header[1].lower()) in _FRAMING_HEADERS:
                raise BruntError(f"{variable} cannot set {name}; remove line {number}")
            custom[name] = header[2].strip()
        self.headers |= custom
        self.scrubber.add_headers(custom)
        if any(custom.get(name) for name in _KEY_HEADERS):
            self.key_variable = variable

    def remedy(self, status: int, clues: str) -> str:
        """For a rejection that this service is known to give to a wrong set-up; else ""."""
        said = f"{status} {clues}"
        return next((fix for sign, fix in self.remedies.items() if re.search(sign, said)), "")


def read_url(env: Mapping[str, str], variable: str, default: str) -> SplitResult:
    return split_url(env.get(variable, "").strip() or default, variable)
