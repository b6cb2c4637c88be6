"""Claude on Amazon Bedrock, through its Messages API."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

from brunt.credentials import read_key
from brunt.errors import BruntError
from brunt.network import split_url
from brunt.providers.anthropic import DEFAULT_MODEL, AnthropicProvider
from brunt.providers.base import ProviderOptions
from brunt.providers.cloud import below, read_name, require_extra
from brunt.providers.endpoint import Endpoint, read_headers
from brunt.providers.routes import ANTHROPIC_HEADERS, holds_a_key

if TYPE_CHECKING:
    import httpx

_VERSION = "2023-06-01"  # the one that AWS documents for this route
_A_PROFILE = f"an inference profile of your region, such as global.anthropic.{DEFAULT_MODEL}"
_REMEDIES = {
    r"^40[04] .*(model identifier|inference profile|model.{0,80}does not exist)": (
        f"give --model {_A_PROFILE}"
    ),
    r"^40[034] .*(use case details|access to the model|marketplace)": (
        "get access to the model in the Bedrock console"
    ),
    r"^40[13] .*not authorized to perform": (
        "allow bedrock:InvokeModel and bedrock:InvokeModelWithResponseStream in IAM, on the "
        "inference profile and its models"
    ),
    r"^40[13] .*signature (expired|not yet current)": "set this machine's clock",
}


class BedrockProvider(AnthropicProvider):
    name = "bedrock"
    key_variable = "AWS_BEARER_TOKEN_BEDROCK"

    def __init__(self, options: ProviderOptions) -> None:
        env, variable = options.env, "ANTHROPIC_BEDROCK_BASE_URL"
        self._region = _region(env)
        url = env.get(variable, "").strip()
        base = split_url(url or f"https://bedrock-runtime.{self._region}.amazonaws.com", variable)
        key, custom = read_key(env, self.key_variable), read_headers(env, ANTHROPIC_HEADERS)
        remedies = dict(_REMEDIES)
        if not (key or holds_a_key(custom)):
            remedies["^40[13]"] = "renew the AWS keys (`aws sso login`), or check AWS_PROFILE"
        endpoint = Endpoint(
            below(base, "/anthropic"),
            "/v1/messages",
            variable=variable if url else "AWS_REGION",
            key=key,
            headers={"anthropic-version": _VERSION} | ({"x-api-key": key} if key else {}),
            env=env,
            key_variable=ANTHROPIC_HEADERS if holds_a_key(custom) else "",
            custom_headers=custom,
            remedies=remedies,
        )
        super().__init__(options, endpoint)
        self.model = options.model or _default_model(self._region)

    def auth(self) -> "httpx.Auth | None":
        if holds_a_key(self.endpoint.headers):
            return None
        require_extra("aws", f"set {self.key_variable}")
        from brunt.providers.logins import AwsLogin

        return AwsLogin(self.endpoint, self.options.env, self._region)


def _region(env: Mapping[str, str]) -> str:
    if region := read_name(env, "AWS_REGION", "AWS_DEFAULT_REGION"):
        return region
    with suppress(ImportError):
        from botocore.exceptions import BotoCoreError
        from botocore.session import Session

        try:
            region = Session().get_config_variable("region") or ""
        except BotoCoreError as error:
            raise BruntError(f"{error}; check AWS_PROFILE and its file") from None
    if not re.fullmatch(r"[a-z0-9-]+", region):
        raise BruntError("the bedrock provider needs a region; set AWS_REGION, such as us-east-1")
    return region


def _default_model(region: str) -> str:
    """Never the global profile, which may send the code to another continent."""
    if geography := re.match(r"(us|eu)-(?!gov|iso)", region):
        return f"{geography[1]}.anthropic.{DEFAULT_MODEL}"
    raise BruntError(f"the bedrock provider has no default in {region}; give --model {_A_PROFILE}")
