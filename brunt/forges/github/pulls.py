"""Pull requests and commits, as GitHub knows them."""

from collections.abc import Mapping
from pathlib import Path

from brunt.forges.api import unless_denied
from brunt.forges.forge import PullRequest
from brunt.forges.github.client import GitHub
from brunt.report.value import Value


class Link(Value):
    html_url: str


class _Comparison(Value):
    status: str


def open_pull_request(
    env: Mapping[str, str], repo_root: Path, *, head: str, base: str, title: str, body: str
) -> str:
    """Gives its URL. `head` is a branch that is already pushed. Raises BruntError."""
    with GitHub(env, repo_root) as github:
        wanted = {"head": head, "base": base, "title": title, "body": body}
        return github.send(Link, "POST", "/pulls", wanted).html_url


def find_pull_request(github: GitHub, number: int) -> PullRequest | None:
    """None if GitHub does not show it to this token."""
    with unless_denied():
        return github.get(PullRequest, f"/pulls/{number}")
    return None


def is_ancestor(github: GitHub, older: str, newer: str) -> bool:
    if older == newer:
        return True
    return github.get(_Comparison, f"/compare/{older}...{newer}", per_page=1).status == "ahead"


def starts_early_enough(github: GitHub, base_commit: str | None, pull: PullRequest) -> bool:
    """Whether a scan from this commit to the pull request's head leaves out none of its commits."""
    return base_commit is None or is_ancestor(github, base_commit, pull.base.sha)
