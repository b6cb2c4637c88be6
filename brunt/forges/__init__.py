"""Reviews on pull requests. What to post is decided once; GitHub and GitLab carry it out."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

_CI_VARIABLES = ("GITHUB_EVENT_PATH", "GITLAB_CI", "CI_MERGE_REQUEST_IID")


class CIOptions(NamedTuple):
    """What a scan is to do on a forge. It stands here so that it can be read without httpx."""

    say: Callable[[str, str], None]  # shows a message with a label, such as "warning"
    comment: bool = False
    number: int | None = None  # of the pull request, if the CI event is not to name it
    trust_label: str | None = None

    def applies_in(self, env: Mapping[str, str]) -> bool:
        return bool(self.comment or self.number or any(map(env.get, _CI_VARIABLES)))
