"""What started a CI run, and which commits that asks brunt to scan."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from brunt.errors import BruntError
from brunt.forges import gitlab
from brunt.forges.forge import PullRequest
from brunt.forges.github.event import ActionsEvent, read_event
from brunt.repo.git import Git


@dataclass(frozen=True)
class Trigger:
    """Outside CI, it names no pull request and no range."""

    number: int | None  # of the pull request that the run concerns
    pull: PullRequest | None  # if the event also gives that pull request's commits
    range: Callable[[Git], str | None]  # for a run that concerns no pull request
    is_queued: bool  # in a merge queue, where a scan reads its pull request but never posts
    event: ActionsEvent | None = None  # None on GitLab

    def choose_range(
        self, given: str | None, pull: PullRequest | None, git: Git, will_comment: bool
    ) -> str | None:
        if self.is_queued and not self.pull:  # GitHub's queue tests a commit of its own
            return given or self.range(git)
        if given is None:
            return pull.range if pull else self.range(git)
        return _ending_at_head(given, pull, git) if pull and will_comment else given


def read_trigger(env: Mapping[str, str]) -> Trigger:
    if gitlab.is_on_gitlab(env):
        number = env.get("CI_MERGE_REQUEST_IID", "")
        return Trigger(
            int(number) if number.isdecimal() else None,
            gitlab.pipeline_request(env),
            lambda _: gitlab.pushed_range(env),
            is_queued=env.get("CI_MERGE_REQUEST_EVENT_TYPE") == "merge_train",
        )
    event = read_event(env)
    return Trigger(event.number, event.pull, event.range, bool(event.merge_group), event)


def _ending_at_head(spec: str, pull: PullRequest, git: Git) -> str:
    """Comments land by line number, so a range that the user gave must end at the right commit."""
    ends = re.fullmatch(r"(.*?)(?:\.\.\.?(.*))?", spec, re.DOTALL)
    assert ends is not None
    start, end = (f"{spec[:-2]}^", spec[:-2]) if spec.endswith("^!") else ends.groups()
    end = end or "HEAD"
    # CI may check out a merge of the pull request, with its head as the second parent.
    if pull.head.sha not in (git.resolve(end), git.resolve(f"{end}^2")):
        raise BruntError(
            f"'{spec}' does not end at pull request {pull.number}'s head, {pull.head.sha[:12]}, "
            "so comments would land on the wrong lines. Leave the range out."
        )
    return f"{start}..{pull.head.sha}"
