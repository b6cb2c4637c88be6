"""Pull requests and commits, as GitHub knows them."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from pydantic import Field

from brunt.github.client import GitHub, User, unless_denied
from brunt.report.value import Value

Sha = Annotated[str, Field(pattern=r"^[0-9a-f]{40,64}$")]


class Commit(Value):
    sha: Sha


class PullRequest(Value):
    number: int
    base: Commit
    head: Commit
    title: str | None = None
    body: str | None = None

    @property
    def text(self) -> str:
        """Less its HTML comments, which templates are full of and readers never see."""
        body = re.sub(r"<!--.*?(-->|\Z)", "", self.body or "", flags=re.DOTALL)
        return f"{self.title or ''}\n{body}".strip()

    @property
    def range(self) -> str:
        """Up to its own head, not the merge that Actions checks out: lines must be the head's."""
        return f"{self.base.sha}..{self.head.sha}"


class Page(Value):
    html_url: str


class Comment(Value):
    id: int
    user: User | None = None  # none for a deleted account
    body: str = ""
    path: str | None = None
    commit_id: str | None = None  # the commit in which its lines are counted
    line: int | None = None  # none once its line has changed
    start_line: int | None = None


class _Comparison(Value):
    status: str


def open_pull_request(
    env: Mapping[str, str], repo_root: Path, *, head: str, base: str, title: str, body: str
) -> str:
    """Gives its URL. `head` is a branch that is already pushed. Raises BruntError."""
    with GitHub(env, repo_root) as github:
        wanted = {"head": head, "base": base, "title": title, "body": body}
        return github.send(Page, "POST", "/pulls", wanted).html_url


def get_pull_request(github: GitHub, number: int) -> PullRequest:
    return github.get(PullRequest, f"/pulls/{number}")


def find_pull_request(github: GitHub, number: int) -> PullRequest | None:
    """None if GitHub does not show it to this token."""
    with unless_denied():
        return get_pull_request(github, number)
    return None


def own_comments(github: GitHub, path: str, login: str | None) -> list[Comment]:
    """Anyone can write a comment that looks like ours, so the author decides."""

    def is_own(user: User | None) -> bool:
        if login is None:  # any but a person's
            return user is None or user.login.endswith("[bot]")
        return user is not None and user.login == login

    return [each for each in github.pages(Comment, path) if is_own(each.user)]


def is_ancestor(github: GitHub, older: str, newer: str) -> bool:
    if older == newer:
        return True
    return github.get(_Comparison, f"/compare/{older}...{newer}", per_page=1).status == "ahead"


def starts_early_enough(github: GitHub, base_commit: str | None, pull: PullRequest) -> bool:
    """Whether a scan from this commit to the pull request's head leaves out none of its commits."""
    return base_commit is None or is_ancestor(github, base_commit, pull.base.sha)
