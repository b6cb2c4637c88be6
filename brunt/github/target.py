"""Which commits to scan, in Actions or for a pull request."""

import re
from collections.abc import Mapping
from dataclasses import replace

from brunt.errors import BruntError
from brunt.github.client import GitHub
from brunt.github.event import Event
from brunt.github.pulls import PullRequest, get_pull_request
from brunt.pipeline.job import Target
from brunt.repo.git import Git


def choose_target(
    target: Target, event: Event, number: int | None, env: Mapping[str, str]
) -> Target:
    """With its range and stated intent. `number` is the pull request to comment on, if any."""
    if target.staged or target.patch is not None:
        if number:
            raise BruntError("--pr-comment needs commits. Leave out --staged and --patch.")
        return target
    git, pull, given = Git.discover(target.folder, env), event.pull, target.range
    if number or (given is None and event.number and not pull):
        with GitHub(env, target.folder) as github:  # a missing token stops it before it costs
            wanted = number or event.number or 0
            pull = pull if pull and pull.number == wanted else get_pull_request(github, wanted)
    if given is None:
        chosen = pull.range if pull else event.range(git)
    else:
        chosen = _ending_at_head(given, pull, git) if pull and number else given
    from_event, text = given is None and chosen is not None, pull.text if pull else ""
    return replace(target, range=chosen, from_event=from_event, pull_request_text=text)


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
