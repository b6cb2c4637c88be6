"""A pull request on GitHub, as a Forge."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any
from urllib.parse import quote

from pydantic import AliasPath, Field

from brunt.forges.api import ForgeError, unless_denied
from brunt.forges.forge import Author, Comment, Hunks, NewThread, PullRequest, Thread, hunk_ranges
from brunt.forges.github.client import GitHub, Link
from brunt.forges.github.event import ActionsEvent
from brunt.report.value import Value

# Only GraphQL knows threads, and whether they are resolved.
_THREADS = """query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    reviewThreads(first: 100, after: $after) {
      pageInfo { hasNextPage endCursor }
      nodes { id isResolved comments(first: 1) { nodes { databaseId } } } } } } }"""
_RESOLVE = "mutation($threadId: ID!) { %s(input: {threadId: $threadId}) { thread { id } } }"
_LIST = ("repository", "pullRequest", "reviewThreads")


class _ReviewComment(Comment):
    in_reply_to_id: int | None = None
    path: str = ""
    commit_id: str | None = None
    line: int | None = None
    start_line: int | None = None


class _Permission(Value):
    permission: str


class _PullFile(Value):
    filename: str
    patch: str | None = None  # left out for a large or binary file


class _ThreadNode(Value):
    id: str
    is_resolved: bool = Field(False, validation_alias="isResolved")
    first: int = Field(0, validation_alias=AliasPath("comments", "nodes", 0, "databaseId"))


class _ThreadPage(Value):
    nodes: tuple[_ThreadNode, ...] = Field(validation_alias=AliasPath(*_LIST, "nodes"))
    has_more: bool = Field(False, validation_alias=AliasPath(*_LIST, "pageInfo", "hasNextPage"))
    end: str | None = Field(None, validation_alias=AliasPath(*_LIST, "pageInfo", "endCursor"))


class GitHubPullRequest:
    suggestion = "suggestion"

    def __init__(self, github: GitHub, number: int, event: ActionsEvent) -> None:
        self._github, self._number, self._event = github, number, event
        self.title = f"pull request {number}"

    def pull_request(self) -> PullRequest | None:
        return self._github.find_pull_request(self._number)

    def own_comments(self) -> list[Comment]:
        comments = self._github.pages(Comment, f"/issues/{self._number}/comments")
        return [each for each in comments if self._is_own(each.author)]

    def own_threads(self) -> list[Thread]:
        replies: dict[int | None, list[_ReviewComment]] = {}
        for each in self._github.pages(_ReviewComment, f"/pulls/{self._number}/comments"):
            replies.setdefault(each.in_reply_to_id, []).append(each)
        firsts = [each for each in replies.get(None, ()) if self._is_own(each.author)]
        nodes = {node.first: node for node in self._nodes()} if firsts else {}
        return [
            Thread(
                id=node.id,
                body=each.body,
                path=each.path,
                line=each.line and (each.start_line or each.line),
                commit=each.commit_id,
                is_resolved=node.is_resolved,
                replies=tuple(replies.get(each.id, ())),
            )
            for each in firsts
            for node in [nodes.get(each.id) or _ThreadNode.model_validate({"id": ""})]
        ]

    def hunks(self) -> Hunks:
        files = self._github.pages(_PullFile, f"/pulls/{self._number}/files", may_be_missing=True)
        return {file.filename: hunk_ranges(file.patch or "") for file in files}

    def may_write(self, author: Author) -> bool:
        access = self._github.get(_Permission, f"/collaborators/{quote(author.name)}/permission")
        return access.permission in ("admin", "write")  # `maintain` is reported as `write`

    def labelled_by(self, label: str, commit: str) -> Author | None:
        """Only the event that adds a label says which commit its sender saw."""
        pull, sender = self._event.pull_request, self._event.sender
        is_approval = pull and pull.head.sha == commit and self._event.adds_label(label)
        return sender if is_approval else None

    def covers_all_commits(self, base_commit: str | None, pull: PullRequest) -> bool:
        return self._github.is_ancestor(base_commit, pull.base.sha)

    def post_threads(self, threads: Sequence[NewThread], commit: str, lead: str) -> list[str]:
        comments = list(map(_inline, threads))
        review = {"commit_id": commit, "event": "COMMENT", "body": lead, "comments": comments}
        self._github.send(Value, "POST", f"/pulls/{self._number}/reviews", review)
        return [each.fingerprint for each in threads]

    def set_resolved(self, thread: Thread, is_resolved: bool) -> None:
        mutation = "resolveReviewThread" if is_resolved else "unresolveReviewThread"
        with unless_denied():
            if thread.id:
                self._github.graphql(Value, _RESOLVE % mutation, threadId=thread.id)
                return
        raise ForgeError("GitHub allows that only to a token with `contents: write`.")

    def put_comment(self, body: str, replacing: int | None) -> str:
        method, path = "POST", f"/issues/{self._number}/comments"
        if replacing:
            method, path = "PATCH", f"/issues/comments/{replacing}"
        return self._github.quote(self._github.send(Link, method, path, {"body": body}).html_url)

    @cached_property
    def _login(self) -> str | None:
        return self._github.own_login()

    def _is_own(self, user: Author | None) -> bool:
        """Anyone can write a comment that looks like ours, so the author decides."""
        if self._login is None:  # GitHub did not name our app: take any app's, but no person's
            return user is not None and user.name.endswith("[bot]")
        return user is not None and user.name == self._login

    def _nodes(self) -> Iterator[_ThreadNode]:
        owner, name = self._github.repository.split("/")
        asked: dict[str, object] = {"owner": owner, "name": name, "number": self._number}
        with unless_denied():
            while True:
                page = self._github.graphql(_ThreadPage, _THREADS, **asked)
                yield from page.nodes
                if not page.has_more:
                    return
                asked["after"] = page.end


def _inline(thread: NewThread) -> dict[str, Any]:
    comment = {"path": thread.path, "line": thread.end_line, "side": "RIGHT", "body": thread.body}
    start = {"start_line": thread.line, "start_side": "RIGHT"}
    return comment | (start if thread.end_line > thread.line else {})
