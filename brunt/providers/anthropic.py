"""Anthropic's Messages API."""

import re
from collections.abc import Mapping
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from brunt.errors import BruntError
from brunt.providers.base import Bill, Fault, ProviderError, ProviderOptions, Reply, Request, Tokens
from brunt.providers.endpoint import Endpoint, read_key, split_url
from brunt.providers.failures import Failure
from brunt.providers.http import SCHEMA, HttpProvider
from brunt.providers.parsing import system_with_schema
from brunt.providers.reading import dig, load_json, model_name, token_count
from brunt.text import split_lines

if TYPE_CHECKING:
    from brunt.providers.connections import Response

DEFAULT_MODEL = "claude-sonnet-5-6"
API_VERSION = "2026-10-21"

_CACHED = {"cache_control": {"type": "ephemeral"}}
_NO_SCHEMA = re.compile(r"output_config(?!\.effort)|output.format|structured output|json_schema")


class AnthropicProvider(HttpProvider):
    name = "anthropic"
    key_variable = "ANTHROPIC_API_KEY"

    def __init__(self, options: ProviderOptions) -> None:
        env, variable = options.env, "ANTHROPIC_BASE_URL"
        key = read_key(env, self.key_variable)
        if options.needs_key and not key:
            raise BruntError(f"the anthropic provider needs a key; set {self.key_variable}")
        base = split_url(env.get(variable, "").strip() or "https://api.anthropic.com", variable)
        path = "/messages" if base.path.rstrip("/").endswith("/v1") else "/v1/messages"
        headers = {"x-api-key": key, "anthropic-version": API_VERSION}
        endpoint = Endpoint(base, path, variable=variable, key=key, headers=headers, env=env)
        super().__init__(options, endpoint)
        self.model = options.model or DEFAULT_MODEL

    def body(self, request: Request, lacking: frozenset[str]) -> dict[str, Any]:
        body: dict[str, Any] = {
            "model": self.model,
            "max_tokens": self.options.max_tokens,
            "messages": [{"role": "user", "content": _content(request)}],
            "stream": True,  # proxies drop a connection that is silent for minutes
        }
        if system := system_with_schema(request) if SCHEMA in lacking else request.system:
            # Every request of a kind opens with this block, so it is the one worth caching.
            body["system"] = [{"type": "text", "text": system, **_CACHED}]
        output: dict[str, Any] = {}
        if SCHEMA not in lacking:
            output["format"] = {"type": "json_schema", "schema": request.schema}
        if self.options.effort:
            output["effort"] = self.options.effort
        if output:
            body["output_config"] = output
        return body

    def missing_feature(self, failure: Failure, lacking: frozenset[str]) -> str | None:
        return SCHEMA if _NO_SCHEMA.search(failure.clues) else None

    def decode(self, response: "Response") -> Any:
        if response.status != 200 or "event-stream" not in response.headers.get("content-type", ""):
            return super().decode(response)
        message = _join_events(response.text)
        if message is None:
            why = f"the answer from {self.destination} broke off before its end"
            raise ProviderError(Fault.TRANSIENT, why, bill=Bill())
        return message

    def reply(self, request: Request, body: Mapping[str, Any]) -> Reply:
        bill, stop = self.bill(body), dig(body, str, "stop_reason")
        if not stop:
            raise self.not_an_answer(body)
        if stop in ("max_tokens", "model_context_window_exceeded"):
            raise self.cut_off(bill)
        if stop == "refusal":
            raise self.refused(dig(body, str, "stop_details", "category") or stop, bill)
        if stop != "end_turn":
            raise self.unfinished(stop, bill)
        blocks = [
            block for block in dig(body, list, "content") if dig(block, str, "type") == "text"
        ]
        return Reply(self.endpoint.scrub("".join(dig(b, str, "text") for b in blocks)), bill)

    def bill(self, body: Mapping[str, Any]) -> Bill:
        read = token_count(body, "usage", "cache_read_input_tokens")
        written = token_count(body, "usage", "cache_creation_input_tokens")
        total = token_count(body, "usage", "input_tokens") + read + written
        output = token_count(body, "usage", "output_tokens")
        return Bill(Tokens(total, output, read, written), model_name(body))


def _content(request: Request) -> str | list[dict[str, Any]]:
    """A block a turn: the cache is read up to the last turn, and written if another may follow."""
    if not (request.turn_ends or request.may_continue):
        return request.prompt
    cuts = pairwise([0, *request.turn_ends, len(request.prompt)])
    blocks: list[dict[str, Any]] = [{"type": "text", "text": request.prompt[a:b]} for a, b in cuts]
    for block in blocks[-2 : None if request.may_continue else -1]:
        block.update(_CACHED)
    return blocks


def _join_events(stream: str) -> dict[str, Any] | None:
    """The message, or the error, that a stream adds up to. None if it has no end."""
    message: dict[str, Any] = {}
    usage: dict[str, Any] = {}
    pieces = []
    for line in split_lines(stream):
        event = load_json(line[5:]) if line.startswith("data:") else None
        match dig(event, str, "type"):
            case "message_start":
                message = dig(event, dict, "message")
                usage = dig(message, dict, "usage")
            case "content_block_start":
                pieces.append(dig(event, str, "content_block", "text"))
            case "content_block_delta":
                pieces.append(dig(event, str, "delta", "text"))  # thinking has another key
            case "message_delta":
                message |= dig(event, dict, "delta")
                usage |= {name: used for name, used in dig(event, dict, "usage").items() if used}
            case "error":
                return {"error": dig(event, dict, "error") or line, "usage": usage}
            case "message_stop":
                content = [{"type": "text", "text": "".join(pieces)}]
                return message | {"content": content, "usage": usage}
    return None
