"""Claude on Google Cloud's Vertex AI."""

from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from brunt.errors import BruntError
from brunt.network import split_url
from brunt.providers.anthropic import DEFAULT_MODEL, AnthropicProvider
from brunt.providers.base import ProviderOptions, Request
from brunt.providers.cloud import below, read_name, require_extra
from brunt.providers.endpoint import Endpoint, read_headers
from brunt.providers.routes import ANTHROPIC_HEADERS, ANTHROPIC_VERSION, holds_a_key

if TYPE_CHECKING:
    import httpx

_PROJECT = "ANTHROPIC_VERTEX_PROJECT_ID"
_HOSTS = {
    "global": "aiplatform.googleapis.com",
    "us": "aiplatform.us.rep.googleapis.com",
    "eu": "aiplatform.eu.rep.googleapis.com",
}
_REMEDIES = {
    r"^403 .*service_disabled": "run `gcloud services enable aiplatform.googleapis.com`",
    r"^403 .*billing": "enable billing for the project",
    r"^403": f"check {_PROJECT}, and give the account the role roles/aiplatform.user there",
    r"^404|^400 .*not servable": (
        "enable the model in Model Garden, and check --model and CLOUD_ML_REGION"
    ),
}


class VertexProvider(AnthropicProvider):
    name = "vertex"
    key_variable = ANTHROPIC_HEADERS

    def __init__(self, options: ProviderOptions) -> None:
        env, variable = options.env, "ANTHROPIC_VERTEX_BASE_URL"
        region = read_name(env, "CLOUD_ML_REGION")
        project = read_name(env, _PROJECT, "GOOGLE_CLOUD_PROJECT", form=r"\w[\w.:-]*")
        if not region:
            raise BruntError("the vertex provider needs a region; set CLOUD_ML_REGION, such as eu")
        if not project:
            raise BruntError(f"the vertex provider needs a project; set {_PROJECT}")
        url = env.get(variable, "").strip()
        host = _HOSTS.get(region, f"{region}-aiplatform.googleapis.com")
        base = split_url(url or f"https://{host}/v1", variable)
        model = quote(options.model or DEFAULT_MODEL, safe="@")  # a settings file may name it
        custom, remedies = read_headers(env, ANTHROPIC_HEADERS), dict(_REMEDIES)
        if not holds_a_key(custom):
            remedies["^401"] = "run `gcloud auth application-default login`"
        endpoint = Endpoint(
            below(base, f"/projects/{project}/locations/{region}"),
            f"/publishers/anthropic/models/{model}:streamRawPredict",
            variable=variable if url else "CLOUD_ML_REGION",
            key="",
            headers={},
            env=env,
            custom_headers=custom,
            remedies=remedies,
        )
        super().__init__(options, endpoint)

    def body(self, request: Request, lacking: frozenset[str]) -> dict[str, Any]:
        body = super().body(request, lacking)
        del body["model"]  # it is in the URL
        return body | {"anthropic_version": ANTHROPIC_VERSION}

    def auth(self) -> "httpx.Auth | None":
        if holds_a_key(self.endpoint.headers):
            return None
        require_extra("google", f"put `Authorization: Bearer TOKEN` in {ANTHROPIC_HEADERS}")
        from brunt.providers.logins import GoogleLogin

        return GoogleLogin(self.endpoint, self.options.env)
