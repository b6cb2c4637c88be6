"""GitLab: the range of a pipeline, and a merge request as a Forge."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from typing import Any, ClassVar
from urllib.parse import quote

from pydantic import ValidationError

from brunt.credentials import read_key
from brunt.errors import BruntError
from brunt.forges.api import ForgeApi, ForgeError, unless_denied
from brunt.forges.forge import (
    HUNK,
    Author,
    Comment,
    Commit,
    Hunks,
    Label,
    NewThread,
    PullRequest,
    Sha,
    Thread,
    hunk_ranges,
)
from brunt.report.value import Value

_DEVELOPER = 30  # the lowest access level that may push


class _Position(Value):
    head_sha: str | None = None
    new_path: str | None = None
    new_line: int | None = None


class _Note(Comment):
    system: bool = False
    resolved: bool | None = None
    position: _Position | None = None


class _Discussion(Value):
    id: str
    notes: tuple[_Note, ...] = ()


class _DiffVersion(Value):
    base_commit_sha: Sha
    start_commit_sha: Sha
    head_commit_sha: Sha
    created_at: datetime | None = None


class _MergeRequest(Value):
    title: str | None = None
    description: str | None = None
    web_url: str = ""


class _FileDiff(Value):
    old_path: str
    new_path: str
    diff: str = ""


class _LabelEvent(Value):
    action: str
    created_at: datetime
    label: Label | None = None
    user: Author | None = None


class _Member(Value):
    access_level: int


def is_on_gitlab(env: Mapping[str, str]) -> bool:
    """GitLab's CI can also build a repository that lives on GitHub."""
    has_github = any(map(env.get, ("GITHUB_TOKEN", "GH_TOKEN", "GITHUB_EVENT_PATH")))
    has_gitlab = any(map(env.get, ("GITLAB_CI", "GITLAB_TOKEN")))
    return bool(env.get("CI_MERGE_REQUEST_IID")) or (has_gitlab and not has_github)


def pipeline_request(env: Mapping[str, str]) -> PullRequest | None:
    """The merge request that this pipeline is for, at the commit that it was started for."""
    # With merged results, the pipeline's own commit also holds the target branch's newer ones.
    head = env.get("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA") or env.get("CI_COMMIT_SHA")
    fields = {
        "number": env.get("CI_MERGE_REQUEST_IID"),
        "base": {"sha": env.get("CI_MERGE_REQUEST_DIFF_BASE_SHA")},
        "head": {"sha": head},
        "title": env.get("CI_MERGE_REQUEST_TITLE"),
        "body": env.get("CI_MERGE_REQUEST_DESCRIPTION"),
    }
    with suppress(ValidationError):
        return PullRequest.model_validate(fields)
    return None


def pushed_range(env: Mapping[str, str]) -> str | None:
    """Only for a push to the default branch. Other branches are compared with that branch."""
    branch, before = env.get("CI_COMMIT_BRANCH"), env.get("CI_COMMIT_BEFORE_SHA", "")
    is_push = branch and branch == env.get("CI_DEFAULT_BRANCH") and before.strip("0")
    return f"{before}..{env.get('CI_COMMIT_SHA', '')}" if is_push else None


class GitLab(ForgeApi):
    name, variable, default_url = "GitLab", "CI_API_V4_URL", "https://gitlab.com/api/v4"
    remedies: ClassVar = {
        401: "Check GITLAB_TOKEN; the job's own token cannot comment.",
        403: "GITLAB_TOKEN needs the `api` scope and the Developer role.",
        404: "Check CI_PROJECT_ID, and that the token may see the project.",
    }

    def __init__(self, env: Mapping[str, str]) -> None:
        if not (token := read_key(env, "GITLAB_TOKEN")):
            raise BruntError(
                "There is no GitLab token, and the job's own cannot comment. Set GITLAB_TOKEN to "
                "an access token with the `api` scope, in a variable that is not protected."
            )
        if not (project := env.get("CI_MERGE_REQUEST_PROJECT_ID") or env.get("CI_PROJECT_ID")):
            raise BruntError("Cannot tell the GitLab project. Set CI_PROJECT_ID to its id or path.")
        prefix = f"/projects/{quote(project, safe='')}"
        super().__init__(env, token, {"private-token": token}, prefix)


