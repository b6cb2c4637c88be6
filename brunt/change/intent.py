"""What a change's author says that it is for. It is as untrusted as the code."""

import re

from brunt.change.listing import Listing
from brunt.text import decode, split_lines

_MOST_COMMITS = 50
_MOST_CHARACTERS = 20_000  # of each text, before it is masked and cut
# Trailers such as `Signed-off-by: NAME <ADDRESS>` name people, and say nothing of the change.
_NAMES_A_PERSON = re.compile(r"[\w-]+-by:|[\w-]+: [^<]*+<[^<>@\s]++@[^<>\s]++>\s*$", re.IGNORECASE)


def commit_messages(listing: Listing) -> list[str]:
    """Oldest first. A patch, an audit and staged work have none."""
    if listing.kind not in ("range", "working-tree") or not listing.head_commit:
        return []
    since = [f"^{listing.base.commit}"] if listing.base.commit else []
    output = listing.head.git.run(
        *("rev-list", "--no-merges", "--reverse", f"--max-count={_MOST_COMMITS}"),
        *("--encoding=UTF-8", "--format=%x00%B%x00", listing.head_commit, *since, "--"),
    )
    return decode(output).split("\0")[1::2]


def tidy(text: str) -> str:
    lines = split_lines(text[:_MOST_CHARACTERS])
    return "\n".join(line for line in lines if line.strip() and not _NAMES_A_PERSON.match(line))
