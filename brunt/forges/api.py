"""Calls a forge's API for one repository. The token goes to the API's host and nowhere else."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from typing import Any, ClassVar, Self, TypeVar

import httpx
from pydantic import TypeAdapter, ValidationError
from tenacity import Retrying, retry_if_exception, stop_after_attempt

from brunt import __version__
from brunt.credentials import Scrubber
from brunt.errors import BruntError
from brunt.network import client_options, retry_after, split_url, without_credentials

Shape = TypeVar("Shape")

ATTEMPTS = 4
LONGEST_WAIT = 120  # seconds; a rate limit that lasts longer is reported instead
_TIMEOUT = 60
_PAUSE = 2  # seconds, after a fault that may pass


class ForgeError(BruntError):
    def __init__(self, message: str, status: int = 0, wait: float | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.wait = wait  # seconds after which another attempt is safe and may work

    @property
    def denied(self) -> bool:
        """The token may not see or do this, or there is no such thing."""
        return self.status in (403, 404) and self.wait is None


class ForgeApi:
    """The constructor checks the settings and sends nothing. Paths start at the repository."""

    name: ClassVar[str]
    variable: ClassVar[str]  # the environment variable that sets the URL
    default_url: ClassVar[str]
    remedies: ClassVar[Mapping[int, str]]  # by status

    def __init__(
        self, env: Mapping[str, str], token: str, headers: Mapping[str, str], prefix: str
    ) -> None:
        base = split_url(env.get(self.variable) or self.default_url, self.variable)
        self._scrubber = Scrubber({})
        self._scrubber.add(token)
        self._scrubber.add_url(base)
        self.root, self._prefix = without_credentials(base), prefix
        headers = {**headers, "user-agent": f"brunt/{__version__}"}
        options = client_options(base, env, self._scrubber)
        self._http = httpx.Client(headers=headers, timeout=_TIMEOUT, **options)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def get(self, shape: type[Shape], path: str, **query: str | int) -> Shape:
        return self.call(shape, "GET", self._url(path, query))

    def send(self, shape: type[Shape], method: str, path: str, body: Mapping[str, Any]) -> Shape:
        return self.call(shape, method, self._url(path, {}), body)

    def call(
        self, shape: type[Shape], method: str, url: httpx.URL | str, body: object = None
    ) -> Shape:
        return self._parse(shape, self._retrying(method, httpx.URL(url), body))

    def pages(
        self, shape: type[Shape], path: str, *, may_be_missing: bool = False, **query: str
    ) -> Iterator[Shape]:
        """Every item of a list. With `may_be_missing`, a 404 stands for an empty list."""
        for page in count(1):
            url = self._url(path, {**query, "per_page": 100, "page": page})
            try:
                response = self._retrying("GET", url, None)
            except ForgeError as error:
                if may_be_missing and error.status == 404 and page == 1:
                    return
                raise
            yield from self._parse(list[shape], response)  # type: ignore[valid-type]
            if "next" not in response.links and not response.headers.get("x-next-page"):
                return

    def quote(self, words: str) -> str:
        """The forge's words, fit for a message."""
        return self._scrubber.quote(words)

    def _url(self, path: str, query: Mapping[str, str | int]) -> httpx.URL:
        return httpx.URL(f"{self.root}{self._prefix}{path}", params=query)

    def _retrying(self, method: str, url: httpx.URL, body: object) -> httpx.Response:
        retrying = Retrying(
            retry=retry_if_exception(lambda error: _wait(error) <= LONGEST_WAIT),
            wait=lambda state: _wait(state.outcome.exception() if state.outcome else None),
            stop=stop_after_attempt(ATTEMPTS),
            reraise=True,
        )
        return retrying(self._attempt, method, url, body)

    def _attempt(self, method: str, url: httpx.URL, body: object) -> httpx.Response:
        # A POST that got no clear answer may have worked, and a second would post twice.
        pause = None if method == "POST" else _PAUSE
        try:
            response = self._http.request(method, url, json=body)
            moved = response.next_request  # as for a renamed repository
            if moved and moved.method == method and _origin(moved.url) == _origin(url):
                response = self._http.send(moved)
        except httpx.HTTPError as error:
            raise ForgeError(
                f"Cannot reach {self.root} ({self.quote(str(error) or 'timed out')}). "
                f"Check {self.variable}, and SSL_CERT_FILE if a private CA signs it.",
                wait=_PAUSE if isinstance(error, httpx.ConnectError) else pause,
            ) from None
        if response.is_success:
            return response
        status, limit = response.status_code, _rate_limit(response)
        remedy = self.remedies.get(status, "") if limit is None else f"Try again in {limit:.0f} s."
        words = self.quote(_complaint(response))
        message = f"{self.name} answered {status} to {method} {url.path} ({words}). {remedy}"
        raise ForgeError(message.strip(), status, pause if status >= 500 else limit)

    def _parse(self, shape: type[Shape], response: httpx.Response) -> Shape:
        try:
            return TypeAdapter(shape).validate_json(response.content)
        except ValidationError:
            raise ForgeError(
                f"The answer to {response.url.path} is not {self.name}'s. Check {self.variable}."
            ) from None


@contextmanager
def unless_denied() -> Iterator[None]:
    try:
        yield
    except ForgeError as error:
        if not error.denied:
            raise


def _wait(error: BaseException | None) -> float:
    wait = error.wait if isinstance(error, ForgeError) else None
    return float("inf") if wait is None else wait


def _origin(url: httpx.URL) -> tuple[str, bytes]:
    return url.scheme, url.netloc


def _rate_limit(response: httpx.Response) -> float | None:
    """How long to wait, if this is a rate limit."""
    headers = response.headers
    if response.status_code not in (403, 429):
        return None
    if (seconds := retry_after(headers)) is not None:
        return seconds
    reset = headers.get("x-ratelimit-reset", "")
    if headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(float(reset) - time.time(), 0) + 1
    return 60 if response.status_code == 429 or "rate limit" in response.text.lower() else None


def _complaint(response: httpx.Response) -> str:
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        body = response.json()
        errors = body.get("errors") or []
        details = [each.get("message", each) if isinstance(each, dict) else each for each in errors]
        return ": ".join(map(str, [body["message"], *details]))
    return response.reason_phrase
