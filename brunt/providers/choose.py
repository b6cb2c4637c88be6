"""Providers by name. A provider's module is imported only when it is chosen."""

from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING

from brunt.errors import BruntError

if TYPE_CHECKING:  # `--help` reads PROVIDERS, and must not wait for these imports
    from brunt.providers.base import Provider, ProviderOptions

_CLASSES = {
    "anthropic": "apis.anthropic.AnthropicProvider",
    "openai": "apis.openai.OpenAIProvider",
    "bedrock": "apis.clouds.BedrockProvider",
    "vertex": "apis.clouds.VertexProvider",
    "foundry": "apis.clouds.FoundryProvider",
    "azure": "apis.clouds.AzureProvider",
    "ollama": "apis.ollama.OllamaProvider",
    "claude-cli": "programs.claude_cli.ClaudeCliProvider",
    "codex-cli": "programs.codex_cli.CodexCliProvider",
    "gemini-cli": "programs.gemini_cli.GeminiCliProvider",
    "command": "programs.command.CommandProvider",
    "local": "programs.local.LocalProvider",
}
PROVIDERS = tuple(_CLASSES)


def create_provider(name: str, options: "ProviderOptions") -> "Provider":
    if name not in _CLASSES:
        raise BruntError(f"unknown provider {name!r}; choose one of {', '.join(PROVIDERS)}")
    module, _, class_name = _CLASSES[name].rpartition(".")
    kind: type[Provider] = getattr(import_module(f"brunt.providers.{module}"), class_name)
    return kind(options)


def available_providers(env: Mapping[str, str]) -> list[str]:
    """The providers that may be used without being named, first choice first."""
    from brunt.processes import find_program

    def is_set(variable: str) -> bool:
        return bool(env.get(variable, "").strip())

    found = {
        "claude-cli": find_program("claude", env) is not None,
        "anthropic": is_set("ANTHROPIC_API_KEY") or is_set("ANTHROPIC_AUTH_TOKEN"),
        "openai": is_set("OPENAI_API_KEY") or is_set("OPENAI_BASE_URL"),
        # Only variables about models count. A general login to a cloud may be for other work.
        "bedrock": is_set("AWS_BEARER_TOKEN_BEDROCK") or is_set("ANTHROPIC_BEDROCK_BASE_URL"),
        "vertex": is_set("ANTHROPIC_VERTEX_PROJECT_ID"),
        "foundry": is_set("ANTHROPIC_FOUNDRY_RESOURCE") or is_set("ANTHROPIC_FOUNDRY_BASE_URL"),
        "azure": is_set("AZURE_OPENAI_ENDPOINT"),
    }
    names = [name for name, present in found.items() if present]
    if len(names) > 1 and names[0] == "claude-cli" and _claude_is_logged_out(env):
        names.append(names.pop(0))
    return names


def _claude_is_logged_out(env: Mapping[str, str]) -> bool:
    from brunt.providers.base import ProviderOptions
    from brunt.providers.programs.claude_cli import ClaudeCliProvider

    try:
        return ClaudeCliProvider(ProviderOptions(env)).login.missing
    except BruntError:  # it is reported when the provider is made for the scan
        return False
