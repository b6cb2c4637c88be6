"""The paths that a repository keeps out of review: ignored, generated, encrypted and LFS files."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from posixpath import basename

from brunt.change.listing import Listing, head_overlay
from brunt.change.load import IGNORED_BY_CHANGE
from brunt.errors import BruntError
from brunt.patterns import compile_patterns
from brunt.policy.config import leaves_repository, parse_ignore
from brunt.policy.trust import TrustedFiles
from brunt.repo.git import ENCRYPTING_FILTER, Git, GitError
from brunt.repo.limits import MAX_FILE_BYTES
from brunt.repo.reader import Exclusion
from brunt.repo.snapshot import Version, disk_version, read_versions, tree_files

_ATTRIBUTE = "linguist-generated"
_IGNORED = "ignored by the pattern {}"


def load_exclusion(
    listing: Listing,
    trust: TrustedFiles,
    patterns: Sequence[str],
    config_names: Sequence[str],
    folder: Path,
) -> Exclusion:
    """Besides `patterns`, every version of the settings files in `config_names` can withhold."""
    others = list(_other_versions_ignores(listing, trust, config_names)) if config_names else []
    marked: Exclusion = _marked_paths(listing, trust).get
    rules = [marked, ignore_patterns(patterns), *others]

    def excluded(path: str) -> str | None:
        for rule in rules:
            if reason := rule(path):
                return reason
        return None

    if listing.kind != "patch" or not (inside := trust.spellings(folder)):
        return excluded
    # `git diff --relative` and `diff -u` write paths that start at the current folder.
    patched = head_overlay(listing.deltas).keys()
    return lambda path: (
        excluded(path) or (excluded(f"{inside[-1]}/{path}") if path in patched else None)
    )


def ignore_patterns(patterns: Sequence[str], reason: str = _IGNORED) -> Exclusion:
    """In `reason`, `{}` stands for the pattern that matches."""
    if not patterns:
        return lambda path: None
    spec = compile_patterns(patterns)

    def ignored(path: str) -> str | None:
        result = spec.check_file(path)
        if not result.include or result.index is None:
            return None
        return reason.format(patterns[result.index])

    return ignored


def _other_versions_ignores(
    listing: Listing, trust: TrustedFiles, names: Sequence[str]
) -> Iterator[Exclusion]:
    """What the base ignores is skipped. What only an untrusted change ignores is failed."""
    git = listing.head.git

    def contents(*versions: Version | None) -> list[bytes]:
        regular = [each for each in versions if each and each.is_regular]
        return list(read_versions(git, regular, MAX_FILE_BYTES))

    def in_commit(commit: str | None) -> list[bytes]:
        return contents(*map(tree_files(git, commit, *names).get, names))

    base = contents(*map((listing.policy_base or listing.base).files.get, names))
    base += in_commit(listing.base_tip)
    newest = {d: f"the change's {name}" for name, d in listing.head.read(names, MAX_FILE_BYTES)}
    on_disk = contents(*(disk_version(git.root / name) for name in names))
    newest |= dict.fromkeys(on_disk, f"{names[0]} in the working tree")
    older = []
    with suppress(GitError):  # a patch can be scanned outside a repository
        older += contents(*_staged(git, names)) + in_commit(git.resolve("HEAD"))
    for data in dict.fromkeys([*base, *newest, *older, *in_commit(listing.head_commit)]):
        try:
            patterns = parse_ignore(data, newest.get(data, ""))
        except BruntError:
            # A mistake in an older version must not stop the change that mends it.
            if data in newest and data not in base and b"ignore" in data.lower():
                raise
            continue
        if data in base:
            yield ignore_patterns(patterns, f"{_IGNORED} on the base branch")
        else:
            yield ignore_patterns(patterns, _IGNORED if trust.trusts_change else IGNORED_BY_CHANGE)


def _staged(git: Git, names: Sequence[str]) -> list[Version]:
    literal = git.with_variables(GIT_LITERAL_PATHSPECS="1")
    records = literal.run("ls-files", "--stage", "-z", "--", *names).split(b"\0")[:-1]
    return [Version(*map(bytes.decode, record.split()[:2])) for record in records]


def _marked_paths(listing: Listing, trust: TrustedFiles) -> dict[str, str]:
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
        if ENCRYPTING_FILTER.search(filters[path]):
            marked[path] = "encrypted in git, withheld"
        elif filters[path] == "lfs":
            marked[path] = "stored in Git LFS"
        elif generated[path] in ("set", "true"):
            marked[path] = f"marked {_ATTRIBUTE} in .gitattributes"
    return marked
