"""Calls GitHub's API for one repository. The token goes to the API's host and nowhere else."""

import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any, Literal, Self, TypeVar
from urllib.parse import urlsplit

import httpx
from pydantic import TypeAdapter, ValidationError
from tenacity import Retrying, retry_if_exception, stop_after_attempt

from brunt import __version__
from brunt.errors import BruntError
from brunt.providers.base import ProviderError
from brunt.providers.connections import route, usable_proxy
from brunt.providers.endpoint import Endpoint, read_key, split_url
from brunt.repo.git import Git
from brunt.report.value import Value

Shape = TypeVar("Shape")

ATTEMPTS = 4
LONGEST_WAIT = 120  # seconds; a rate limit that lasts longer is reported instead
_TIMEOUT = 60
_PAUSE = 2  # seconds, after a fault that may pass
_REPOSITORY = r"[\w-][\w.-]*/(?!\.\.?$)[\w.-]+"
_REMOTE = re.compile(rf"(?:\w+://)?(?:[^/]*@)?([\w.-]+)(?::\d+)?[:/]({_REPOSITORY})", re.ASCII)
_REMEDIES = {
    401: "Check GITHUB_TOKEN.",
    403: "Check the token's permissions; on a fork's pull request it can only read.",
    404: "Check the name, and that the token may see the repository.",
}


class User(Value):
    login: str


class _Query(Value):
    data: dict[Literal["viewer"], User] | None = None


class GitHubError(BruntError):
    def __init__(self, message: str, status: int = 0, wait: float | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.wait = wait  # seconds after which another attempt is safe and may work

    @property
    def denied(self) -> bool:
        """The token may not see or do this, or there is no such thing."""
        return self.status in (403, 404) and self.wait is None


class GitHub:
    """Making one checks the settings and sends nothing. Paths start below /repos/OWNER/NAME."""

    def __init__(self, env: Mapping[str, str], folder: Path) -> None:
        token = read_key(env, "GITHUB_TOKEN") or read_key(env, "GH_TOKEN")
        if not token:
            raise BruntError("There is no GitHub token. Set GITHUB_TOKEN.")
        base = split_url(env.get("GITHUB_API_URL") or "https://api.github.com", "GITHUB_API_URL")
        self._endpoint = Endpoint(
            base, "", variable="GITHUB_API_URL", key=token, headers={}, env=env
        )
        self.repository = _repository(env, folder)
        headers = {
            "authorization": f"Bearer {token}",
            "accept": "application/vnd.github+json",
            "x-github-api-version": "2022-11-28",
            "user-agent": f"brunt/{__version__}",
        }
        try:
            with usable_proxy():
                self._http = httpx.Client(
                    headers=headers, timeout=_TIMEOUT, **route(self._endpoint, env)
                )
        except ProviderError as error:
            raise BruntError(f"Cannot reach GitHub: {self.quote(str(error))}.") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def get(self, shape: type[Shape], path: str, **query: str | int) -> Shape:
        return self._parse(shape, self._call("GET", self._url(path, query)))

    def send(self, shape: type[Shape], method: str, path: str, body: Mapping[str, Any]) -> Shape:
        return self._parse(shape, self._call(method, self._url(path, {}), body))

    def pages(self, shape: type[Shape], path: str, **query: str) -> Iterator[Shape]:
        """Every item of a list. One that does not exist, as before a first upload, is empty."""
        for page in count(1):
            url = self._url(path, {**query, "per_page": 100, "page": page})
            try:
                response = self._call("GET", url)
            except GitHubError as error:
                if error.status == 404 and page == 1:
                    return
                raise
            yield from self._parse(list[shape], response)  # type: ignore[valid-type]
            if "next" not in response.links:
                return

    def own_login(self) -> str | None:
        """Whom the token's comments appear under. None for an app that GitHub does not name."""
        root = self._endpoint.shown
        with unless_denied():
            return self._parse(User, self._call("GET", httpx.URL(f"{root}/user"))).login
        # An app's token has no user, and only GraphQL names its bot.
        with unless_denied():
            url = httpx.URL(f"{root.removesuffix('/v3')}/graphql")
            answer = self._parse(_Query, self._call("POST", url, {"query": "{viewer{login}}"}))
            if answer.data:
                return f"{answer.data['viewer'].login.removesuffix('[bot]')}[bot]"
        return None

    def quote(self, words: str) -> str:
        """GitHub's words, fit for a message."""
        return self._endpoint.quote(words)

    def _url(self, path: str, query: Mapping[str, str | int]) -> httpx.URL:
        return httpx.URL(f"{self._endpoint.shown}/repos/{self.repository}{path}", params=query)

    def _call(self, method: str, url: httpx.URL, body: object = None) -> httpx.Response:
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
            raise GitHubError(
                f"Cannot reach {self._endpoint.shown} ({self.quote(str(error) or 'timed out')}). "
                "Check GITHUB_API_URL, and SSL_CERT_FILE if a private CA signs it.",
                wait=_PAUSE if isinstance(error, httpx.ConnectError) else pause,
            ) from None
        if response.is_success:
            return response
        status, limit = response.status_code, _rate_limit(response)
        remedy = _REMEDIES.get(status, "") if limit is None else f"Try again in {limit:.0f} s."
        words = self.quote(_complaint(response))
        message = f"GitHub answered {status} to {method} {url.path} ({words}). {remedy}".strip()
        raise GitHubError(message, status, pause if status >= 500 else limit)

    def _parse(self, shape: type[Shape], response: httpx.Response) -> Shape:
        try:
            return TypeAdapter(shape).validate_json(response.content)
        except ValidationError:
            raise GitHubError(
                f"The answer to {response.url.path} is not GitHub's. Check GITHUB_API_URL."
            ) from None


@contextmanager
def unless_denied() -> Iterator[None]:
    try:
        yield
    except GitHubError as error:
        if not error.denied:
            raise


def _wait(error: BaseException | None) -> float:
    wait = error.wait if isinstance(error, GitHubError) else None
    return float("inf") if wait is None else wait


def _origin(url: httpx.URL) -> tuple[str, bytes]:
    return url.scheme, url.netloc


def _rate_limit(response: httpx.Response) -> float | None:
    """How long to wait, if this is a rate limit."""
    headers = response.headers
    if response.status_code not in (403, 429):
        return None
    if (after := headers.get("retry-after", "")).isdecimal():
        return float(after)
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


def _repository(env: Mapping[str, str], folder: Path) -> str:
    if named := env.get("GITHUB_REPOSITORY"):
        if not re.fullmatch(_REPOSITORY, named, re.ASCII):
            raise BruntError("GITHUB_REPOSITORY is not valid. Give it as OWNER/NAME.")
        return named
    # The remote is never shown, as it may hold a password.
    remote = Git(folder, env).line("config", "--get", "remote.origin.url")
    found = _REMOTE.fullmatch(remote.rstrip("/").removesuffix(".git"))
    if not found:
        raise BruntError("Cannot tell the GitHub repository. Set GITHUB_REPOSITORY to OWNER/NAME.")
    api = urlsplit(env.get("GITHUB_API_URL", "")).hostname
    if not api and found[1].lower() not in ("github.com", "ssh.github.com"):
        raise BruntError(
            f"The origin remote is on {found[1]}, not github.com. Set GITHUB_API_URL to that "
            "server's API, or GITHUB_REPOSITORY to OWNER/NAME."
        )
    return found[2]
