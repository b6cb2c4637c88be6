"""What the HTTP providers share: one POST, its errors, and parameters that a server may lack."""

import json
import re
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar

from brunt.errors import BruntError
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
from brunt.providers.reading import dig, load_json
from brunt.text import estimate_tokens

if TYPE_CHECKING:
    import httpx

    from brunt.providers.connections import Connections, Response

SCHEMA = "schema"  # structured output, as a feature that a server may lack

_BYTES_PER_TOKEN = 256  # generous: a stream wraps every few tokens in an event
_LEAST_CUT_PROMPT = 2000  # tokens that Ollama keeps at its smallest default context


class HttpProvider(Provider):
    key_variable: ClassVar[str]
    context_remedy: ClassVar[str] = LARGER_CONTEXT

    def __init__(self, options: ProviderOptions, endpoint: Endpoint) -> None:
        super().__init__(options)
        self.endpoint = endpoint
        self._lacking: frozenset[str] = frozenset()
        self._connections: Connections | None = None

    @property
    def destination(self) -> str:
        return self.endpoint.shown

    @abstractmethod
    def body(self, request: Request, lacking: frozenset[str]) -> dict[str, Any]:
        """The request as JSON, without the features that the server lacks."""

    @abstractmethod
    def missing_feature(self, failure: Failure, lacking: frozenset[str]) -> str | None:
        """The feature that a rejection complains of, if a request can do without it."""

    @abstractmethod
    def reply(self, request: Request, body: Mapping[str, Any]) -> Reply:
        """Read a 200 that holds no error object. Raises ProviderError if it is no answer."""

    def decode(self, response: "Response") -> Any:
        return load_json(response.text)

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
        assert self._connections, "open() comes first"
        lacking = self._lacking
        while True:
            sent = json.dumps(self.body(request, lacking), ensure_ascii=False)
            response = await self._connections.post(sent.encode(errors="replace"))
            response = replace(response, text=self.endpoint.scrub(response.text))
            body = self.decode(response)
            if response.status == 200 and isinstance(body, dict) and not body.get("error"):
                self._lacking |= lacking  # only now is it sure that those were the trouble
                return self.reply(request, body)
            failure = read_failure(response.status, response.headers, body, response.text)
            fault, remedy = judge(failure, self.options.max_tokens)
            may_be_a_feature = fault is Fault.REFUSED or failure.status in (404, 500, 501)
            feature = self.missing_feature(failure, lacking) if may_be_a_feature else None
            if feature is None or feature in lacking:
                remedy = remedy.replace(LARGER_CONTEXT, self.context_remedy)
                remedy = remedy.format(key=self.key_variable, url=self.endpoint.variable)
                words = self.quote(failure.message) or "no message"
                what = (
                    f"HTTP {response.status}" if response.status != 200 else "HTTP 200, no answer"
                )
                why = f"{what} from {self.destination} for {self.model} ({words})"
                raise ProviderError(
                    fault,
                    f"{why}; {remedy}" if remedy else why,
                    retry_after=failure.retry_after,
                    bill=self.bill(body) if dig(body, dict, "usage") else None,
                )
            lacking |= {feature}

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
