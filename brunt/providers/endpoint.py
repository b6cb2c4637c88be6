"""Where an HTTP provider sends, with which credentials, and how those stay out of messages."""

import re
from collections.abc import Mapping
from urllib.parse import SplitResult

from brunt.credentials import Scrubber, basic_login
from brunt.errors import BruntError
from brunt.network import without_credentials

_FRAMING_HEADERS = ("content-length", "transfer-encoding")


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
        scrubber = self.scrubber = Scrubber(env)
        scrubber.add(key)
        scrubber.add_url(base)
        scrubber.add_headers(self._custom_headers)
        self.hide, self.scrub, self.quote = scrubber.add, scrubber.scrub_answer, scrubber.quote
        self.headers = {**headers, **self._custom_headers}
        if login := basic_login(base):
            self.headers["authorization"] = f"Basic {login}"
        self.base, self.env = base, env
        self.shown = without_credentials(base)
        self.url = self.shown.removesuffix(path) + path + (f"?{base.query}" if base.query else "")

    def remedy(self, status: int, clues: str) -> str:
        """For a rejection that this service is known to give to a wrong set-up; else ""."""
        said = f"{status} {clues}"
        return next((fix for sign, fix in self._remedies.items() if re.search(sign, said)), "")
