"""OpenAI's chat completions, and the many servers that speak them."""

import math
import re
from collections.abc import Mapping
from typing import Any

from brunt.credentials import read_key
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
    check_prompt_was_read,
)
from brunt.providers.base import DEAREST_GPT, Bill, Request, Tokens
from brunt.providers.failures import ApiFailure
from brunt.providers.loose_json import dig, load_json, text_of_blocks, token_count
from brunt.providers.parsing import system_with_schema

_ID_HEADERS = {"openai-organization": "OPENAI_ORG_ID", "openai-project": "OPENAI_PROJECT_ID"}
_OLD_LIMIT, _NEW_LIMIT = "max_tokens", "max_completion_tokens"
_STREAM_USAGE = "stream_options"
_COMPLAINTS = COMPLAINTS | {
    SCHEMA: r"response.format|schema|structured.output|grammar|requested parameters",
    CACHE: r"prompt_cache",
    _STREAM_USAGE: r"stream.options|include_usage",
    _OLD_LIMIT: _OLD_LIMIT,
    _NEW_LIMIT: _NEW_LIMIT,
}
_TEXTS = ("content", "refusal", "reasoning_content", "reasoning")
_CACHED = {"prompt_cache_breakpoint": {"mode": "explicit"}}
# From GPT-5.6 on, a prompt is written to the cache, at a price, unless the request says otherwise.
_PAID_CACHE = re.compile(r"\bgpt-(5\.[6-9]|[6-9]\b)")
_UNSUPPORTED = re.compile(r"unsupported|not support|unrecognized|unknown|extra|not (allow|permit)")
# The last three are how Together and Text Generation Inference say "stop"; some say nothing.
_FINISHED = ("stop", "", "eos", "eos_token", "stop_sequence")


class _CompletionChunks(AnswerStream):
    def add(self, event: dict[str, Any]) -> None:
        choice = dig(event, dict, "choices", 0)
        for source, names in ((event, ("model", "usage")), (choice, ("finish_reason", "error"))):
            self.fields |= {name: source[name] for name in names if source.get(name)}
        delta = dig(choice, dict, "delta")
        self.write(**{name: _field(delta, name) for name in _TEXTS if name in delta})

    @property
    def is_whole(self) -> bool:
        return self.ended or "finish_reason" in self.fields  # not every server sends [DONE]

    def joined(self) -> dict[str, Any]:
        message = {name: self.written(name) for name in _TEXTS}
        choice = {"finish_reason": self.fields.get("finish_reason"), "message": message}
        return self.fields | {"choices": [choice]}


class OpenAIProvider(HttpProvider):
    name = "openai"
    default_model = "gpt-6.2-sol"
    stream = _CompletionChunks
    complaints = _COMPLAINTS
    _ignores_schema = False

    def find_endpoint(self, env: Mapping[str, str]) -> Endpoint:
        variable, key = "OPENAI_BASE_URL", "OPENAI_API_KEY"
        base = read_url(env, variable, "https://api.openai.com/v1")
        endpoint = Endpoint(env, base, "/chat/completions", variable)
        endpoint.use_key(key, "authorization")
        use_custom_headers(endpoint)
        if not endpoint.is_on("api.openai.com"):
            if not self.options.model:
                raise BruntError(f"name the model that {endpoint.shown} should run, with --model")
        elif self.options.needs_key and not endpoint.has_key:
            why = f"the openai provider needs a key; set {key}, or {variable} for another server"
            raise BruntError(why)
        if endpoint.is_on("api.openai.com") or re.search(r"\bgpt-\d", self.model or ""):
            self.assumed_model = DEAREST_GPT  # a model newer than the price list is billed too
        return endpoint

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
            if self.endpoint.is_on("openrouter.ai"):
                body["provider"] = {"require_parameters": True}  # or it may drop the schema
        if self.endpoint.is_on("api.openai.com"):
            body["store"] = False  # other servers reject the field
        if self.options.effort:
            body["reasoning_effort"] = self.options.effort
        return body

    def _marks_cache(self, lacking: frozenset[str]) -> bool:
        return bool(_PAID_CACHE.search(self.model or "")) and not lacking & {CACHE, SYSTEM_ROLE}

    def _limit_names(self, lacking: frozenset[str]) -> list[str]:
        if _NEW_LIMIT in lacking:
            return [_OLD_LIMIT]
        if _OLD_LIMIT in lacking or self.endpoint.is_on("openai.com", "azure.com"):
            return [_NEW_LIMIT]
        if self.endpoint.is_on("openrouter.ai", "googleapis.com"):
            return [_OLD_LIMIT]
        # A server that ignores the name it does not know would otherwise have no limit at all.
        return [_NEW_LIMIT, _OLD_LIMIT]

    def missing_feature(self, failure: ApiFailure, lacking: frozenset[str]) -> str | None:
        unsent = {_OLD_LIMIT, _NEW_LIMIT} - set(self._limit_names(lacking))
        if named := super().missing_feature(failure, lacking | unsent):
            return named
        vague = failure.status in (400, 422) and "effort" not in failure.clues
        if not (vague and _UNSUPPORTED.search(failure.clues)):
            return None
        guesses = [CACHE] * self._marks_cache(lacking)
        guesses += [SCHEMA, _NEW_LIMIT, _STREAM_USAGE, SYSTEM_ROLE, STREAM]
        return next((feature for feature in guesses if feature not in lacking), None)

    def text(self, request: Request, body: Mapping[str, Any]) -> str:
        choice = dig(body, dict, "choices", 0)
        message, stop = dig(choice, dict, "message"), dig(choice, str, "finish_reason")
        if stop == "content_filter" or dig(message, str, "refusal"):
            raise self.refused(dig(message, str, "refusal") or stop)
        if stop in ("length", "model_length"):
            raise self.cut_off()
        if not message or stop == "error" or choice.get("error"):
            raise self.not_an_answer({"error": choice.get("error"), **body})
        if stop not in _FINISHED:
            raise self.unfinished(stop)
        remedy = "give the model a larger context (for Ollama, use --provider ollama)"
        check_prompt_was_read(request, self.bill(body), remedy)
        text = _text_of(message)
        if text and load_json(text) is None:
            self._ignores_schema = True  # the server took the schema, but did not enforce it
        return text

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
        return Bill(tokens, cost_usd=cost if 0 < cost < math.inf else None)


def use_custom_headers(endpoint: Endpoint) -> None:
    ids = {name: read_key(endpoint.env, variable) for name, variable in _ID_HEADERS.items()}
    ids = {name: value for name, value in ids.items() if value}
    endpoint.headers |= ids
    endpoint.scrubber.add_headers(ids)
    endpoint.use_custom_headers("OPENAI_CUSTOM_HEADERS")
    endpoint.remedies[r"^40[013] .*(openai-|mismatched_|invalid_)(organization|project)"] = (
        "set OPENAI_ORG_ID and OPENAI_PROJECT_ID to the key's, or unset them"
    )


def _field(message: Mapping[str, Any], name: str) -> str:
    return dig(message, str, name) or text_of_blocks(dig(message, list, name))


def _text_of(message: Mapping[str, Any]) -> str:
    text = _field(message, "content")
    if text.strip():
        return text
    # LM Studio may file the whole answer under reasoning. A draft among thoughts is no answer.
    reasoning = dig(message, str, "reasoning_content") or dig(message, str, "reasoning")
    return reasoning if isinstance(load_json(reasoning), dict) else ""
