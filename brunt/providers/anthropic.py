"""Anthropic's Messages API."""

from collections.abc import Mapping
from typing import Any

from brunt.providers.base import Bill, ProviderOptions, Reply, Request, Tokens
from brunt.providers.endpoint import Endpoint
from brunt.providers.http import (
    CACHE,
    COMPLAINTS,
    SCHEMA,
    STREAM,
    SYSTEM_ROLE,
    HttpProvider,
    chat_messages,
)
from brunt.providers.parsing import system_with_schema
from brunt.providers.reading import dig, model_name, token_count
from brunt.providers.routes import anthropic_endpoint
from brunt.providers.streams import Stream

DEFAULT_MODEL = "claude-sonnet-5-6"

_CACHED = {"cache_control": {"type": "ephemeral"}}
_COMPLAINTS = COMPLAINTS | {
    SCHEMA: r"output_config(?!\.effort)|output.format|structured.output|json_schema",
    CACHE: r"(system\S*)?cache_control|prompt caching",
}


class _Events(Stream):
    def __init__(self) -> None:
        super().__init__()
        self._message: dict[str, Any] = {}
        self._usage: dict[str, Any] = {}
        self._pieces: list[str] = []

    def add(self, event: dict[str, Any]) -> None:
        match dig(event, str, "type"):
            case "message_start":
                self._message = dig(event, dict, "message")
                self._usage = dig(self._message, dict, "usage")
            case "content_block_start" | "content_block_delta":
                part = dig(event, dict, "content_block") or dig(event, dict, "delta")
                self._pieces.append(dig(part, str, "text"))
                self.characters += len(self._pieces[-1]) + len(dig(part, str, "thinking"))
            case "message_delta":
                self._message |= dig(event, dict, "delta")
                self._usage |= {name: n for name, n in dig(event, dict, "usage").items() if n}
            case "message_stop":
                self.ended = True

    def body(self) -> dict[str, Any]:
        content = [{"type": "text", "text": "".join(self._pieces)}]
        return self._message | {"content": content, "usage": self._usage}


class AnthropicProvider(HttpProvider):
    name = "anthropic"
    key_variable = "ANTHROPIC_API_KEY"
    stream = _Events
    complaints = _COMPLAINTS

    def __init__(self, options: ProviderOptions, endpoint: Endpoint | None = None) -> None:
        super().__init__(options, endpoint or anthropic_endpoint(options))
        self.model = options.model or DEFAULT_MODEL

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
