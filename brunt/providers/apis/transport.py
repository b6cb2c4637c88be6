"""What the HTTP providers share: a streamed POST, its errors and bill, and optional features."""

import json
import re
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar

from brunt.providers.apis.endpoint import Endpoint
from brunt.providers.apis.prompt_cache import PromptCache
from brunt.providers.apis.streams import AnswerStream
from brunt.providers.base import (
    Attempt,
    Bill,
    Fault,
    Provider,
    ProviderError,
    ProviderOptions,
    Reply,
    Request,
)
from brunt.providers.failures import ApiFailure, judge, read_failure
from brunt.providers.loose_json import dig
from brunt.text import estimate_tokens, one_line

if TYPE_CHECKING:
    import httpx

# Features that a server may lack, and the words in which servers say so.
SCHEMA, STREAM, SYSTEM_ROLE, CACHE = "structured output", "streaming", "system role", "cache marks"
_NO = r"(unsupported|not support|n't support|not (allow|permit|enabled)|unknown|unrecognized)"
COMPLAINTS = {
    STREAM: rf"\bstream(ing)?\b(?=.{{0,40}}{_NO})|({_NO}|verified to).{{0,20}}\bstream(ing)?\b",
    SYSTEM_ROLE: (
        rf"\bsystem\b(?=.{{0,40}}{_NO})|({_NO}|invalid|unexpected).{{0,20}}\bsystem\b"
        r"|developer instruction|roles must alternate|only .?user.? and .?assistant|\]\.role"
    ),
}
_LEAST_CUT_PROMPT = 2000  # tokens that Ollama keeps at its smallest default context
_ESTIMATED = "The server gave no token counts, so tokens and cost are estimated from the text."


