"""Anthropic's Messages API."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import SplitResult

from brunt.errors import BruntError
from brunt.providers.apis.endpoint import Endpoint, read_url
from brunt.providers.apis.streams import AnswerStream
from brunt.providers.apis.transport import (
    CACHE,
    COMPLAINTS,
    SCHEMA,
    STREAM,
    SYSTEM_ROLE,
    HttpProvider,
    chat_messages,
)
from brunt.providers.base import DEAREST_CLAUDE, Bill, Request, Tokens
from brunt.providers.loose_json import dig, text_of_blocks, token_count
from brunt.providers.parsing import system_with_schema

VERSION = "2026-10-21"
CUSTOM_HEADERS = "ANTHROPIC_CUSTOM_HEADERS"
DEFAULT_MODEL = "claude-sonnet-5-6"

_CACHED = {"cache_control": {"type": "ephemeral"}}
_COMPLAINTS = COMPLAINTS | {
    SCHEMA: r"output_config(?!\.effort)|output.format|structured.output|json_schema",
    CACHE: r"(system\S*)?cache_control|prompt caching",
}


class _MessageEvents(AnswerStream):
    def add(self, event: dict[str, Any]) -> None:
        match dig(event, str, "type"):
            case "message_start":
                self.fields = dig(event, dict, "message")
            case "content_block_start" | "content_block_delta":
                part = dig(event, dict, "content_block") or dig(event, dict, "delta")
                self.write(text=dig(part, str, "text"), thinking=dig(part, str, "thinking"))
            case "message_delta":
                usage = dig(self.fields, dict, "usage")
                usage |= {name: n for name, n in dig(event, dict, "usage").items() if n}
                self.fields |= dig(event, dict, "delta") | {"usage": usage}
            case "message_stop":
                self.ended = True

    def joined(self) -> dict[str, Any]:
        return self.fields | {"content": [{"type": "text", "text": self.written("text")}]}


class AnthropicProvider(HttpProvider):
    name = "anthropic"
    default_model = DEFAULT_MODEL
    stream = _MessageEvents
    complaints = _COMPLAINTS

    def find_endpoint(self, env: Mapping[str, str]) -> Endpoint:
        variable, key, token = "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"
        base = read_url(env, variable, "https://api.anthropic.com")
        endpoint = messages_endpoint(env, base, variable)
        if not endpoint.use_key(key, "x-api-key"):  # the key wins in the SDK too
            endpoint.use_key(token, "authorization")
        elif env.get(token, "").strip():
            endpoint.remedies["^401"] = f"check the key in {key}, or unset it to use {token}"
        endpoint.use_custom_headers(CUSTOM_HEADERS)
        if self.options.needs_key and not endpoint.has_key:
            why = f"the anthropic provider needs a key; set {key}, or {token} for a gateway"
            raise BruntError(why)
        if endpoint.is_on("api.anthropic.com") or "claude" in (self.model or ""):
            self.assumed_model = DEAREST_CLAUDE  # a model newer than the price list is billed too
        return endpoint

    def body(self, request: Request, lacking: frozenset[str]) -> dict[str, Any]:
        body: dict[str, Any] = {
            "model": self.model,
            "max_tokens": self.options.max_tokens,
            "stream": STREAM not in lacking,
        }
        system = system_with_schema(request) if SCHEMA in lacking else request.system
        if SYSTEM_ROLE in lacking:
            body["messages"] = chat_messages(system, request.prompt, lacking)
        else:
            mark = {} if CACHE in lacking else _CACHED
            head, turns = self.prompt_cache.blocks(request, system, mark)
            has_turns = request.turn_ends or request.may_continue
            body["messages"] = [{"role": "user", "content": turns if has_turns else request.prompt}]
            body |= {"system": head} if head else {}
        output: dict[str, Any] = {}
        if SCHEMA not in lacking:
            output["format"] = {"type": "json_schema", "schema": request.schema}
        if self.options.effort:
            output["effort"] = self.options.effort
        if output:
            body["output_config"] = output
        return body

    def text(self, request: Request, body: Mapping[str, Any]) -> str:
        stop = dig(body, str, "stop_reason")
        if not stop:
            raise self.not_an_answer(body)
        if stop in ("max_tokens", "model_context_window_exceeded"):
            raise self.cut_off()
        if stop == "refusal":
            raise self.refused(dig(body, str, "stop_details", "category") or stop)
        if stop != "end_turn":
            raise self.unfinished(stop)
        return text_of_blocks(dig(body, list, "content"))

    def bill(self, body: Mapping[str, Any]) -> Bill:
        read = token_count(body, "usage", "cache_read_input_tokens")
        written = token_count(body, "usage", "cache_creation_input_tokens")
        total = token_count(body, "usage", "input_tokens") + read + written
        output = token_count(body, "usage", "output_tokens")
        return Bill(Tokens(total, output, read, written))


def messages_endpoint(env: Mapping[str, str], base: SplitResult, variable: str) -> Endpoint:
    path = "/messages" if base.path.rstrip("/").endswith("/v1") else "/v1/messages"
    endpoint = Endpoint(env, base, path, variable)
    endpoint.headers["anthropic-version"] = VERSION
    endpoint.remedies[r"^40[0134] .*anthropic-workspace-id"] = (
        f"put `anthropic-workspace-id: ID` in {CUSTOM_HEADERS}, with your workspace's ID"
    )
    return endpoint