class GitLabMergeRequest:
    suggestion = "suggestion:-0+{more}"

    def __init__(self, gitlab: GitLab, number: int) -> None:
        self._gitlab, self._number, self._path = gitlab, number, f"/merge_requests/{number}"
        self.title = f"merge request {number}"
        self._diffs: dict[str, _FileDiff] = {}
        self._url = ""

    def pull_request(self) -> PullRequest | None:
        with unless_denied():
            request, version = self._gitlab.get(_MergeRequest, self._path), self._version()
            self._url = request.web_url
            return PullRequest(
                number=self._number,
                base=Commit(sha=version.base_commit_sha),
                head=Commit(sha=version.head_commit_sha),
                title=request.title,
                body=request.description,
            )
        return None

    def own_comments(self) -> list[Comment]:
        notes = self._gitlab.pages(_Note, f"{self._path}/notes", sort="asc")
        return [each for each in notes if self._is_own(each)]

    def own_threads(self) -> list[Thread]:
        return [
            Thread(
                id=each.id,
                body=first.body,
                path=place.new_path or "",
                line=place.new_line,
                commit=place.head_sha,
                is_resolved=bool(first.resolved),
                replies=tuple(note for note in each.notes[1:] if not note.system),
            )
            for each in self._gitlab.pages(_Discussion, f"{self._path}/discussions")
            for first in each.notes[:1]
            for place in [first.position or _Position()]
            if self._is_own(first)
        ]

    def hunks(self) -> Hunks:
        diffs = self._gitlab.pages(_FileDiff, f"{self._path}/diffs", may_be_missing=True)
        self._diffs = {each.new_path: each for each in diffs}
        return {path: hunk_ranges(each.diff) for path, each in self._diffs.items()}

    def may_write(self, author: Author) -> bool:
        return self._gitlab.get(_Member, f"/members/all/{author.id}").access_level >= _DEVELOPER

    def labelled_by(self, label: str, commit: str) -> Author | None:
        """A label starts no pipeline, so the times tell which commit its user saw."""
        events = self._gitlab.pages(_LabelEvent, f"{self._path}/resource_label_events")
        own = [e for e in events if e.label and e.label.name.casefold() == label.casefold()]
        last, version = max(own, key=lambda e: e.created_at, default=None), self._version()
        if not (last and last.user and last.action == "add" and version.created_at):
            return None
        has_seen_it = version.head_commit_sha == commit and last.created_at > version.created_at
        return last.user if has_seen_it else None

    def covers_all_commits(self, base_commit: str | None, pull: PullRequest) -> bool:
        if base_commit in (None, pull.base.sha):
            return True
        refs: dict[str, Any] = {"refs[]": [base_commit, pull.base.sha]}
        fork = self._gitlab.get(dict[str, Any], "/repository/merge_base", **refs)
        return bool(fork.get("id") == base_commit)

    def post_threads(self, threads: Sequence[NewThread], commit: str, lead: str) -> Iterator[str]:
        version, refused = self._version(), None
        for thread in threads:
            body = {"body": thread.body, "position": self._position(thread, version, commit)}
            try:
                self._gitlab.send(Value, "POST", f"{self._path}/discussions", body)
                yield thread.fingerprint
            except ForgeError as error:
                if error.status != 400:  # a 400 concerns only this thread's line
                    raise
                refused = error
        if refused:
            raise refused

    def set_resolved(self, thread: Thread, is_resolved: bool) -> None:
        path = f"{self._path}/discussions/{quote(thread.id, safe='')}"
        self._gitlab.send(Value, "PUT", path, {"resolved": is_resolved})

    def put_comment(self, body: str, replacing: int | None) -> str:
        method, path = ("PUT", f"/notes/{replacing}") if replacing else ("POST", "/notes")
        note = self._gitlab.send(_Note, method, self._path + path, {"body": body})
        return self._gitlab.quote(f"{self._url}#note_{note.id}")

    @cached_property
    def _user(self) -> Author:
        return self._gitlab.call(Author, "GET", f"{self._gitlab.root}/user")

    def _is_own(self, note: _Note) -> bool:
        return note.author is not None and note.author.id == self._user.id and not note.system

    def _version(self) -> _DiffVersion:
        for newest in self._gitlab.get(list[_DiffVersion], f"{self._path}/versions"):
            return newest
        raise ForgeError(f"GitLab has no diff for {self.title} yet. Run the job again.")

    def _position(self, thread: NewThread, version: _DiffVersion, commit: str) -> dict[str, Any]:
        diff = self._diffs.get(thread.path) or _FileDiff(old_path=thread.path, new_path=thread.path)
        old_line = _old_line(diff.diff, thread.line)
        return {
            "position_type": "text",
            "base_sha": version.base_commit_sha,
            "start_sha": version.start_commit_sha,
            "head_sha": commit,
            "old_path": diff.old_path,
            "new_path": diff.new_path,
            "new_line": thread.line,
        } | ({"old_line": old_line} if old_line else {})


def _old_line(diff: str, wanted: int) -> int | None:
    """GitLab wants both numbers of an unchanged line, and only the new one of an added line."""
    old = new = 0
    for row in diff.split("\n"):
        if found := HUNK.match(row):
            old, new = int(found[1]), int(found[2])
        elif row.startswith(" ") and new == wanted:
            return old
        else:
            old, new = old + row.startswith((" ", "-")), new + row.startswith((" ", "+"))
    return None
