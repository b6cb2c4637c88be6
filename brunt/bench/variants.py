"""Turns flags and names from the settings file into the variants of a run."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

from brunt.bench.setup import model_name
from brunt.bench.workspace import FIXED_SETTINGS, Variant, Workspace
from brunt.errors import BruntError
from brunt.pipeline.job import HOW_TO_GET_A_MODEL, choose_provider
from brunt.policy.load import merge_settings
from brunt.policy.settings import nearest
from brunt.report.model import NO_PROVIDER, RULES
from brunt.text import one_line

_APIS = ("anthropic", "openai")
_API_OF = {"claude-cli": "anthropic", "codex-cli": "openai", "gemini-cli": None}


def choose_variants(
    workspace: Workspace,
    names: Sequence[str],
    providers: Sequence[str],
    models: Sequence[str],
    flags: Mapping[str, Any],
) -> list[Variant]:
    """Each name with each provider and its model. Flags win over a named variant."""
    variants: dict[str, Variant] = {}
    for name, (provider, model) in product(names or [""], _reviewers(providers, models)):
        given = {**flags, "provider": provider, "model": "" if provider == RULES else model}
        given = {key: value for key, value in given.items() if value not in (None, "")}
        variant = make_variant(workspace, "", _named(workspace, name, given) | given)
        parts = [
            name,
            (not name or len(providers) > 1) and variant.settings.provider,
            len(models) > 1 and model_name(given.get("model", "")),
        ]
        title = "/".join(part for part in parts if part)
        if variants.setdefault(title, variant) != variant:
            raise BruntError(f"Two variants would be called '{title}'. Name them in the settings.")
    named = [replace(variant, name=title) for title, variant in variants.items()]
    return [_pinned(workspace, variant, named) for variant in named]


def _reviewers(providers: Sequence[str], models: Sequence[str]) -> list[tuple[str, str]]:
    """A model belongs to its provider, so several of each pair up in order."""
    asking = [provider for provider in providers if provider != RULES]
    if len(asking) < 2 or len(models) < 2:
        return list(product(providers or [""], models or [""]))
    if len(asking) != len(models):
        raise BruntError(
            f"Cannot pair {len(asking)} providers with {len(models)} models. Give each --model "
            "its own --provider, as in --provider anthropic --model A --provider openai --model B."
        )
    waiting = iter(models)
    return [(provider, "" if provider == RULES else next(waiting)) for provider in providers]


def make_variant(workspace: Workspace, name: str, overrides: Mapping[str, Any]) -> Variant:
    settings = merge_settings(workspace.config, {**overrides, **FIXED_SETTINGS}, workspace.env)
    provider = choose_provider(settings, workspace.env)[0]
    if provider == NO_PROVIDER:
        raise BruntError(f"No model is available. {HOW_TO_GET_A_MODEL}")
    settings = settings.model_copy(update={"provider": provider})
    guidelines = workspace.guidelines(settings).text
    return Variant(name, {**overrides, "provider": provider}, settings, guidelines)


def _named(workspace: Workspace, name: str, flags: Mapping[str, Any]) -> dict[str, Any]:
    config = workspace.config
    if not name:
        return {}
    if name not in config.variants:
        hint = nearest(name, config.variants) if config.variants else "Add it under `variants:`."
        raise BruntError(f"The settings file has no variant '{one_line(name, 60)}'. {hint}")
    values = config.variants[name]
    # They go in as flags do, to win over BRUNT_MODEL; but a file's limits still hold for them.
    merge_settings(replace(config, values=config.values | values), flags, {})
    return values


def _pinned(workspace: Workspace, variant: Variant, everyone: Sequence[Variant]) -> Variant:
    """A CLI and an API have different default models, which would pass for their difference."""
    own = variant.settings.provider or ""
    if variant.settings.model:
        return variant
    twins = [
        other.settings
        for other in everyone
        for theirs in [other.settings.provider or ""]
        if _API_OF.get(own) == theirs or _API_OF.get(theirs) == own
    ]
    models = {twin.model for twin in twins} - {None}
    if not models and own in _API_OF and twins:
        api = choose_provider(twins[0], workspace.env)[1]
        models = {api.model if api else None} - {None}
    if len(models) == 1:
        return make_variant(workspace, variant.name, {**variant.overrides, "model": models.pop()})
    if own in _API_OF and any(other.settings.provider in _APIS for other in everyone):
        raise BruntError(
            f"{own} picks its own model, so a comparison with an API would mix two differences. "
            "Pin one model with --model, or with `model:` in the variant."
        )
    return variant
