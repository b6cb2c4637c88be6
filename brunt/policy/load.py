"""Gathers the policy for one scan: flags over variables over the repository's settings."""

import posixpath
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from brunt.canary.library import Library, load_library
from brunt.change.listing import Listing
from brunt.errors import BruntError
from brunt.policy.baseline import Baseline, parse_baseline
from brunt.policy.config import CONFIG_FILES, Config, leaves_repository, parse_config
from brunt.policy.exclusions import load_exclusion
from brunt.policy.guidelines import Guidelines, is_guideline_name, load_guidelines
from brunt.policy.settings import Settings, select_vectors, validate
from brunt.policy.trust import Trust
from brunt.policy.withholding import ignored_elsewhere, with_opt_outs
from brunt.repo.encrypted import encrypted_paths
from brunt.repo.masking import Masker
from brunt.repo.reader import Exclusion
from brunt.repo.rows import unchanged_file
from brunt.text import decode, visible
from brunt.vectors import Vector, builtin_vectors

CANARY_FOLDER = ".brunt-canaries/"
_VARIABLES = {"provider": "BRUNT_PROVIDER", "model": "BRUNT_MODEL"}


@dataclass(frozen=True)
class Policy:
    settings: Settings
    vectors: tuple[Vector, ...]
    guidelines: Guidelines
    baseline: Baseline
    canaries: Library
    excluded: Exclusion
    trust: Trust
    notes: tuple[str, ...]


def load_config(trust: Trust, file: Path | None) -> Config:
    if file is not None:
        return parse_config(trust.read_named(file) or b"", str(file))
    found = trust.read_default(CONFIG_FILES)
    if found is None:
        return Config()
    name, data = found
    # Without this, a branch that mends the file would be told of a mistake that it cannot see.
    hint = " in the base commit (to use the change's, pass --trust-change)" * trust.has_set_aside(
        name
    )
    return parse_config(data, name + hint)


def load_policy(
    listing: Listing,
    overrides: Mapping[str, Any],
    *,
    folder: Path,
    config_file: Path | None = None,
    trust_change: bool | None = None,
) -> Policy:
    """Paths among the overrides are relative to `folder`."""
    env = listing.base.git.env
    trust = Trust(listing, trust_change)
    config = load_config(trust, config_file and folder / config_file)
    settings = merge_settings(config, overrides, env)
    names = trust.spellings(folder / config_file) if config_file else CONFIG_FILES
    settings = with_opt_outs(settings, listing, names, overrides)
    masker = Masker(env)
    elsewhere = ignored_elsewhere(listing, trust, names, overrides)
    excluded = load_exclusion(listing, trust, settings.ignore, elsewhere, folder)
    stray = {d.path for d in listing.deltas if d.untracked and not is_guideline_name(d.path)}
    guidelines = load_guidelines(
        lambda paths: _unencrypted(trust.read(paths), listing, trust),
        trust.paths,
        [delta.path for delta in listing.deltas],
        settings,
        lambda path: excluded(path) or ("untracked" if path in stray else None),
        masker,
    )
    found = trust.read(settings.guidelines)
    vectors = select_vectors(settings.vectors, config.custom_vectors)
    canary_files = [
        path
        for path in trust.paths
        if path.startswith(CANARY_FOLDER) and path.endswith((".yaml", ".yml"))
    ]
    named_baseline = folder / settings.baseline_path if overrides.get("baseline_path") else None
    return Policy(
        settings=settings,
        vectors=tuple(_masked(vector, masker) for vector in vectors),
        guidelines=guidelines,
        baseline=_load_baseline(trust, settings, named_baseline),
        canaries=_load_canaries(
            _unencrypted(trust.read(canary_files), listing, trust), config, masker
        ),
        excluded=excluded,
        trust=trust,
        notes=(*trust.notes, *guidelines.notes, *_unread_guidelines(settings, found, trust)),
    )


def merge_settings(
    config: Config, overrides: Mapping[str, Any], env: Mapping[str, str]
) -> Settings:
    chosen = {
        key: env[name].strip() for key, name in _VARIABLES.items() if env.get(name, "").strip()
    }
    chosen |= {key: value for key, value in overrides.items() if value is not None}
    defaults = dict(config.values)
    # A model that the settings chose for one provider means nothing to another.
    if defaults.get("provider") not in (None, chosen.get("provider", defaults.get("provider"))):
        defaults.pop("model", None)
    settings = validate(Settings, defaults | chosen, "The options")
    if settings.votes_needed > settings.runs:
        raise BruntError(
            f"--min-votes is {settings.min_votes} but --runs is {settings.runs}, so nothing could "
            "ever gate. Lower the one or raise the other."
        )
    if (
        settings.provider == "local"
        and "model" not in chosen
        and leaves_repository(settings.model or "")
    ):
        raise BruntError(
            "Settings cannot name a model file outside the repository. Use --model or BRUNT_MODEL."
        )
    return settings


def _unread_guidelines(settings: Settings, found: Collection[str], trust: Trust) -> list[str]:
    """Defaults are often absent, and one agent's file is often a link to the other's."""
    expected = "guidelines" in settings.model_fields_set
    twins = {"AGENTS.md", "CLAUDE.md"}
    return [
        f"The guidelines file {visible(path)} is missing or a symlink, so it does not apply."
        for path in map(posixpath.normpath, settings.guidelines)
        if path not in found and not (path in twins and twins & set(found))
        if expected or trust.is_link(path)
    ]


def _unencrypted(files: Mapping[str, bytes], listing: Listing, trust: Trust) -> dict[str, bytes]:
    withheld = encrypted_paths(listing.base.git, list(files))
    trust.notes += [f"git encrypts {visible(path)}, so it is withheld." for path in withheld]
    return {path: data for path, data in files.items() if path not in withheld}


def _masked(vector: Vector, masker: Masker) -> Vector:
    if vector in builtin_vectors().values():
        return vector
    description, prompt = map(masker.mask_text, (vector.description, vector.prompt))
    return replace(vector, description=description, prompt=prompt)


def _load_canaries(files: Mapping[str, bytes], config: Config, masker: Masker) -> Library:
    masked = masker.mask([unchanged_file(path, decode(data)) for path, data in files.items()])
    known = [vector.name for vector in select_vectors((), config.custom_vectors)]
    return load_library({each.file.path: each.file.head_text for each in masked}, known)


def _load_baseline(trust: Trust, settings: Settings, named: Path | None) -> Baseline:
    data = None
    if settings.baseline and named:
        data = trust.read_named(named)
    elif settings.baseline and (found := trust.read_default([settings.baseline_path])):
        data = found[1]
    return parse_baseline(data, settings.baseline_path)
