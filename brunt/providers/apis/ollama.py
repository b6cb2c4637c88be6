"""Ollama's native API: unlike its /v1, it can be told never to cut a prompt."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import SplitResult

from brunt.errors import BruntError
from brunt.network import is_this_machine, split_url
from brunt.providers.apis.endpoint import Endpoint
from brunt.providers.apis.streams import AnswerStream
from brunt.providers.apis.transport import (
    COMPLAINTS,
    SCHEMA,
    STREAM,
    HttpProvider,
    chat_messages,
    check_prompt_was_read,
)
from brunt.providers.base import Bill, ProviderOptions, Request, Tokens
from brunt.providers.loose_json import dig, token_count
from brunt.providers.parsing import system_with_schema

DEFAULT_CONTEXT = 32_768  # the same for every request: Ollama reloads the model when it changes


class _ChatLines(AnswerStream):
    one_event_a_line = True

    def add(self, event: dict[str, Any]) -> None:
        self.fields, self.ended = event, event.get("done") is True
        self.write(**{name: dig(event, str, "message", name) for name in ("content", "thinking")})

    def joined(self) -> dict[str, Any]:
        return self.fields | {"message": {"content": self.written("content")}}


class OllamaProvider(HttpProvider):
    name = "ollama"
    context_remedy = "give the model a larger context with OLLAMA_CONTEXT_LENGTH"
    stream = _ChatLines
    complaints = COMPLAINTS | {SCHEMA: r"\bformat\b|schema|structured"}
    concurrency = 2  # it runs one at a time by default; the second is ready in its queue
    timeout = 1800
    metered = False
    is_free = True

    def __init__(self, options: ProviderOptions) -> None:
        if not options.model:
            raise BruntError("name the model for Ollama with --model; `ollama list` shows yours")
        super().__init__(options)
        context = options.env.get("OLLAMA_CONTEXT_LENGTH", "").strip() or "0"
        if not re.fullmatch(r"[0-9]{1,9}", context):
            raise BruntError("OLLAMA_CONTEXT_LENGTH must be a number of tokens, such as 32768")
        self._context = int(context) or DEFAULT_CONTEXT

    def find_endpoint(self, env: Mapping[str, str]) -> Endpoint:
        base = _base_url(env.get("OLLAMA_HOST", ""))
        if is_this_machine(base):
            env = {**env, "no_proxy": "*"}  # as in Ollama's own client
        endpoint = Endpoint(env, base, "/api/chat", "OLLAMA_HOST")
        endpoint.use_key("OLLAMA_API_KEY", "authorization")
        return endpoint

    def body(self, request: Request, lacking: frozenset[str]) -> dict[str, Any]:
        body: dict[str, Any] = {
            "model": self.model,
            # `format` constrains the output but is not shown to the model.
            "messages": chat_messages(system_with_schema(request), request.prompt, lacking),
            "options": {"num_ctx": self._context, "num_predict": self.options.max_tokens},
            "stream": STREAM not in lacking,
            "truncate": False,
            "shift": False,
        }
        if SCHEMA not in lacking:
            body["format"] = request.schema
        if effort := self.options.effort:
            body["think"] = False if effort == "none" else effort
        return body

    def text(self, request: Request, body: Mapping[str, Any]) -> str:
        stop = dig(body, str, "done_reason")
        if body.get("done") is not True:
            raise self.not_an_answer(body)
        check_prompt_was_read(request, self.bill(body), f"update Ollama, and {self.context_remedy}")
        if stop == "length":
            raise self.cut_off()
        if stop not in ("stop", ""):
            raise self.unfinished(stop)
        return dig(body, str, "message", "content")

    def bill(self, body: Mapping[str, Any]) -> Bill:
        return Bill(Tokens(token_count(body, "prompt_eval_count"), token_count(body, "eval_count")))


def _base_url(setting: str) -> SplitResult:
    """Read OLLAMA_HOST as Ollama does: with no scheme, the host and the port are optional."""
    url = setting.strip().strip("\"'")
    if url == "ollama.com":
        url = "https://ollama.com"
    if "://" not in url:
        address, slash, path = url.partition("/")
        if address.count(":") > 1 and not re.search(r"[\[@]", address):
            address = f"[{address}]"
        if not re.search(r":\d+$", address):
            address += ":11434"
        url = f"http://{'127.0.0.1' if address.startswith(':') else ''}{address}{slash}{path}"
    base = split_url(url, "OLLAMA_HOST")
    return base._replace(path=re.sub(r"/(v1|api)/?$", "", base.path))
