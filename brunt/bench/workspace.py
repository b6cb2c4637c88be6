"""The checkout that bench runs in. Its settings and guidelines, as on disk, apply to every case.

A scan takes them from its base. But a case's base may be years old, or in another repository,
and the point of a run is to measure today's set-up.
"""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from brunt.bench.records import BenchCase
from brunt.bench.store import find_home
from brunt.pipeline.job import Job, Target, choose_provider, prepare
from brunt.policy.config import CONFIG_FILES, Config, parse_config
from brunt.policy.exclusions import ignore_patterns
from brunt.policy.guidelines import Guideline, Guidelines, Quoted, load_guidelines
from brunt.policy.settings import Settings
from brunt.policy.trust import read_disk
from brunt.providers.base import Provider
from brunt.providers.budget import can_keep_a_cap
from brunt.providers.client import Client
from brunt.repo.git import Git
from brunt.repo.masking import Masker

# Repeats are fresh samples, and a finding that someone accepted was still found.
FIXED_SETTINGS = {"cache": False, "baseline": False}


@dataclass(frozen=True)
class Variant:
    name: str
    overrides: Mapping[str, Any]
    settings: Settings
    guidelines: Quoted
    env: Mapping[str, str]

    def new_provider(self) -> Provider | None:
        """A provider serves one scan, so each call makes another. None for the rules."""
        return choose_provider(self.settings, self.env)[1]

    @cached_property
    def can_be_capped(self) -> bool:
        provider = self.new_provider()
        return provider is None or can_keep_a_cap(provider)

    def open_client(self, dollars_left: float) -> Client:
        """For a request that is no part of a scan."""
        provider, settings = self.new_provider(), self.settings
        assert provider is not None
        return Client(
            provider,
            concurrency=None,
            retries=settings.retries,
            timeout=settings.timeout,
            max_cost=max(dollars_left, 0) if self.can_be_capped else None,
        )


@dataclass(frozen=True)
class Workspace:
    home: Path
    env: Mapping[str, str]
    config: Config
    config_data: bytes
    named_config: Path | None

    @classmethod
    def open(cls, folder: Path, env: Mapping[str, str], config: Path | None = None) -> "Workspace":
        home = find_home(folder, env)
        named = config and (folder / config).absolute()
        file = named or next((home / n for n in CONFIG_FILES if _is_own_file(home, n)), None)
        data = read_disk(file) if file else b""
        return cls(home, env, parse_config(data, str(config or file)), data, named)

    def read(self, path: str) -> bytes | None:
        return read_disk(self.home / path) if _is_own_file(self.home, path) else None

    def guidelines(self, settings: Settings, drafts: Mapping[str, bytes] = {}) -> Quoted:
        """Those for the whole repository. `drafts` stand in for the files on disk."""

        def read(paths: Sequence[str]) -> dict[str, bytes]:
            files = {path: data for path in paths if (data := drafts.get(path) or self.read(path))}
            if (self.home / ".git").exists():
                for path in Git(self.home, self.env).encrypted(list(files)):
                    del files[path]
            return files

        ignored, masker = ignore_patterns(settings.ignore), Masker(self.env)
        return load_guidelines(read, (), [""], settings, ignored, masker).quote([""])

    def job(self, case: BenchCase, variant: Variant) -> Job:
        overrides = {**variant.overrides, **FIXED_SETTINGS, "guidelines": ()}
        # A copy, because a scan reads a settings file that its change edits from the base.
        with tempfile.TemporaryDirectory(prefix="brunt-") as scratch:
            copy = Path(scratch, CONFIG_FILES[0])
            copy.write_bytes(self.config_data)
            target = Target(Path(case.repo), f"{case.base}..{case.head}", config=copy)
            job = prepare(target, overrides, self.env)
        notes = (Guideline("", variant.guidelines.text),) if variant.guidelines.text else ()
        return replace(job, policy=replace(job.policy, guidelines=Guidelines(notes)))


def _is_own_file(home: Path, path: str) -> bool:
    """As in a scan, a symlink is never followed."""
    file = home.resolve() / path
    return file.is_file() and file.resolve() == file
