"""What a GitHub Actions run was started for."""

import re
from collections.abc import Mapping
from pathlib import Path

from pydantic import AliasChoices, AliasPath, Field, ValidationError

from brunt.change.base import branch_ref, default_base
from brunt.errors import BruntError
from brunt.forges.forge import Author, Label, PullRequest, Sha
from brunt.repo.git import Git
from brunt.report.value import Value


class _MergeGroup(Value):
    base_sha: Sha
    head_sha: Sha
    head_ref: str = ""  # refs/heads/gh-readonly-queue/BRANCH/pr-NUMBER-SHA


class _Issue(Value):
    number: int
    pull_request: Value | None = None


class _RunPull(PullRequest):
    repository_id: int | None = Field(
        default=None, validation_alias=AliasPath("base", "repo", "id")
    )


class _WorkflowRun(Value):
    head_sha: Sha
    pull_requests: tuple[_RunPull, ...] = ()  # empty for a fork's pull request


class ActionsEvent(Value):
    action: str | None = None
    label: Label | None = None
    sender: Author | None = None
    pull_request: PullRequest | None = None
    merge_group: _MergeGroup | None = None
    issue: _Issue | None = None
    run: _WorkflowRun | None = Field(
        default=None, validation_alias=AliasChoices("workflow_run", "check_suite", "check_run")
    )
    ref: str | None = None
    before: Sha | None = None
    after: Sha | None = None
    repository_id: int | None = Field(default=None, validation_alias=AliasPath("repository", "id"))
    default_branch: str | None = Field(
        default=None, validation_alias=AliasPath("repository", "default_branch")
    )

    @property
    def pull(self) -> PullRequest | None:
        """The pull request, if the event gives its commits."""
        listed = self.run.pull_requests if self.run else ()
        # A run also lists the pull requests that other repositories have from its branch.
        own = [each for each in listed if each.repository_id in (None, self.repository_id)]
        return self.pull_request or (own[0] if len(own) == 1 else None)

    @property
    def number(self) -> int | None:
        """The number of the pull request that the event concerns."""
        if self.issue and self.issue.pull_request is not None:
            return self.issue.number
        if self.merge_group:
            found = re.search(r"/pr-(\d+)-\w+$", self.merge_group.head_ref)
            return int(found[1]) if found else None
        return self.pull.number if self.pull else None

    def range(self, git: Git) -> str | None:
        """The commits that the event brings; else the default branch, if it names that."""
        default = self.default_branch
        if self.pull:
            return self.pull.range
        if self.merge_group:
            return f"{self.merge_group.base_sha}..{self.merge_group.head_sha}"
        if self.run:
            head = self.run.head_sha
            return f"{branch_ref(git, default) if default else default_base(git, head).tip}..{head}"
        if not (self.before and self.after and self.after.strip("0")):
            return branch_ref(git, default) if default else None
        if git.resolve(self.before):
            return f"{self.before}..{self.after}"
        # A new branch has no earlier tip, and a forced push leaves it out of the clone.
        if default and self.ref != f"refs/heads/{default}":
            return f"{branch_ref(git, default)}..{self.after}"
        is_first_push = not self.before.strip("0")
        return f"{git.empty_tree() if is_first_push else self.before}..{self.after}"

    def adds_label(self, name: str) -> bool:
        added = self.label.name if self.label and self.action == "labeled" else ""
        return bool(added) and added.casefold() == name.casefold()


def read_event(env: Mapping[str, str]) -> ActionsEvent:
    """Outside Actions, the event is empty."""
    if not (path := env.get("GITHUB_EVENT_PATH")):
        return ActionsEvent()
    try:
        return ActionsEvent.model_validate_json(Path(path).read_bytes())
    except (OSError, ValidationError):
        raise BruntError(
            f"GITHUB_EVENT_PATH names {path}, which holds no GitHub event. Unset the variable."
        ) from None
