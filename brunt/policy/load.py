"""Gathers the policy for one scan: flags over variables over the repository's settings."""

import posixpath
import re
from collections.abc import Mapping, Sequence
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
from brunt.policy.trust import TrustedFiles
from brunt.repo.limits import MAX_FILE_BYTES
from brunt.repo.masking import Masker
from brunt.repo.reader import Exclusion
from brunt.repo.rows import unchanged_file
from brunt.report.model import RULES
from brunt.text import decode, visible
from brunt.vectors import Vector, builtin_vectors

_CANARY_FILE = re.compile(r"\.brunt-canaries/.*\.ya?ml", re.DOTALL)
_VARIABLES = {"provider": "BRUNT_PROVIDER", "model": "BRUNT_MODEL"}


@dataclass(frozen=True)
class Policy:
    """All that the repository and the caller ask of one scan."""

    settings: Settings
    vectors: tuple[Vector, ...]
    guidelines: Guidelines
    baseline: Baseline
    canaries: Library
    excluded: Exclusion
    trust: TrustedFiles
    notes: tuple[str, ...]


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
    trust, masker = TrustedFiles(listing, trust_change), Masker(env)
    config = _load_config(trust, config_file and folder / config_file)
    config_names = trust.spellings(folder / config_file) if config_file else CONFIG_FILES
    settings = merge_settings(config, overrides, env)
    settings = _with_opt_outs(settings, listing, config_names, overrides)
    # An `ignore` that the caller gives replaces that of every version of the settings.
    ignoring = config_names if overrides.get("ignore") is None else ()
    excluded = load_exclusion(listing, trust, settings.ignore, ignoring, folder)
    untracked = {d.path for d in listing.deltas if d.untracked and not is_guideline_name(d.path)}
    guidelines = load_guidelines(
        trust.read_to_send,
        trust.paths,
        [delta.path for delta in listing.deltas],
        settings,
        lambda path: excluded(path) or ("untracked" if path in untracked else None),
        masker,
    )
    missing = _missing_guidelines(settings, trust)
    vectors = select_vectors(settings.vectors, config.custom_vectors)
    return Policy(
        settings=settings,
        vectors=tuple(_masked(vector, masker) for vector in vectors),
        guidelines=guidelines,
        baseline=_load_baseline(
            trust, settings, folder if overrides.get("baseline_path") else None
        ),
        canaries=_load_canaries(trust, config, masker),
        excluded=excluded,
        trust=trust,
        notes=(*trust.notes, *guidelines.notes, *missing),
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
    is_model_from_file = settings.provider == "local" and "model" not in chosen
    if is_model_from_file and leaves_repository(settings.model or ""):
        raise BruntError(
            "Settings cannot name a model file outside the repository. Use --model or BRUNT_MODEL."
        )
    return settings


def _load_config(trust: TrustedFiles, file: Path | None) -> Config:
    if file is not None:
        return parse_config(trust.read_named(file) or b"", str(file))
    name, data = trust.read_default(CONFIG_FILES) or ("", b"")
    if trust.overrules_change(name):  # else a branch that mends the file cannot see the mistake
        name += " in the base commit (to use the change's, pass --trust-change)"
    return parse_config(data, name)


def _with_opt_outs(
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


def _missing_guidelines(settings: Settings, trust: TrustedFiles) -> list[str]:
    """Default files are often absent, and CLAUDE.md is often a link to AGENTS.md or the reverse."""
    found = trust.read(settings.guidelines)
    expected = "guidelines" in settings.model_fields_set
    twins = {"AGENTS.md", "CLAUDE.md"}
    return [
        f"The guidelines file {visible(path)} is missing or a symlink, so it does not apply."
        for path in map(posixpath.normpath, settings.guidelines)
        if path not in found and not (path in twins and twins & set(found))
        if expected or trust.is_link(path)
    ]


def _masked(vector: Vector, masker: Masker) -> Vector:
    if vector in builtin_vectors().values():
        return vector
    description, prompt = map(masker.mask_text, (vector.description, vector.prompt))
    return replace(vector, description=description, prompt=prompt)


def _load_canaries(trust: TrustedFiles, config: Config, masker: Masker) -> Library:
    files = trust.read_to_send(list(filter(_CANARY_FILE.fullmatch, trust.paths)))
    masked = masker.mask([unchanged_file(path, decode(data)) for path, data in files.items()])
    known = [vector.name for vector in select_vectors((), config.custom_vectors)]
    return load_library({each.file.path: each.file.head_text for each in masked}, known)


def _load_baseline(trust: TrustedFiles, settings: Settings, folder: Path | None) -> Baseline:
    """With a `folder`, the path is the user's own, and starts there."""
    data = None
    if settings.baseline and folder:
        data = trust.read_named(folder / settings.baseline_path)
    elif settings.baseline and (found := trust.read_default([settings.baseline_path])):
        data = found[1]
    return parse_baseline(data, settings.baseline_path)
