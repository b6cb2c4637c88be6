"""The paths that a repository keeps out of review: ignore patterns and generated files."""

import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from posixpath import basename

from brunt.change.git import Git
from brunt.change.listing import Listing
from brunt.change.load import Exclusion
from brunt.errors import BruntError
from brunt.policy.config import leaves_repository
from brunt.policy.trust import Trust

_ATTRIBUTE = "linguist-generated"


def load_exclusion(listing: Listing, trust: Trust, patterns: Sequence[str]) -> Exclusion:
    generated = _generated_paths(listing, trust)
    ignored = _ignore_patterns(patterns) if patterns else lambda path: None

    def excluded(path: str) -> str | None:
        return f"marked {_ATTRIBUTE} in .gitattributes" if path in generated else ignored(path)

    return excluded


def _ignore_patterns(patterns: Sequence[str]) -> Exclusion:
    from pathspec import GitIgnoreSpec

    try:
        spec = GitIgnoreSpec.from_lines([re.sub(r"^\./", "/", pattern) for pattern in patterns])
    except ValueError as error:
        raise BruntError(f"In 'ignore': {error}. Write patterns as in .gitignore.") from None

    def ignored(path: str) -> str | None:
        result = spec.check_file(path)
        if not result.include or result.index is None:
            return None
        return f"ignored by the pattern {patterns[result.index]}"

    return ignored


def _generated_paths(listing: Listing, trust: Trust) -> frozenset[str]:
    """git itself matches the attribute files, in a scratch repository that holds only them."""
    names = [path for path in trust.paths if basename(path) == ".gitattributes"]
    files = trust.read([name for name in names if not leaves_repository(name)])
    if not any(_ATTRIBUTE.encode() in data for data in files.values()):
        return frozenset()
    paths = [path for delta in listing.deltas for path in (delta.path, delta.old_path) if path]
    asked = "".join(f"{path}\0" for path in paths if not leaves_repository(path))
    with tempfile.TemporaryDirectory(prefix="brunt-") as scratch:
        git = Git.isolated(Path(scratch), listing.base.git.env)
        git.run("init", "-q", "--template=")
        for name, data in files.items():
            if ".git" not in name.lower().split("/"):
                Path(scratch, name).parent.mkdir(parents=True, exist_ok=True)
                Path(scratch, name).write_bytes(data)
        answer = git.run("check-attr", "-z", "--stdin", _ATTRIBUTE, stdin=asked.encode())
    fields = answer.decode().split("\0")
    values = zip(fields[0::3], fields[2::3], strict=False)
    return frozenset(path for path, value in values if value in ("set", "true"))
