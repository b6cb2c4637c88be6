"""What the HTTP providers share: a streamed POST, its errors, and optional features."""

import json
import re
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar

from brunt.errors import BruntError
from brunt.providers.attempt import current_attempt
from brunt.providers.base import (
    Bill,
    Fault,
    Provider,
    ProviderError,
    ProviderOptions,
    Reply,
    Request,
)
from brunt.providers.endpoint import Endpoint
from brunt.providers.failures import LARGER_CONTEXT, Failure, judge, read_failure
from brunt.providers.prompt_cache import PromptCache
from brunt.providers.reading import dig, load_json
from brunt.providers.streams import Stream
from brunt.text import estimate_tokens

if TYPE_CHECKING:
    import httpx

    from brunt.providers.connections import Connections

# Features that a server may lack, and the words in which servers say so.
SCHEMA, STREAM, SYSTEM_ROLE, CACHE = "schema", "stream", "system role", "cache"
_NO = r"(unsupported|not support|n't support|not (allow|permit|enabled)|unknown|unrecognized)"
COMPLAINTS = {
    STREAM: rf"\bstream(ing)?\b(?=.{{0,40}}{_NO})|({_NO}|verified to).{{0,20}}\bstream(ing)?\b",
    SYSTEM_ROLE: (
        rf"\bsystem\b(?=.{{0,40}}{_NO})|({_NO}|invalid|unexpected).{{0,20}}\bsystem\b"
        r"|developer instruction|roles must alternate|only .?user.? and .?assistant|\]\.role"
    ),
}

_BYTES_PER_TOKEN = 1024  # a stream may wrap each token in an event of several hundred bytes
_LEAST_CUT_PROMPT = 2000  # tokens that Ollama keeps at its smallest default context


