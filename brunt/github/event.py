"""What a GitHub Actions run was started for."""

from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote

from pydantic import ValidationError

from brunt.errors import BruntError
from brunt.github.client import GitHub, User
from brunt.github.pulls import PullRequest, Sha
from brunt.repo.git import Git
from brunt.report.value import Value


class _Label(Value):
    name: str


class _MergeGroup(Value):
    base_sha: Sha
    head_sha: Sha


class _Repository(Value):
    default_branch: str | None = None


class _Access(Value):
    permission: str


class Event(Value):
    action: str | None = None
    label: _Label | None = None
    sender: User | None = None
    pull_request: PullRequest | None = None
    merge_group: _MergeGroup | None = None
    ref: str | None = None
    before: Sha | None = None
    after: Sha | None = None
    repository: _Repository = _Repository()

    def range(self, git: Git) -> str | None:
        """The commits that the event brings, if it brings any."""
        if self.pull_request:
            return self.pull_request.range
        if self.merge_group:
            return f"{self.merge_group.base_sha}..{self.merge_group.head_sha}"
        if not (self.before and self.after and self.after.strip("0")):
            return None
        if git.resolve(self.before):
            return f"{self.before}..{self.after}"
        # A new branch has no earlier tip, and a forced push leaves it out of the clone.
        default = self.repository.default_branch
        if default and self.ref != f"refs/heads/{default}":
            return f"origin/{default}..{self.after}"
        is_first_push = not self.before.strip("0")
        return f"{git.empty_tree() if is_first_push else self.before}..{self.after}"

    def adds_label(self, name: str) -> bool:
        """Only the event that adds it counts: the label stays, but later commits were not seen."""
        added = self.label.name if self.label and self.action == "labeled" else ""
        return bool(added) and added.casefold() == name.casefold()

    def sent_by_maintainer(self, github: GitHub) -> bool:
        """Adding a label takes only triage access, which is less than changing the policy takes."""
        if self.sender is None:
            return False
        access = github.get(_Access, f"/collaborators/{quote(self.sender.login)}/permission")
        return access.permission in ("admin", "write")  # `maintain` is reported as `write`


def read_event(env: Mapping[str, str]) -> Event:
    """An empty one outside Actions."""
    if not (path := env.get("GITHUB_EVENT_PATH")):
        return Event()
    try:
        return Event.model_validate_json(Path(path).read_bytes())
    except (OSError, ValidationError):
        raise BruntError(
            f"GITHUB_EVENT_PATH names {path}, which holds no GitHub event. Unset the variable."
        ) from None
