"""The vendors' own APIs and gateways to them, from the variables that the vendors' SDKs read."""

from collections.abc import Mapping

from brunt.credentials import read_key
from brunt.errors import BruntError
from brunt.network import split_url
from brunt.providers.base import ProviderOptions
from brunt.providers.endpoint import Endpoint, read_headers

ANTHROPIC_VERSION = "2026-10-21"
ANTHROPIC_HEADERS, OPENAI_HEADERS = "ANTHROPIC_CUSTOM_HEADERS", "OPENAI_CUSTOM_HEADERS"

_OPENAI_IDS = {"openai-organization": "OPENAI_ORG_ID", "openai-project": "OPENAI_PROJECT_ID"}


def anthropic_endpoint(options: ProviderOptions) -> Endpoint:
    env, variable = options.env, "ANTHROPIC_BASE_URL"
    custom = read_headers(env, ANTHROPIC_HEADERS)
    headers = {"anthropic-version": ANTHROPIC_VERSION}
    if key := read_key(env, source := "ANTHROPIC_API_KEY"):  # it wins in the SDK too
        headers["x-api-key"] = key
    elif key := read_key(env, source := "ANTHROPIC_AUTH_TOKEN"):
        headers |= bearer(key)
    elif options.needs_key and not holds_a_key(custom):
        raise BruntError(
            "the anthropic provider needs a key; set ANTHROPIC_API_KEY, "
            "or ANTHROPIC_AUTH_TOKEN for a gateway"
        )
    base = split_url(env.get(variable, "").strip() or "https://api.anthropic.com", variable)
    workspace = f"put `anthropic-workspace-id: ID` in {ANTHROPIC_HEADERS}, with your workspace's ID"
    remedies = {r"^40[0134] .*anthropic-workspace-id": workspace}
    if "x-api-key" in headers and env.get("ANTHROPIC_AUTH_TOKEN", "").strip():
        remedies["^401"] = f"check the key in {source}, or unset it to use ANTHROPIC_AUTH_TOKEN"
    return Endpoint(
        base,
        messages_path(base.path),
        variable=variable,
        key=key,
        headers=headers,
        env=env,
        key_variable=ANTHROPIC_HEADERS if holds_a_key(custom) else source,
        custom_headers=custom,
        remedies=remedies,
    )


def openai_endpoint(options: ProviderOptions) -> Endpoint:
    env, variable = options.env, "OPENAI_BASE_URL"
    key, custom = read_key(env, "OPENAI_API_KEY"), openai_headers(env)
    base = split_url(env.get(variable, "").strip() or "https://api.openai.com/v1", variable)
    is_openai = f".{base.hostname}".endswith(".api.openai.com")
    if is_openai and options.needs_key and not (key or holds_a_key(custom)):
        raise BruntError(
            f"the openai provider needs a key; set OPENAI_API_KEY, or {variable} for another server"
        )
    wrong_id = r"^40[013] .*(openai-|mismatched_|invalid_)(organization|project)"
    return Endpoint(
        base,
        "/chat/completions",
        variable=variable,
        key=key,
        headers=bearer(key),
        env=env,
        key_variable=OPENAI_HEADERS if holds_a_key(custom) else "",
        custom_headers=custom,
        remedies={wrong_id: "set OPENAI_ORG_ID and OPENAI_PROJECT_ID to the key's, or unset them"},
    )


def openai_headers(env: Mapping[str, str]) -> dict[str, str]:
    ids = {name: value for name, source in _OPENAI_IDS.items() if (value := read_key(env, source))}
    return ids | read_headers(env, OPENAI_HEADERS)


def messages_path(base_path: str) -> str:
    return "/messages" if base_path.rstrip("/").endswith("/v1") else "/v1/messages"


def bearer(token: str) -> dict[str, str]:
    return {"authorization": f"Bearer {token}"} if token else {}


def holds_a_key(headers: Mapping[str, str]) -> bool:
    return any(headers.get(name) for name in ("authorization", "x-api-key", "api-key"))