class HttpProvider(Provider):
    key_variable: ClassVar[str]
    context_remedy: ClassVar[str] = LARGER_CONTEXT
    stream: ClassVar[type[Stream]]
    complaints: ClassVar[Mapping[str, str]]

    def __init__(self, options: ProviderOptions, endpoint: Endpoint) -> None:
        super().__init__(options)
        self.endpoint = endpoint
        self.prompt_cache = PromptCache()
        self._lacking: frozenset[str] = frozenset()
        self._connections: Connections | None = None

    @property
    def destination(self) -> str:
        return self.endpoint.shown

    @abstractmethod
    def body(self, request: Request, lacking: frozenset[str]) -> dict[str, Any]:
        """The request as JSON, without the features that the server lacks."""

    def missing_feature(self, failure: Failure, lacking: frozenset[str]) -> str | None:
        """The feature that a rejection complains of, if a request can do without it."""
        # "max_tokens is not supported, use max_completion_tokens": the first name is the culprit.
        named = {
            found.start(): feature
            for feature, words in self.complaints.items()
            if feature not in lacking and (found := re.search(words, failure.clues))
        }
        return named[min(named)] if named else None

    @abstractmethod
    def reply(self, request: Request, body: Mapping[str, Any]) -> Reply:
        """Read a 200 that holds no error object. Raises ProviderError if it is no answer."""

    def auth(self) -> "httpx.Auth | None":
        """What signs each request, where a fixed header will not do. It may raise ProviderError."""
        return None

    async def open(self) -> None:
        from brunt.providers.connections import Connections

        most_bytes = 2**20 + _BYTES_PER_TOKEN * self.options.max_tokens
        try:
            self._connections = Connections(
                self.endpoint, self.options.env, most_bytes, self.auth()
            )
        except BruntError as error:
            raise ProviderError(Fault.FATAL, str(error)) from None

    async def close(self) -> None:
        if self._connections:
            await self._connections.close()

    async def complete(self, request: Request) -> Reply:
        lacking = self._lacking
        while True:
            stream = self.stream()
            response = await self._post(request, lacking, stream)
            status, text = response.status_code, self.endpoint.scrub(stream.text)
            body = load_json(text)
            if status == 200 and isinstance(body, dict) and not body.get("error"):
                self._lacking |= lacking  # only now is it sure that those were the trouble
                self.prompt_cache.note_answer(request)
                return self.reply(request, body)
            failure = read_failure(status, response.headers, body, text)
            fault, remedy = judge(failure, self.options.max_tokens)
            if known := self.endpoint.remedy(failure.status, failure.clues):
                fault, remedy = Fault.FATAL, known
            may_be_a_feature = fault is Fault.REFUSED or failure.status in (404, 500, 501)
            feature = self.missing_feature(failure, lacking) if may_be_a_feature else None
            if feature is None or feature in lacking or stream.characters:
                remedy = remedy.replace(LARGER_CONTEXT, self.context_remedy)
                key = self.endpoint.key_variable or self.key_variable
                remedy = remedy.format(key=key, url=self.endpoint.variable)
                words = self.quote(failure.message) or "no message"
                what = f"HTTP {status}" if status != 200 else "HTTP 200, no answer"
                why = f"{what} from {self.destination} for {self.model} ({words})"
                has_usage = stream.characters or dig(body, dict, "usage")
                raise ProviderError(
                    fault,
                    f"{why}; {remedy}" if remedy else why,
                    retry_after=failure.retry_after,
                    bill=self._used(request, stream) if has_usage else None,
                )
            lacking |= {feature}

    async def _post(
        self, request: Request, lacking: frozenset[str], stream: Stream
    ) -> "httpx.Response":
        """Send the request, and read its whole answer into `stream`."""
        assert self._connections, "open() comes first"
        sent = json.dumps(self.body(request, lacking), ensure_ascii=False)
        attempt = current_attempt()
        try:
            async with self._connections.post(sent.encode(errors="replace")) as response:
                chunks = self._connections.chunks(response)
                await stream.read(chunks, attempt, ok=response.status_code == 200)
            if stream.began and not stream.is_whole:
                why = f"the answer from {self.destination} broke off before its end"
                raise ProviderError(Fault.TRANSIENT, why)
        except ProviderError as error:
            if not stream.is_whole:
                error.bill = self._used(request, stream) if stream.began else error.bill
                raise
        finally:
            if stream.began:  # a timeout or a stop cancels this task, and then reads the bill
                attempt.bill = self._used(request, stream)
        return response

    def _used(self, request: Request, stream: Stream) -> Bill:
        """The bill of an unfinished answer. What the server has not yet counted is estimated."""
        bill = self.bill(dig(load_json(self.endpoint.scrub(stream.text)), dict))
        tokens = bill.tokens
        if stream.characters:
            asked = tokens.input or estimate_tokens(request.system + request.prompt)
            tokens = replace(tokens, input=asked, output=max(tokens.output, stream.characters // 4))
        return replace(bill, tokens=tokens, partial=not stream.ended)

    @abstractmethod
    def bill(self, body: Mapping[str, Any]) -> Bill: ...

    def quote(self, words: str) -> str:
        return self.endpoint.quote(words)

    def unfinished(self, reason: str, bill: Bill) -> ProviderError:
        why = f"the model's answer did not finish (stop reason: {self.quote(reason)})"
        return ProviderError(Fault.MALFORMED, why, bill=bill)

    def not_an_answer(self, body: Mapping[str, Any]) -> ProviderError:
        words = self.quote(json.dumps(body))
        why = f"{self.destination} sent no whole answer ({words}); check {self.endpoint.variable}"
        return ProviderError(Fault.TRANSIENT, why, bill=self.bill(body))


def chat_messages(system: str, prompt: str, lacking: frozenset[str]) -> list[dict[str, Any]]:
    if SYSTEM_ROLE in lacking:
        return [{"role": "user", "content": f"{system}\n\n{prompt}"}]
    return [{"role": "system", "content": system}, {"role": "user", "content": prompt}]


def check_prompt_was_read(request: Request, bill: Bill, remedy: str) -> None:
    """Some servers cut a long prompt in silence. Their token count gives them away."""
    read = bill.tokens.input
    text = request.system + request.prompt
    if not _LEAST_CUT_PROMPT <= read < 0.6 * estimate_tokens(text):
        return
    expected = estimate_tokens(re.sub(r"(.)\1{2,}", r"\1\1", text))  # a run makes few tokens
    if read < 0.6 * expected:
        why = f"the server read only {read:,} of about {expected:,} prompt tokens; {remedy}"
        raise ProviderError(Fault.TOO_LONG, why, bill=bill)