class HttpProvider(Provider):
    stream: ClassVar[type[AnswerStream]]
    complaints: ClassVar[Mapping[str, str]]

    def __init__(self, options: ProviderOptions) -> None:
        super().__init__(options)
        self.endpoint = self.find_endpoint(options.env)
        self.prompt_cache = PromptCache()
        self._lacking: frozenset[str] = frozenset()

    @abstractmethod
    def find_endpoint(self, env: Mapping[str, str]) -> Endpoint:
        """From the variables that the vendor's own SDK reads. Raises BruntError."""

    @abstractmethod
    def body(self, request: Request, lacking: frozenset[str]) -> dict[str, Any]:
        """The request as JSON, without the features that the server lacks."""

    @abstractmethod
    def text(self, request: Request, body: Mapping[str, Any]) -> str:
        """The answer in a 200 that holds no error object. Raises ProviderError if there is none."""

    @abstractmethod
    def bill(self, body: Mapping[str, Any]) -> Bill:
        """The server's own count, which may be empty."""

    def login(self) -> "httpx.Auth | None":
        """What signs each request where there is no key. Raises BruntError."""
        return None

    def missing_feature(self, failure: ApiFailure, lacking: frozenset[str]) -> str | None:
        """The feature that a rejection complains of, if a request can do without it."""
        # "max_tokens is not supported, use max_completion_tokens": the first name is the culprit.
        named = {
            found.start(): feature
            for feature, words in self.complaints.items()
            if feature not in lacking and (found := re.search(words, failure.clues))
        }
        return named[min(named)] if named else None

    @property
    def destination(self) -> str:
        return self.endpoint.shown

    def quote(self, words: str) -> str:
        return self.endpoint.scrubber.quote(words)

    async def describe(self) -> dict[str, str]:
        lacking = " and ".join(sorted(self._lacking))
        return {"lacking": f"without {lacking}, which the server rejects"} if lacking else {}

    async def open(self) -> None:
        from brunt.providers.apis.connections import Connections

        auth = None if self.endpoint.has_key else self.login()
        self._connections = Connections(self.endpoint, auth)
        self.resources.push_async_callback(self._connections.close)

    async def complete(self, request: Request, attempt: Attempt) -> Reply:
        lacking = self._lacking
        while True:
            stream = self.stream(self.options.max_tokens)
            response = await self._post(request, lacking, stream, attempt)
            status, body = response.status_code, stream.body
            if status == 200 and isinstance(body, dict) and not body.get("error"):
                self._lacking |= lacking  # an answer proves that those features were the trouble
                return self._reply(request, body, stream.characters)
            failure = read_failure(status, response.headers, body)
            error = self._rejection(status, failure)
            may_be_a_feature = error.fault is Fault.REFUSED or failure.status in (404, 500, 501)
            feature = self.missing_feature(failure, lacking) if may_be_a_feature else None
            if feature is None or feature in lacking or stream.characters:
                if stream.characters or dig(body, dict, "usage"):
                    error.bill = self._unfinished_bill(request, stream)
                raise error
            lacking |= {feature}

    async def _post(
        self, request: Request, lacking: frozenset[str], stream: AnswerStream, attempt: Attempt
    ) -> "httpx.Response":
        """Send the request, and read its whole answer into `stream`."""
        sent = json.dumps(self.body(request, lacking), ensure_ascii=False)
        try:
            async with self._connections.post(sent.encode(errors="replace")) as response:
                await stream.read(response.aiter_bytes(), attempt, ok=response.status_code == 200)
            if stream.began and not stream.is_whole:
                why = f"the answer from {self.destination} broke off before its end"
                raise ProviderError(Fault.TRANSIENT, why)
        except ProviderError as error:
            if not stream.is_whole:
                error.bill = self._unfinished_bill(request, stream) if stream.began else error.bill
                raise
        finally:
            if stream.began:  # a timeout or a stop cancels this task, and then reads the bill
                attempt.bill = self._unfinished_bill(request, stream)
        return response

    def _reply(self, request: Request, body: Mapping[str, Any], written: int) -> Reply:
        bill = self._named_bill(body)
        try:
            text = self.endpoint.scrubber.scrub_answer(self.text(request, body))
        except ProviderError as error:
            if error.fault is Fault.CUT_OFF:  # reasoning that is not shown may have filled it
                written = 4 * self.options.max_tokens
            error.bill = bill if bill.tokens.input else _estimated(bill, request, written)
            raise
        self.prompt_cache.note_answer(request, text)
        if not bill.tokens.input:
            bill = _estimated(bill, request, written or len(text))
            if not self.is_free:
                self.notes.add(_ESTIMATED)
        return Reply(text, bill)

    def _rejection(self, status: int, failure: ApiFailure) -> ProviderError:
        endpoint = self.endpoint
        fault, remedy = judge(failure, self, endpoint.key_variable, endpoint.url_variable)
        if known := endpoint.remedy(failure.status, failure.clues):
            fault, remedy = fault if fault is Fault.THROTTLED else Fault.FATAL, known
        what = f"HTTP {status}" if status != 200 else "HTTP 200, no answer"
        words = self.quote(failure.message) or "no message"
        why = f"{what} from {self.destination} for {self.model} ({words})"
        return ProviderError(fault, f"{why}; {remedy}" if remedy else why, failure.retry_after)

    def _named_bill(self, body: Mapping[str, Any]) -> Bill:
        model = one_line(self.endpoint.scrubber.scrub_answer(dig(body, str, "model")), 100)
        return replace(self.bill(body), model=model or None)

    def _unfinished_bill(self, request: Request, stream: AnswerStream) -> Bill:
        bill = _estimated(self._named_bill(dig(stream.body, dict)), request, stream.characters)
        return replace(bill, partial=not stream.ended)

    def unfinished(self, reason: str) -> ProviderError:
        why = f"the model's answer did not finish (stop reason: {self.quote(reason)})"
        return ProviderError(Fault.MALFORMED, why)

    def not_an_answer(self, body: Mapping[str, Any]) -> ProviderError:
        why = f"{self.destination} sent no whole answer ({self.quote(json.dumps(body))})"
        return ProviderError(Fault.TRANSIENT, f"{why}; check {self.endpoint.url_variable}")


def _estimated(bill: Bill, request: Request, written: int) -> Bill:
    """The bill of an answer of `written` characters, with what the server left uncounted."""
    if not written:
        return bill
    sent = request.system + request.prompt + json.dumps(request.schema)
    asked = bill.tokens.input or estimate_tokens(sent)
    output = max(bill.tokens.output, written // 4)
    return replace(bill, tokens=replace(bill.tokens, input=asked, output=output))


def chat_messages(system: str, prompt: str, lacking: frozenset[str]) -> list[dict[str, Any]]:
    if SYSTEM_ROLE in lacking:
        return [{"role": "user", "content": f"{system}\n\n{prompt}"}]
    return [{"role": "system", "content": system}, {"role": "user", "content": prompt}]


def check_prompt_was_read(request: Request, bill: Bill, remedy: str) -> None:
    """Some servers cut a long prompt without saying so. Their token count shows it."""
    read, text = bill.tokens.input, request.system + request.prompt
    if not _LEAST_CUT_PROMPT <= read < 0.6 * estimate_tokens(text):
        return
    expected = estimate_tokens(re.sub(r"(.)\1{2,}", r"\1\1", text))  # a run makes few tokens
    if read < 0.6 * expected:
        why = f"the server read only {read:,} of about {expected:,} prompt tokens; {remedy}"
        raise ProviderError(Fault.TOO_LONG, why)
