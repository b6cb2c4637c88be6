"""Claude on Bedrock, Vertex AI and Foundry, and OpenAI's models on Azure."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import SplitResult, quote

from brunt.errors import BruntError
from brunt.providers.apis import anthropic, openai
from brunt.providers.apis.endpoint import Endpoint, read_url
from brunt.providers.apis.logins import AwsLogin, AzureLogin, GoogleLogin
from brunt.providers.base import DEAREST_CLAUDE, DEAREST_GPT, Request

_A_PROFILE = (
    f"an inference profile of your region, such as global.anthropic.{anthropic.DEFAULT_MODEL}"
)
_BEDROCK_VERSION = "2023-06-01"  # the one that AWS documents for this route
_BEDROCK_REMEDIES = {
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
    r"^40[013] .*signature (expired|not yet current)": "set this machine's clock",
}
_PROJECT = "ANTHROPIC_VERTEX_PROJECT_ID"
_VERTEX_HOSTS = {
    "global": "aiplatform.googleapis.com",
    "us": "aiplatform.us.rep.googleapis.com",
    "eu": "aiplatform.eu.rep.googleapis.com",
}
_VERTEX_REMEDIES = {
    r"^403 .*service_disabled": "run `gcloud services enable aiplatform.googleapis.com`",
    r"^403 .*billing": "enable billing for the project",
    r"^403": f"check {_PROJECT}, and give the account the role roles/aiplatform.user there",
    r"^404|^400 .*(not servable|not allowed to use publisher model)": (
        "enable the model in Model Garden, and check --model and CLOUD_ML_REGION"
    ),
    r"^429 .*quota exceeded": "ask Google for quota for this model; a new project may have none",
}
_AZURE_REMEDIES = {
    r"^400 .*tenant provided in token": "log in to the resource's tenant: `az login --tenant ID`",
    r"^403 .*authenticationtypedisabled": "unset the key, and log in with `az login`",
    r"^403 .*(firewall|public access)": "run from a network that the resource allows",
    r"^404": "give --model the name of a deployment, and check the resource's address",
}


class BedrockProvider(anthropic.AnthropicProvider):
    name = "bedrock"
    seller = "aws"
    assumed_model = DEAREST_CLAUDE

    def find_endpoint(self, env: Mapping[str, str]) -> Endpoint:
        self._region = region = _aws_region(env)
        variable = "ANTHROPIC_BEDROCK_BASE_URL"
        base = read_url(env, variable, f"https://bedrock-runtime.{region}.amazonaws.com")
        variable = variable if env.get(variable) else "AWS_REGION"
        endpoint = Endpoint(env, _below(base, "/anthropic"), "/v1/messages", variable)
        endpoint.headers["anthropic-version"] = _BEDROCK_VERSION
        endpoint.use_key("AWS_BEARER_TOKEN_BEDROCK", "x-api-key")
        endpoint.use_custom_headers(anthropic.CUSTOM_HEADERS)
        endpoint.remedies |= _BEDROCK_REMEDIES
        self.model = self.options.model or _default_profile(region)
        return endpoint

    def login(self) -> AwsLogin:
        return AwsLogin(self.endpoint, self._region)


class VertexProvider(anthropic.AnthropicProvider):
    name = "vertex"
    seller = "google"
    assumed_model = DEAREST_CLAUDE

    def find_endpoint(self, env: Mapping[str, str]) -> Endpoint:
        if not (region := _read_name(env, "CLOUD_ML_REGION")):
            raise BruntError("the vertex provider needs a region; set CLOUD_ML_REGION, such as eu")
        if not (project := _read_name(env, _PROJECT, "GOOGLE_CLOUD_PROJECT", form=r"\w[\w.:-]*")):
            raise BruntError(f"the vertex provider needs a project; set {_PROJECT}")
        variable = "ANTHROPIC_VERTEX_BASE_URL"
        host = _VERTEX_HOSTS.get(region, f"{region}-aiplatform.googleapis.com")
        base = read_url(env, variable, f"https://{host}/v1")
        model = quote(self.model or "", safe="@")  # a settings file may name it
        endpoint = Endpoint(
            env,
            _below(base, f"/projects/{project}/locations/{region}"),
            f"/publishers/anthropic/models/{model}:streamRawPredict",
            variable if env.get(variable) else "CLOUD_ML_REGION",
        )
        endpoint.use_custom_headers(anthropic.CUSTOM_HEADERS)
        endpoint.remedies |= _VERTEX_REMEDIES
        return endpoint

    def body(self, request: Request, lacking: frozenset[str]) -> dict[str, Any]:
        body = super().body(request, lacking)
        del body["model"]  # it is in the URL
        return body | {"anthropic_version": anthropic.VERSION}

    def login(self) -> GoogleLogin:
        return GoogleLogin(self.endpoint, "run `gcloud auth application-default login`")


class FoundryProvider(anthropic.AnthropicProvider):
    name = "foundry"
    seller = "azure"
    assumed_model = DEAREST_CLAUDE
    runs_deployments = True

    def find_endpoint(self, env: Mapping[str, str]) -> Endpoint:
        by_name, by_url = "ANTHROPIC_FOUNDRY_RESOURCE", "ANTHROPIC_FOUNDRY_BASE_URL"
        resource = _read_name(env, by_name)
        if bool(resource) == bool(env.get(by_url, "").strip()):
            raise BruntError(f"the foundry provider needs one address; set {by_name} or {by_url}")
        base = read_url(env, by_url, f"https://{resource}.services.ai.azure.com/anthropic")
        endpoint = anthropic.messages_endpoint(env, base, by_name if resource else by_url)
        endpoint.use_key("ANTHROPIC_FOUNDRY_API_KEY", "x-api-key", "api-key")
        endpoint.use_custom_headers(anthropic.CUSTOM_HEADERS)
        endpoint.remedies |= _AZURE_REMEDIES
        return endpoint

    def login(self) -> AzureLogin:
        return AzureLogin(self.endpoint, "https://ai.azure.com", "Cognitive Services User")


class AzureProvider(openai.OpenAIProvider):
    name = "azure"
    seller = "azure"
    assumed_model = DEAREST_GPT
    runs_deployments = True

    def find_endpoint(self, env: Mapping[str, str]) -> Endpoint:
        variable, deployment = "AZURE_OPENAI_ENDPOINT", self.options.model or ""
        if not env.get(variable, "").strip():
            raise BruntError(
                f"the azure provider needs an address; set {variable}, "
                "such as https://NAME.openai.azure.com"
            )
        if not re.fullmatch(r"\w[\w.-]*", deployment):  # a settings file may name it
            raise BruntError("the azure provider needs a deployment; give its name with --model")
        base = read_url(env, variable, "")
        base = base._replace(path=re.sub(r"/openai(/v1)?$", "", base.path.rstrip("/")) + "/openai")
        version = _read_name(env, "OPENAI_API_VERSION")
        route = f"/deployments/{quote(deployment)}" if version else "/v1"
        endpoint = Endpoint(env, base, f"{route}/chat/completions", variable)
        if version:
            endpoint.url += f"{'&' if base.query else '?'}api-version={version}"
        if not endpoint.use_key("AZURE_OPENAI_AD_TOKEN", "authorization"):  # it wins in the SDK too
            endpoint.use_key("AZURE_OPENAI_API_KEY", "api-key")
        openai.use_custom_headers(endpoint)
        endpoint.remedies[r"^40[04] .*api.version"] = "check OPENAI_API_VERSION, or unset it"
        endpoint.remedies |= _AZURE_REMEDIES
        return endpoint

    def login(self) -> AzureLogin:
        resource = "https://cognitiveservices.azure.com"
        return AzureLogin(self.endpoint, resource, "Cognitive Services OpenAI User")


def _read_name(env: Mapping[str, str], *variables: str, form: str = r"[a-z0-9-]+") -> str:
    """A region, resource or project from the first variable that is set. It goes into a URL."""
    for variable in variables:
        if name := env.get(variable, "").strip():
            if not re.fullmatch(form, name, re.ASCII | re.IGNORECASE):
                raise BruntError(f"{variable} is not a plain name; set it to the name alone")
            return name
    return ""


def _below(base: SplitResult, path: str) -> SplitResult:
    return base._replace(path=base.path.rstrip("/").removesuffix(path) + path)


def _aws_region(env: Mapping[str, str]) -> str:
    if region := _read_name(env, "AWS_REGION", "AWS_DEFAULT_REGION"):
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


def _default_profile(region: str) -> str:
    """Never the global profile, which may send the code to another continent."""
    if geography := re.match(r"(us|eu)-(?!gov|iso)", region):
        return f"{geography[1]}.anthropic.{anthropic.DEFAULT_MODEL}"
    raise BruntError(f"the bedrock provider has no default in {region}; give --model {_A_PROFILE}")
