"""Which commits to scan, in Actions or for a pull request."""

import re
from collections.abc import Mapping

from brunt.errors import BruntError
from brunt.github.client import GitHub
from brunt.github.event import Event
from brunt.github.pulls import PullRequest, get_pull_request
from brunt.pipeline.job import Target
from brunt.repo.git import Git


def choose_range(
    target: Target, event: Event, number: int | None, env: Mapping[str, str]
) -> str | None:
    """`number` is the pull request that will get comments, if one will."""
    if target.staged or target.patch is not None:
        if number:
            raise BruntError("--pr-comment needs commits. Leave out --staged and --patch.")
        return target.range
    git = Git.discover(target.folder, env)
    if not number and target.range is not None:
        return target.range
    if not number and (event.pull or not event.number):
        return event.range(git)
    with GitHub(env, target.folder) as github:  # a missing token stops the scan before it costs
        pull, number = event.pull, number or event.number
        if pull is None or pull.number != number:
            assert number is not None
            pull = get_pull_request(github, number)
    return pull.range if target.range is None else _ending_at_head(target.range, pull, git)


def _ending_at_head(spec: str, pull: PullRequest, git: Git) -> str:
    """Comments land by line number, so a range that the user gave must end at the right commit."""
    ends = re.fullmatch(r"(.*?)(?:\.\.\.?(.*))?", spec, re.DOTALL)
    assert ends is not None
    start, end = (f"{spec[:-2]}^", spec[:-2]) if spec.endswith("^!") else ends.groups()
    end = end or "HEAD"
    # Actions checks out a merge of the pull request, with its head as the second parent.
    if pull.head.sha not in (git.resolve(end), git.resolve(f"{end}^2")):
        raise BruntError(
            f"'{spec}' does not end at pull request {pull.number}'s head, {pull.head.sha[:12]}, "
            "so comments would land on the wrong lines. Leave the range out."
        )
    return f"{start or 'HEAD'}..{pull.head.sha}"
