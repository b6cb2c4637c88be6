"""What other versions of the settings keep from being sent. Any version may do that."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from brunt.change.listing import Listing
from brunt.change.load import IGNORED_BY_CHANGE
from brunt.errors import BruntError
from brunt.policy.config import parse_config, parse_ignore
from brunt.policy.exclusions import ignore_patterns
from brunt.policy.settings import Settings
from brunt.policy.trust import Trust
from brunt.repo.git import Git, GitError
from brunt.repo.limits import MAX_FILE_BYTES
from brunt.repo.reader import Exclusion
from brunt.repo.snapshot import Version, disk_version, read_versions
from brunt.report.model import RULES


def ignored_elsewhere(
    listing: Listing, trust: Trust, names: Sequence[str], overrides: Mapping[str, Any]
) -> Exclusion:
    """The base's word skips a file. An untrusted change's word only withholds it."""
    if not names or overrides.get("ignore") is not None:
        return lambda path: None
    git = listing.head.git
    base = [data for _, data in (listing.policy_base or listing.base).read(names, MAX_FILE_BYTES)]
    base += _contents(git, _in_commit(git, listing.base_tip, names))
    earlier = _contents(
        git, [*_in_checkout(git, names), *_in_commit(git, listing.head_commit, names)]
    )
    on_disk = _contents(git, filter(None, (disk_version(git.root / name) for name in names)))
    newest = {
        data: f"the change's {name}" for name, data in listing.head.read(names, MAX_FILE_BYTES)
    }
    newest |= dict.fromkeys(on_disk, f"{names[0]} in the working tree")

    def exclusions(versions: Iterable[bytes]) -> Iterator[Exclusion]:
        for data in versions:
            try:
                yield ignore_patterns(parse_ignore(data, newest.get(data, "")))
            except BruntError:
                # A mistake in an older version must not stop the change that mends it.
                if data in newest and data not in base and b"ignore" in data.lower():
                    raise

    of_base = list(exclusions(dict.fromkeys(base)))
    of_change = list(exclusions(dict.fromkeys(d for d in (*newest, *earlier) if d not in base)))

    def ignored(path: str) -> str | None:
        if reason := _first(of_base, path):
            return f"{reason} on the base branch"
        reason = _first(of_change, path)
        return reason if trust.whole or not reason else IGNORED_BY_CHANGE

    return ignored


def with_opt_outs(
    settings: Settings, listing: Listing, names: Sequence[str], overrides: Mapping[str, Any]
) -> Settings:
    """The change may send less intent. With fewer look-ups it would weaken its own review."""
    for name, data in listing.head.read(names, MAX_FILE_BYTES):
        try:
            values = parse_config(data, name).values
        except BruntError:
            continue
        if values.get("intent") is False and overrides.get("intent") is None:
            settings = settings.model_copy(update={"intent": False})
        is_refused = values.get("lookups") == 0 and overrides.get("lookups") is None
        if is_refused and settings.lookups and settings.provider != RULES:
            raise BruntError(
                f"The change's {name} turns look-ups off, but the base's settings apply. Nothing "
                "was sent. Pass --lookups 0 or --trust-change to go without them, or --lookups 1."
            )
    return settings


def _first(exclusions: Sequence[Exclusion], path: str) -> str | None:
    return next(filter(None, (excluded(path) for excluded in exclusions)), None)


def _in_checkout(git: Git, names: Sequence[str]) -> list[Version]:
    with suppress(GitError):  # a patch can be scanned outside a repository
        staged = _listed(git, "ls-files", "--stage", "-z", "--", *names)
        versions = [Version(mode, blob) for mode, blob, _ in staged]
        return versions + _in_commit(git, git.resolve("HEAD"), names)
    return []


def _in_commit(git: Git, commit: str | None, names: Sequence[str]) -> list[Version]:
    entries = _listed(git, "ls-tree", "-z", commit, "--", *names) if commit else []
    return [Version(mode, blob) for mode, _, blob in entries]


def _listed(git: Git, *command: str) -> list[list[str]]:
    records = git.with_variables(GIT_LITERAL_PATHSPECS="1").run(*command).split(b"\0")[:-1]
    return [record.partition(b"\t")[0].decode().split() for record in records]


def _contents(git: Git, versions: Iterable[Version]) -> list[bytes]:
    return list(read_versions(git, [each for each in versions if each.is_regular], MAX_FILE_BYTES))
