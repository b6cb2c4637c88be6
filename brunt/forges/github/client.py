"""GitHub's API, for the repository that the environment or the remote names."""

import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar
from urllib.parse import urlsplit

from pydantic import TypeAdapter, ValidationError

from brunt.credentials import read_key
from brunt.errors import BruntError
from brunt.forges.api import ForgeApi, ForgeError, Shape, unless_denied
from brunt.forges.forge import Author, PullRequest
from brunt.repo.git import Git
from brunt.report.value import Value

_REPOSITORY = r"[\w-][\w.-]*/(?!\.\.?$)[\w.-]+"
_REMOTE = re.compile(rf"(?:\w+://)?(?:[^/]*@)?([\w.-]+)(?::\d+)?[:/]({_REPOSITORY})", re.ASCII)


class _GraphQLAnswer(Value):
    data: dict[str, Any] | None = None
    errors: tuple[dict[str, Any], ...] = ()


class Link(Value):
    html_url: str


class _CompareResult(Value):
    status: str


class GitHub(ForgeApi):
    name, variable, default_url = "GitHub", "GITHUB_API_URL", "https://api.github.com"
    remedies: ClassVar = {
        401: "Check GITHUB_TOKEN.",
        403: "Check the token's permissions; on a fork's pull request it can only read.",
        404: "Check the name, and that the token may see the repository.",
    }

    def __init__(self, env: Mapping[str, str], folder: Path) -> None:
        token = read_key(env, "GITHUB_TOKEN") or read_key(env, "GH_TOKEN")
        if not token:
            raise BruntError("There is no GitHub token. Set GITHUB_TOKEN.")
        self.repository = _repository(env, folder)
        headers = {
            "authorization": f"Bearer {token}",
            "accept": "application/vnd.github+json",
            "x-github-api-version": "2022-11-28",
        }
        super().__init__(env, token, headers, f"/repos/{self.repository}")

    def graphql(self, shape: type[Shape], query: str, **variables: object) -> Shape:
        """GraphQL refuses a request with status 200 and errors, which is raised as a 403."""
        url = f"{self.root.removesuffix('/v3')}/graphql"
        answer = self.call(_GraphQLAnswer, "POST", url, {"query": query, "variables": variables})
        with suppress(ValidationError):
            if not answer.errors:
                return TypeAdapter(shape).validate_python(answer.data)
        words = self.quote("; ".join(str(e.get("message")) for e in answer.errors) or "no data")
        raise ForgeError(f"GitHub's GraphQL API refused ({words}).", 403)

    def own_login(self) -> str | None:
        """Whom the token's comments appear under. None for an app that GitHub does not name."""
        with unless_denied():
            return self.call(Author, "GET", f"{self.root}/user").name
        # An app's token has no user, and only GraphQL names its bot.
        with unless_denied():
            viewer = self.graphql(dict[str, Author], "{viewer{login}}").get("viewer")
            return f"{viewer.name.removesuffix('[bot]')}[bot]" if viewer else None
        return None

    def find_pull_request(self, number: int) -> PullRequest | None:
        """None if GitHub does not show it to this token."""
        with unless_denied():
            return self.get(PullRequest, f"/pulls/{number}")
        return None

    def is_ancestor(self, older: str | None, newer: str) -> bool:
        """None stands for the empty tree, from which a scan of a first commit starts."""
        if older in (None, newer):
            return True
        return self.get(_CompareResult, f"/compare/{older}...{newer}", per_page=1).status == "ahead"


def open_pull_request(
    env: Mapping[str, str], repo_root: Path, *, head: str, base: str, title: str, body: str
) -> str:
    """Gives its URL. `head` is a branch that is already pushed. Raises BruntError."""
    with GitHub(env, repo_root) as github:
        wanted = {"head": head, "base": base, "title": title, "body": body}
        return github.send(Link, "POST", "/pulls", wanted).html_url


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
