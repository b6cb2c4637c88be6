"""Turns flags and names from the settings file into variants, and records their set-up."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from hashlib import sha256
from importlib.metadata import version
from itertools import product
from pathlib import PureWindowsPath
from typing import Any

from brunt import __version__
from brunt.bench.judge import JUDGE_PROMPT
from brunt.bench.records import StoredVariant
from brunt.bench.workspace import FIXED_SETTINGS, Variant, Workspace
from brunt.data import data_folder
from brunt.errors import BruntError
from brunt.pipeline.job import HOW_TO_GET_A_MODEL, choose_provider
from brunt.policy.load import merge_settings
from brunt.policy.settings import nearest, select_vectors
from brunt.providers.base import ProviderError
from brunt.report.model import NO_PROVIDER, RULES
from brunt.review.requests import PROMPT_FOLDER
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
    return [_with_shared_model(workspace, variant, named) for variant in named]


def _reviewers(providers: Sequence[str], models: Sequence[str]) -> list[tuple[str, str]]:
    """A model belongs to its provider, so several of each pair up in order."""
    with_model = [provider for provider in providers if provider != RULES]
    if len(with_model) < 2 or len(models) < 2:
        return list(product(providers or [""], models or [""]))
    if len(with_model) != len(models):
        raise BruntError(
            f"Cannot pair {len(with_model)} providers with {len(models)} models. Give each --model "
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
    overrides = {**overrides, "provider": provider}
    return Variant(name, overrides, settings, workspace.guidelines(settings), workspace.env)


def choose_judge(workspace: Workspace, named: str | None, variants: Sequence[Variant]) -> Variant:
    """`named` is PROVIDER or PROVIDER/MODEL. One judge serves all variants, to be fair to each."""
    judge = next((each for each in variants if each.settings.provider != RULES), variants[0])
    if named:
        provider, _, model = named.partition("/")
        limits = judge.settings.model_dump(include={"timeout", "retries"})
        name = f"{provider}/{model_name(model)}" if model else provider
        judge = make_variant(
            workspace, name, limits | {"provider": provider, "model": model or None}
        )
    if judge.settings.provider == RULES:
        raise BruntError("Matching by meaning needs a model. Name one: --judge PROVIDER/MODEL.")
    return judge


def _named(workspace: Workspace, name: str, flags: Mapping[str, Any]) -> dict[str, Any]:
    config = workspace.config
    if not name:
        return {}
    if name not in config.variants:
        hint = nearest(name, config.variants) if config.variants else "Add it under `variants:`."
        raise BruntError(f"The settings file has no variant '{one_line(name, 60)}'. {hint}")
    values = config.variants[name]
    # The values act as flags, to win over BRUNT_MODEL. Check them as a file's, which is stricter.
    merge_settings(replace(config, values=config.values | values), flags, {})
    return values


def _with_shared_model(
    workspace: Workspace, variant: Variant, variants: Sequence[Variant]
) -> Variant:
    """Gives a CLI and its maker's API one model. Their defaults differ, which would skew scores."""
    own = variant.settings.provider or ""
    if variant.settings.model:
        return variant
    counterparts = [
        other
        for other in variants
        for theirs in [other.settings.provider or ""]
        if _API_OF.get(own) == theirs or _API_OF.get(theirs) == own
    ]
    models = {other.settings.model for other in counterparts} - {None}
    if not models and own in _API_OF and counterparts:
        api = counterparts[0].new_provider()
        models = {api.model if api else None} - {None}
    if len(models) == 1:
        return make_variant(workspace, variant.name, {**variant.overrides, "model": models.pop()})
    if own in _API_OF and any(other.settings.provider in _APIS for other in variants):
        raise BruntError(
            f"{own} picks its own model, so a comparison with an API would mix two differences. "
            "Pin one model with --model, or with `model:` in the variant."
        )
    return variant


async def record_variant(workspace: Workspace, variant: Variant) -> StoredVariant:
    """With all that shapes its scans, so that two runs can be told apart."""
    settings = variant.settings
    vectors = select_vectors(settings.vectors, workspace.config.custom_vectors)
    setup = {"brunt": __version__, **await _describe_provider(variant)}
    if settings.provider != RULES:
        prompts = [path.read_bytes() for path in sorted(PROMPT_FOLDER.glob("*.md"))]
        guidelines = variant.guidelines.text.encode()
        setup["prompts"] = _hash([*prompts, repr(vectors).encode()])
        setup["guidelines"] = _hash([guidelines]) if guidelines else "none"
    setup["rules"] = f"{_data_hash('vectors', '*/rules.yaml')}, ruff {version('ruff')}"
    setup["canary_library"] = _data_hash("canaries", "**/*.yaml")
    left_out = {"provider", "model", "baseline_path", *FIXED_SETTINGS}
    values = settings.model_dump(exclude=left_out) | {"vectors": tuple(v.name for v in vectors)}
    for key, value in values.items():
        if value not in (None, ()):
            setup[f"settings.{key}"] = ", ".join(value) if isinstance(value, tuple) else str(value)
    return StoredVariant(name=variant.name, overrides=dict(variant.overrides), setup=setup)


async def record_judge(judge: Variant) -> StoredVariant:
    setup = await _describe_provider(judge) | {"prompt": _hash([JUDGE_PROMPT.read_bytes()])}
    return StoredVariant(name=judge.name, overrides=dict(judge.overrides), setup=setup)


async def _describe_provider(variant: Variant) -> dict[str, str]:
    provider = variant.new_provider()
    if provider is None:
        return {"provider": RULES}
    try:
        facts = await provider.describe()
    except ProviderError as error:
        raise BruntError(f"{provider.name} does not work: {error}") from None
    return {
        "provider": provider.name,
        "model": model_name(provider.model or "its default"),
        "destination": provider.destination,
        **{f"cli_{key}": value for key, value in facts.items()},
    }


def model_name(model: str) -> str:
    """A model's file goes by its name alone: its folder is private, and changes no result."""
    path = PureWindowsPath(model)  # it understands both kinds of separator
    return path.name if path.anchor or path.suffix.lower() == ".gguf" else model


def _data_hash(folder: str, pattern: str) -> str:
    return _hash(path.read_bytes() for path in sorted(data_folder(folder).glob(pattern)))


def _hash(parts: Iterable[bytes]) -> str:
    return sha256(b"\0".join(parts)).hexdigest()[:12]
