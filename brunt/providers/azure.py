"""OpenAI's models on Azure."""

import re
from typing import TYPE_CHECKING
from urllib.parse import quote

from brunt.credentials import read_key
from brunt.errors import BruntError
from brunt.network import split_url
from brunt.providers.base import ProviderOptions
from brunt.providers.cloud import azure_login, azure_remedies, read_name
from brunt.providers.endpoint import Endpoint
from brunt.providers.openai import OpenAIProvider
from brunt.providers.routes import OPENAI_HEADERS, bearer, holds_a_key, openai_headers

if TYPE_CHECKING:
    import httpx

_TOKEN = "AZURE_OPENAI_AD_TOKEN"


class AzureProvider(OpenAIProvider):
    name = "azure"
    key_variable = "AZURE_OPENAI_API_KEY"

    def __init__(self, options: ProviderOptions) -> None:
        env, variable = options.env, "AZURE_OPENAI_ENDPOINT"
        if not (url := env.get(variable, "").strip()):
            raise BruntError(
                f"the azure provider needs an address; set {variable}, "
                "such as https://NAME.openai.azure.com"
            )
        # A settings file may name it, and it may go into the URL.
        if not re.fullmatch(r"\w[\w.-]*", options.model or ""):
            raise BruntError("the azure provider needs a deployment; give its name with --model")
        base = split_url(url, variable)
        root = re.sub(r"/openai(/v1)?$", "", base.path.rstrip("/"))
        base, path = base._replace(path=f"{root}/openai"), "/v1/chat/completions"
        if version := read_name(env, "OPENAI_API_VERSION"):
            path = f"/deployments/{quote(options.model or '')}/chat/completions"
            query = filter(None, [base.query, f"api-version={version}"])
            base = base._replace(query="&".join(query))
        custom = openai_headers(env)
        if key := read_key(env, source := _TOKEN):  # it wins in the SDK too
            headers = bearer(key)
        else:
            key = read_key(env, source := self.key_variable)
            headers = {"api-key": key} if key else {}
        remedies = {r"^40[04] .*api.version": "check OPENAI_API_VERSION, or unset it"}
        remedies |= azure_remedies(headers | custom, variable, "Cognitive Services OpenAI User")
        endpoint = Endpoint(
            base,
            path,
            variable=variable,
            key=key,
            headers=headers,
            env=env,
            key_variable=OPENAI_HEADERS if holds_a_key(custom) else source,
            custom_headers=custom,
            remedies=remedies,
        )
        super().__init__(options, endpoint)

    def auth(self) -> "httpx.Auth | None":
        return azure_login(self, "https://cognitiveservices.azure.com/.default")
