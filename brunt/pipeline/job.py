"""Everything that a scan needs, gathered before anything is sent."""

import os
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from os.path import lexists, realpath
from pathlib import Path
from typing import Any

from brunt.change import ranges
from brunt.change.base import require_a_change
from brunt.change.listing import Listing
from brunt.change.load import Change, in_scope, load_change
from brunt.errors import BruntError
from brunt.memory.sources import branch_of, read_previous
from brunt.memory.stored import Dismissal, Memory
from brunt.policy.load import Policy, load_policy
from brunt.policy.settings import Settings, nearest
from brunt.providers.base import Provider, ProviderOptions
from brunt.providers.choose import PROVIDERS, available_providers, create_provider
from brunt.repo.git import Git, GitError
from brunt.repo.snapshot import Snapshot
from brunt.report.model import NO_PROVIDER, RULES
from brunt.text import one_line

HOW_TO_GET_A_MODEL = (
    "Set ANTHROPIC_API_KEY or OPENAI_API_KEY, install Claude Code, or pass --provider ollama or "
    "--provider local. To accept a scan by rules alone, pass --provider rules."
)


@dataclass(frozen=True)
class Target:
    """What to scan. With no range, patch or switch: the branch and its uncommitted work."""

    folder: Path = field(default_factory=Path.cwd)
    range: str | None = None
    staged: bool = False
    patch: bytes | None = None
    audit: bool = False
    scope: tuple[str, ...] = ()  # paths, relative to `folder`
    config: Path | None = None
    trust_change: bool | None = None  # None trusts only one's own uncommitted work
    from_event: bool = False  # brunt chose the range, from a CI event
    dry_run: bool = False  # nothing will be sent
    intent: str = ""  # what the user says that the change is for
    pull_request_text: str = ""  # its title and description
    previous: Path | None = None  # an earlier report of this branch
    trace: Path | None = None  # a folder for the requests and answers


@dataclass(frozen=True)
class Job:
    target: Target
    change: Change
    policy: Policy
    provider_name: str
    provider: Provider | None  # None for `rules`, and where no provider is available
    scope: tuple[str, ...]
    env: Mapping[str, str]
    seconds_spent: float  # on gathering this
    branch: str | None = None
    memory: Memory | None = None  # without one, `run_job` looks in the cache
    dismissals: tuple[Dismissal, ...] = ()
    seed: int = 0  # of this scan's canaries; `run_job` sets it

    @property
    def settings(self) -> Settings:
        return self.policy.settings

    @property
    def notes(self) -> tuple[str, ...]:
        return (*self.change.listing.notes, *self.policy.notes)

    @property
    def vector_names(self) -> tuple[str, ...]:
        return tuple(vector.name for vector in self.policy.vectors)


def prepare(target: Target, overrides: Mapping[str, Any], env: Mapping[str, str]) -> Job:
    """`overrides` are Settings by name; None leaves one to the repository. Raises BruntError."""
    started = time.monotonic()
    listing = list_target(target, env)
    if target.from_event:
        require_a_change(listing)
    scope = _scope(target, listing)
    if target.audit:
        inside = tuple(delta for delta in listing.deltas if in_scope(delta.path, scope))
        policy_listing, listing = listing, replace(listing, deltas=inside)
    else:
        policy_listing = listing
    policy = load_policy(
        policy_listing,
        overrides,
        folder=target.folder,
        config_file=target.config,
        trust_change=target.trust_change,
    )
    name, provider = choose_provider(policy.settings, env, needs_key=not target.dry_run)
    change = load_change(listing, policy.excluded, scope)
    branch, memory = branch_of(listing), None
    if target.previous:
        memory = read_previous(target.folder / target.previous, listing, branch, policy.trust)
    seconds = time.monotonic() - started
    return Job(target, change, policy, name, provider, scope, env, seconds, branch, memory)


def choose_provider(
    settings: Settings, env: Mapping[str, str], *, needs_key: bool = True
) -> tuple[str, Provider | None]:
    name = settings.provider or next(iter(available_providers(env)), None)
    if name is None or name == RULES:
        return name or NO_PROVIDER, None
    if name not in PROVIDERS:
        hint = nearest(name, [*PROVIDERS, RULES])
        raise BruntError(f"There is no provider '{one_line(name, 60)}'. {hint}")
    options = ProviderOptions(env, settings.model, settings.max_tokens, settings.effort, needs_key)
    return name, create_provider(name, options)


def list_target(target: Target, env: Mapping[str, str]) -> Listing:
    inputs = sum([target.range is not None, target.staged, target.patch is not None])
    if inputs and target.audit:
        raise BruntError("An audit takes no range, --staged or --patch. To limit it, use --scope.")
    if inputs > 1:
        raise BruntError("Give only one of a range, --staged and --patch.")
    if target.patch is not None:
        from brunt.change.patch import list_patch

        return list_patch(target.patch, _places_to_look(target.folder, env))
    git = Git.discover(target.folder, env)
    if target.range is not None:
        return ranges.list_range(git, target.range)
    if target.audit:
        return ranges.list_everything(git)
    return ranges.list_staged(git) if target.staged else ranges.list_working_tree(git)


def _places_to_look(folder: Path, env: Mapping[str, str]) -> list[Snapshot]:
    """A patch may name any path, so it is only ever matched against files that git knows."""
    try:
        git = Git.discover(folder, env)
    except GitError:
        return [Snapshot(Git(folder, env), None)]
    head = git.resolve("HEAD")
    return [Snapshot(git, head), ranges.tracked_files(git, head)]


def _scope(target: Target, listing: Listing) -> tuple[str, ...]:
    if not target.scope:
        return ()
    root = listing.head.git.root.resolve()
    paths = [delta.path for delta in listing.deltas] if listing.kind == "patch" else []
    # As `git diff --relative` and `diff -u` write them.
    if any(lexists(target.folder / path) and not lexists(root / path) for path in paths):
        root = target.folder.resolve()
    scope = []
    for given in target.scope:
        path = Path(os.path.relpath(realpath(target.folder / given), root)).as_posix()
        known = (*listing.head.files, *listing.base.files)
        if path != "." and not any(in_scope(each, [path]) for each in known):
            raise BruntError(
                f"No file of the repository is at or under '{one_line(given)}'. "
                "Give a path relative to the current folder."
            )
        scope.append(path)
    return () if "." in scope else tuple(scope)
