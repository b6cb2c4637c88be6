"""Files that git-crypt and its like encrypt in git, and leave in the clear on disk."""

import re
from collections.abc import Sequence

from brunt.repo.git import Git

_ENCRYPTING_FILTER = re.compile(r"crypt|sops|strongbox|vault|gpg|\bage\b")


def is_encrypting(filter_name: str) -> bool:
    return bool(_ENCRYPTING_FILTER.search(filter_name))


def encrypted_paths(git: Git, paths: Sequence[str]) -> list[str]:
    filters = git.attribute("filter", paths)
    return [path for path, name in filters.items() if is_encrypting(name)]
