"""Providers by name. A provider's module is imported only when it is chosen."""

from collections.abc import Mapping
from importlib import import_module

from brunt.errors import BruntError
from brunt.providers.base import Provider, ProviderOptions

_CLASSES = {
    "anthropic": "AnthropicProvider",
    "openai": "OpenAIProvider",
    "bedrock": "BedrockProvider",
    "vertex": "VertexProvider",
    "foundry": "FoundryProvider",
    "azure": "AzureProvider",
    "ollama": "OllamaProvider",
    "claude-cli": "ClaudeCliProvider",
    "codex-cli": "CodexCliProvider",
    "gemini-cli": "GeminiCliProvider",
    "command": "CommandProvider",
    "local": "LocalProvider",
}
PROVIDERS = tuple(_CLASSES)


def create_provider(name: str, options: ProviderOptions) -> Provider:
    if name not in _CLASSES:
        raise BruntError(f"unknown provider {name!r}; choose one of {', '.join(PROVIDERS)}")
    module = import_module(f"brunt.providers.{name.replace('-', '_')}")
    kind: type[Provider] = getattr(module, _CLASSES[name])
    return kind(options)


def available_providers(env: Mapping[str, str]) -> list[str]:
    """The providers that may be used without being named, first choice first."""
    from brunt.processes import find_program  # not at the top: `--help` reads PROVIDERS

    def is_set(variable: str) -> bool:
        return bool(env.get(variable, "").strip())

    found = {
        "claude-cli": find_program("claude", env) is not None,
        "anthropic": is_set("ANTHROPIC_API_KEY") or is_set("ANTHROPIC_AUTH_TOKEN"),
        "openai": is_set("OPENAI_API_KEY") or is_set("OPENAI_BASE_URL"),
        # Only variables that are about models: a cloud's general login is no wish to spend there.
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
    from brunt.providers.claude_cli import ClaudeCliProvider

    try:
        return ClaudeCliProvider(ProviderOptions(env)).login.missing
    except BruntError:  # it is reported when the provider is made for the scan
        return False
