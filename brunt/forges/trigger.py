"""Where a scan runs: which forge, which pull request, and what the CI run was started for."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from brunt.errors import BruntError
from brunt.forges import gitlab
from brunt.forges.forge import Forge, PullRequest
from brunt.forges.github.client import GitHub
from brunt.forges.github.event import Event, read_event
from brunt.forges.github.forge import GitHubPullRequest
from brunt.repo.git import Git


@dataclass(frozen=True)
class Trigger:
    """What started the run. Outside CI it says nothing."""

    env: Mapping[str, str]
    number: int | None  # of the pull request that it concerns
    pull: PullRequest | None  # if it also gives that one's commits
    range: Callable[[Git], str | None]  # for when it gives none
    is_queued: bool = False  # in a merge queue, where a scan reads its pull request but never posts
    event: Event | None = None  # None on GitLab

    @contextmanager
    def forge(self, number: int) -> Iterator[Forge]:
        if self.event is None:
            with gitlab.GitLab(self.env) as api:
                yield gitlab.GitLabMergeRequest(api, number)
        else:
            with GitHub(self.env, Path.cwd()) as github:
                yield GitHubPullRequest(github, number, self.event)

    def pull_request(self, number: int) -> PullRequest:
        with self.forge(number) as forge:  # a missing token stops the scan before it costs
            own = self.pull if self.pull and self.pull.number == number else None
            if pull := own or forge.pull_request():
                return pull
        raise BruntError(
            f"This token cannot see {forge.title} (403 or 404). Check the number, the "
            "repository, and that the token may read pull requests."
        )


def read_trigger(env: Mapping[str, str]) -> Trigger:
    if gitlab.is_on_gitlab(env):
        number = env.get("CI_MERGE_REQUEST_IID", "")
        return Trigger(
            env,
            int(number) if number.isdecimal() else None,
            gitlab.pipeline_request(env),
            lambda _: gitlab.pushed_range(env),
            is_queued=env.get("CI_MERGE_REQUEST_EVENT_TYPE") == "merge_train",
        )
    event = read_event(env)
    return Trigger(env, event.number, event.pull, event.range, bool(event.merge_group), event)
