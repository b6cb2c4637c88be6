"""The paths that a repository keeps out of review: ignored, generated, encrypted and LFS files."""

import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from posixpath import basename

from brunt.change.listing import Listing, head_overlay
from brunt.patterns import compile_patterns
from brunt.policy.config import leaves_repository
from brunt.policy.trust import Trust
from brunt.repo.encrypted import is_encrypting
from brunt.repo.git import Git
from brunt.repo.reader import Exclusion

_ATTRIBUTE = "linguist-generated"


def load_exclusion(
    listing: Listing, trust: Trust, patterns: Sequence[str], elsewhere: Exclusion, folder: Path
) -> Exclusion:
    marked, ignored = _marked_paths(listing, trust), ignore_patterns(patterns)

    def excluded(path: str) -> str | None:
        return marked.get(path) or ignored(path) or elsewhere(path)

    if listing.kind != "patch" or not (inside := trust.spellings(folder)):
        return excluded
    # `git diff --relative` and `diff -u` write paths that start at the current folder.
    patched = head_overlay(listing.deltas).keys()
    return lambda path: (
        excluded(path) or (excluded(f"{inside[-1]}/{path}") if path in patched else None)
    )


def ignore_patterns(patterns: Sequence[str]) -> Exclusion:
    if not patterns:
        return lambda path: None
    spec = compile_patterns(patterns)

    def ignored(path: str) -> str | None:
        result = spec.check_file(path)
        if not result.include or result.index is None:
            return None
        return f"ignored by the pattern {patterns[result.index]}"

    return ignored


def _marked_paths(listing: Listing, trust: Trust) -> dict[str, str]:
    """git itself matches the attribute files, in a scratch repository that holds only them."""
    names = [path for path in trust.paths if basename(path) == ".gitattributes"]
    files = trust.read([name for name in names if not leaves_repository(name)])
    if not any(re.search(rb"linguist-generated|filter=", data) for data in files.values()):
        return {}
    moved = [path for delta in listing.deltas for path in (delta.path, delta.old_path) if path]
    paths = [path for path in {*moved, *listing.head.files} if not leaves_repository(path)]
    with tempfile.TemporaryDirectory(prefix="brunt-") as scratch:
        git = Git.isolated(Path(scratch), listing.base.git.env)
        git.run("init", "-q", "--template=")
        for name, data in files.items():
            if ".git" not in name.lower().split("/"):
                Path(scratch, name).parent.mkdir(parents=True, exist_ok=True)
                Path(scratch, name).write_bytes(data)
        generated, filters = git.attribute(_ATTRIBUTE, paths), git.attribute("filter", paths)
    marked = {}
    for path in filters:
        if is_encrypting(filters[path]):
            marked[path] = "encrypted in git, withheld"
        elif filters[path] == "lfs":
            marked[path] = "stored in Git LFS"
        elif generated[path] in ("set", "true"):
            marked[path] = f"marked {_ATTRIBUTE} in .gitattributes"
    return marked
