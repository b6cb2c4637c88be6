"""OpenAI's chat completions, and the many servers that speak them."""

import math
import re
from collections.abc import Mapping
from typing import Any

from brunt.errors import BruntError
from brunt.providers.base import Bill, ProviderOptions, Reply, Request, Tokens
from brunt.providers.endpoint import Endpoint
from brunt.providers.failures import Failure
from brunt.providers.http import (
    CACHE,
    COMPLAINTS,
    SCHEMA,
    STREAM,
    SYSTEM_ROLE,
    HttpProvider,
    chat_messages,
    check_prompt_was_read,
)
from brunt.providers.parsing import system_with_schema
from brunt.providers.reading import dig, load_json, model_name, token_count
from brunt.providers.routes import openai_endpoint
from brunt.providers.streams import Stream

DEFAULT_MODEL = "gpt-6.2-sol"

_OLD_LIMIT, _NEW_LIMIT = "max_tokens", "max_completion_tokens"
_STREAM_USAGE = "stream_options"
_COMPLAINTS = COMPLAINTS | {
    SCHEMA: r"response.format|schema|structured.output|grammar|requested parameters",
    CACHE: r"prompt_cache",
    _STREAM_USAGE: r"stream.options|include_usage",
    _OLD_LIMIT: _OLD_LIMIT,
    _NEW_LIMIT: _NEW_LIMIT,
}
_CACHED = {"prompt_cache_breakpoint": {"mode": "explicit"}}
# From GPT-5.6 on, a prompt is written to the cache, at a price, unless the request says otherwise.
_PAID_CACHE = re.compile(r"\bgpt-(5\.[6-9]|[6-9]\b)")
_UNSUPPORTED = re.compile(r"unsupported|not support|unrecognized|unknown|extra|not (allow|permit)")
# The last three are how Together and Text Generation Inference say "stop"; some say nothing.
_FINISHED = ("stop", "", "eos", "eos_token", "stop_sequence")


class _Chunks(Stream):
    def __init__(self) -> None:
        super().__init__()
        self._head: dict[str, Any] = {}
        self._choice: dict[str, Any] = {}
        self._pieces: dict[str, list[str]] = {
            name: [] for name in ("content", "refusal", "reasoning_content", "reasoning")
        }

    def add(self, event: dict[str, Any]) -> None:
        choice = dig(event, dict, "choices", 0)
        self._head |= {name: event[name] for name in ("model", "usage") if event.get(name)}
        self._choice |= {key: choice[key] for key in ("finish_reason", "error") if choice.get(key)}
        for name, pieces in self._pieces.items():
            if piece := _field(dig(choice, dict, "delta"), name):
                pieces.append(piece)
                self.characters += len(piece)

    @property
    def is_whole(self) -> bool:
        return self.ended or "finish_reason" in self._choice  # not every server sends [DONE]

    def body(self) -> dict[str, Any]:
        message = {name: "".join(pieces) for name, pieces in self._pieces.items()}
        return self._head | {"choices": [self._choice | {"message": message}]}


