"""What brunt needs of a forge. GitLab's merge requests are pull requests here."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated, Protocol

from pydantic import AliasChoices, Field

from brunt.report.value import Value

Sha = Annotated[str, Field(pattern=r"^[0-9a-f]{40,64}$")]
Hunks = dict[str, list[range]]  # the head's lines that the forge's diff shows, by path

HUNK = re.compile(r"^@@ -(\d+)\S* \+(\d+)(?:,(\d+))? @@", re.MULTILINE)


class Commit(Value):
    sha: Sha


class Label(Value):
    name: str


class PullRequest(Value):
    number: int
    base: Commit
    head: Commit
    title: str | None = None
    body: str | None = None
    labels: tuple[Label, ...] | None = None  # None where the forge does not say

    @property
    def text(self) -> str:
        """The title and body, without HTML comments, which templates are full of."""
        body = re.sub(r"<!--.*?(-->|\Z)", "", self.body or "", flags=re.DOTALL)
        return f"{self.title or ''}\n{body}".strip()

    @property
    def range(self) -> str:
        """It ends at the head, not at the merge that CI checks out, whose line numbers differ."""
        return f"{self.base.sha}..{self.head.sha}"

    def lacks_label(self, name: str) -> bool:
        names = [each.name.casefold() for each in self.labels or ()]
        return self.labels is not None and name.casefold() not in names


class Author(Value):
    """It reads a user as GitHub or GitLab gives one."""

    name: str = Field(validation_alias=AliasChoices("login", "username"))
    id: int | None = None


class Comment(Value):
    id: int
    body: str = ""
    # None for a deleted account.
    author: Author | None = Field(None, validation_alias=AliasChoices("author", "user"))


@dataclass(frozen=True)
class Thread:
    """A discussion on a line of the diff, begun by brunt."""

    id: str
    body: str
    path: str
    line: int | None  # the first line, or None once a push has changed it
    commit: str | None  # in which the line is counted
    is_resolved: bool = False
    replies: tuple[Comment, ...] = ()


@dataclass(frozen=True)
class NewThread:
    fingerprint: str
    path: str
    line: int
    end_line: int
    body: str


class Forge(Protocol):
    """One pull request. Each method may raise ForgeError."""

    title: str  # such as "pull request 12"
    suggestion: str  # the language of a suggestion's fence; `{more}` is its lines after the first

    def pull_request(self) -> PullRequest | None:
        """None if the forge does not show it to this token."""

    def own_comments(self) -> list[Comment]: ...

    def own_threads(self) -> list[Thread]: ...

    def hunks(self) -> Hunks: ...

    def may_write(self, author: Author) -> bool: ...

    def labelled_by(self, label: str, commit: str) -> Author | None:
        """Who added this label while this commit was the head, if the forge can tell."""

    def covers_all_commits(self, base_commit: str | None, pull: PullRequest) -> bool: ...

    def post_threads(self, threads: Sequence[NewThread], commit: str, lead: str) -> Iterable[str]:
        """Gives the fingerprints of the threads that were posted."""

    def set_resolved(self, thread: Thread, is_resolved: bool) -> None: ...

    def put_comment(self, body: str, replacing: int | None) -> str:
        """Gives its URL."""


def hunk_ranges(diff: str) -> list[range]:
    return [
        range(int(start), int(start) + int(length or 1)) for _, start, length in HUNK.findall(diff)
    ]
