"""Which commits to scan, in CI or for a pull request."""

import re
from dataclasses import replace

from brunt.errors import BruntError
from brunt.forges.forge import PullRequest
from brunt.forges.trigger import Trigger
from brunt.pipeline.job import Target
from brunt.repo.git import Git


def choose_target(
    target: Target, trigger: Trigger, number: int | None
) -> tuple[Target, PullRequest | None]:
    """With its range and stated intent. `number` is the pull request to comment on, if any."""
    if target.staged or target.patch is not None:
        if number:
            raise BruntError("--pr-comment needs commits. Leave out --staged and --patch.")
        return target, None
    git, pull, given = Git.discover(target.folder, trigger.env), trigger.pull, target.range
    # A comment's event names its pull request, but not the commits.
    is_unplaced = given is None and not pull and trigger.event and trigger.event.issue
    if wanted := number or (is_unplaced and trigger.number):
        pull = trigger.pull_request(wanted)
    if trigger.is_queued and not trigger.pull:
        chosen = given or trigger.range(git)
    elif given is None:
        chosen = pull.range if pull else trigger.range(git)
    else:
        chosen = _ending_at_head(given, pull, git) if pull and number else given
    from_event, text = given is None and chosen is not None, pull.text if pull else ""
    return replace(target, range=chosen, from_event=from_event, pull_request_text=text), pull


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
    return f"{start or 'HEAD'}..{pull.head.sha}"