class OpenAIProvider(HttpProvider):
    name = "openai"
    key_variable = "OPENAI_API_KEY"
    stream = _Chunks
    complaints = _COMPLAINTS

    def __init__(self, options: ProviderOptions, endpoint: Endpoint | None = None) -> None:
        endpoint = endpoint or openai_endpoint(options)
        super().__init__(options, endpoint)
        self._host = f".{endpoint.hostname}"
        self._ignores_schema = False
        if self._host.endswith(".api.openai.com"):
            self.model = options.model or DEFAULT_MODEL
        elif not options.model:
            raise BruntError(f"name the model that {endpoint.shown} should run, with --model")

    def body(self, request: Request, lacking: frozenset[str]) -> dict[str, Any]:
        in_words = SCHEMA in lacking or self._ignores_schema
        system = system_with_schema(request) if in_words else request.system
        body: dict[str, Any] = {
            "model": self.model,
            "messages": chat_messages(system, request.prompt, lacking),
            "stream": STREAM not in lacking,
        }
        if not lacking & {STREAM, _STREAM_USAGE}:
            body["stream_options"] = {"include_usage": True}
        if self._marks_cache(lacking):
            body["prompt_cache_options"] = {"mode": "explicit"}
            contents = self.prompt_cache.blocks(request, system, _CACHED)
            for message, blocks in zip(body["messages"], contents, strict=True):
                message["content"] = blocks or ""
        body |= dict.fromkeys(self._limit_names(lacking), self.options.max_tokens)
        if SCHEMA not in lacking:
            schema = {"name": "answer", "strict": True, "schema": request.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
            if self._host.endswith(".openrouter.ai"):
                body["provider"] = {"require_parameters": True}  # or it may drop the schema
        if self._host.endswith(".api.openai.com"):
            body["store"] = False  # other servers reject the field
        if self.options.effort:
            body["reasoning_effort"] = self.options.effort
        return body

    def _marks_cache(self, lacking: frozenset[str]) -> bool:
        return bool(_PAID_CACHE.search(self.model or "")) and not lacking & {CACHE, SYSTEM_ROLE}

    def _limit_names(self, lacking: frozenset[str]) -> list[str]:
        if _NEW_LIMIT in lacking:
            return [_OLD_LIMIT]
        if _OLD_LIMIT in lacking or self._host.endswith((".openai.com", ".azure.com")):
            return [_NEW_LIMIT]
        if self._host.endswith((".openrouter.ai", ".googleapis.com")):
            return [_OLD_LIMIT]
        # A server that ignores the name it does not know would otherwise have no limit at all.
        return [_NEW_LIMIT, _OLD_LIMIT]

    def missing_feature(self, failure: Failure, lacking: frozenset[str]) -> str | None:
        unsent = {_OLD_LIMIT, _NEW_LIMIT} - set(self._limit_names(lacking))
        if named := super().missing_feature(failure, lacking | unsent):
            return named
        vague = failure.status in (400, 422) and "effort" not in failure.clues
        if not (vague and _UNSUPPORTED.search(failure.clues)):
            return None
        guesses = [CACHE] * self._marks_cache(lacking)
        guesses += [SCHEMA, _NEW_LIMIT, _STREAM_USAGE, SYSTEM_ROLE, STREAM]
        return next((feature for feature in guesses if feature not in lacking), None)

    def reply(self, request: Request, body: Mapping[str, Any]) -> Reply:
        bill, choice = self.bill(body), dig(body, dict, "choices", 0)
        message, stop = dig(choice, dict, "message"), dig(choice, str, "finish_reason")
        if stop == "content_filter" or dig(message, str, "refusal"):
            raise self.refused(dig(message, str, "refusal") or stop, bill)
        if stop in ("length", "model_length"):
            raise self.cut_off(bill)
        if not message or stop == "error" or choice.get("error"):
            raise self.not_an_answer({"error": choice.get("error"), **body})
        if stop not in _FINISHED:
            raise self.unfinished(stop, bill)
        check_prompt_was_read(
            request, bill, "give the model a larger context (for Ollama, use --provider ollama)"
        )
        text = _text_of(message)
        if text and load_json(text) is None:
            self._ignores_schema = True  # it took the parameter, yet the model was not held to it
        return Reply(text, bill)

    def bill(self, body: Mapping[str, Any]) -> Bill:
        usage = dig(body, dict, "usage")
        tokens = Tokens(
            input=token_count(usage, "prompt_tokens"),
            output=max(  # Gemini counts thinking only in the total
                token_count(usage, "completion_tokens"),
                token_count(usage, "total_tokens") - token_count(usage, "prompt_tokens"),
            ),
            cache_read=token_count(usage, "prompt_tokens_details", "cached_tokens"),
            cache_write=token_count(usage, "prompt_tokens_details", "cache_write_tokens"),
        )
        cost = dig(usage, float, "cost")  # OpenRouter states it
        return Bill(tokens, model_name(body), cost if 0 < cost < math.inf else None)


def _field(message: Mapping[str, Any], name: str) -> str:
    parts = [part for part in dig(message, list, name) if dig(part, str, "type") == "text"]
    return dig(message, str, name) or "".join(dig(part, str, "text") for part in parts)


def _text_of(message: Mapping[str, Any]) -> str:
    text = _field(message, "content")
    if text.strip():
        return text
    # LM Studio may file the whole answer under reasoning. A draft among thoughts is no answer.
    reasoning = dig(message, str, "reasoning_content") or dig(message, str, "reasoning")
    return reasoning if isinstance(load_json(reasoning), dict) else ""
