"""A snapshot of all that shapes a variant's scans, so that two runs can be told apart."""

from collections.abc import Iterable
from hashlib import sha256
from importlib.metadata import version
from pathlib import PureWindowsPath

from brunt import __version__
from brunt.bench.workspace import FIXED_SETTINGS, Variant, Workspace
from brunt.data import data_folder
from brunt.errors import BruntError
from brunt.pipeline.job import choose_provider
from brunt.policy.settings import select_vectors
from brunt.providers.base import ProviderError
from brunt.review.requests import PROMPT_FOLDER


async def snapshot(workspace: Workspace, variant: Variant) -> dict[str, str]:
    settings = variant.settings
    name, provider = choose_provider(settings, workspace.env)
    vectors = select_vectors(settings.vectors, workspace.config.custom_vectors)
    setup = {"brunt": __version__, "provider": name}
    if provider:
        try:
            facts = await provider.describe()
        except ProviderError as error:
            raise BruntError(f"{name} does not work: {error}") from None
        setup["model"] = model_name(provider.model or "its default")
        setup["destination"] = provider.destination
        setup |= {f"cli_{key}": value for key, value in facts.items()}
        prompts = [path.read_bytes() for path in sorted(PROMPT_FOLDER.glob("*.md"))]
        setup["prompts"] = _hash([*prompts, repr(vectors).encode()])
        setup["guidelines"] = _hash([variant.guidelines.encode()]) if variant.guidelines else "none"
    setup["rules"] = f"{_data_hash('vectors', '*/rules.yaml')}, ruff {version('ruff')}"
    setup["canary_library"] = _data_hash("canaries", "**/*.yaml")
    left_out = {"provider", "model", "baseline_path", *FIXED_SETTINGS}
    values = settings.model_dump(exclude=left_out) | {"vectors": tuple(v.name for v in vectors)}
    for key, value in values.items():
        if value not in (None, ()):
            setup[f"settings.{key}"] = ", ".join(value) if isinstance(value, tuple) else str(value)
    return setup


def model_name(model: str) -> str:
    """A model's file goes by its name alone: its folder is private, and shapes nothing."""
    path = PureWindowsPath(model)  # it understands both kinds of separator
    return path.name if path.anchor or path.suffix.lower() == ".gguf" else model


def _data_hash(folder: str, pattern: str) -> str:
    return _hash(path.read_bytes() for path in sorted(data_folder(folder).glob(pattern)))


def _hash(parts: Iterable[bytes]) -> str:
    return sha256(b"\0".join(parts)).hexdigest()[:12]
