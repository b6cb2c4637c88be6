"""Claude on Microsoft Foundry."""

from typing import TYPE_CHECKING

from brunt.credentials import read_key
from brunt.errors import BruntError
from brunt.network import split_url
from brunt.providers.anthropic import AnthropicProvider
from brunt.providers.base import ProviderOptions
from brunt.providers.cloud import azure_login, azure_remedies, read_name
from brunt.providers.endpoint import Endpoint, read_headers
from brunt.providers.routes import ANTHROPIC_HEADERS, ANTHROPIC_VERSION, holds_a_key, messages_path

if TYPE_CHECKING:
    import httpx

_RESOURCE, _URL = "ANTHROPIC_FOUNDRY_RESOURCE", "ANTHROPIC_FOUNDRY_BASE_URL"


class FoundryProvider(AnthropicProvider):
    name = "foundry"
    key_variable = "ANTHROPIC_FOUNDRY_API_KEY"

    def __init__(self, options: ProviderOptions) -> None:
        env = options.env
        resource, url = read_name(env, _RESOURCE), env.get(_URL, "").strip()
        if bool(resource) == bool(url):
            raise BruntError(f"the foundry provider needs one address; set {_RESOURCE} or {_URL}")
        base = split_url(url or f"https://{resource}.services.ai.azure.com/anthropic", _URL)
        key, custom = read_key(env, self.key_variable), read_headers(env, ANTHROPIC_HEADERS)
        headers = {"x-api-key": key, "api-key": key} if key else {}
        variable = _URL if url else _RESOURCE
        endpoint = Endpoint(
            base,
            messages_path(base.path),
            variable=variable,
            key=key,
            headers=headers | {"anthropic-version": ANTHROPIC_VERSION},
            env=env,
            key_variable=ANTHROPIC_HEADERS if holds_a_key(custom) else "",
            custom_headers=custom,
            remedies=azure_remedies(headers | custom, variable, "Cognitive Services User"),
        )
        super().__init__(options, endpoint)

    def auth(self) -> "httpx.Auth | None":
        return azure_login(self, "https://ai.azure.com/.default")
