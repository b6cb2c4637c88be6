"""What every provider takes, gives and raises."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import AsyncExitStack, contextmanager
from dataclasses import astuple, dataclass, field, replace
from enum import Enum, auto
from typing import Any, ClassVar

import anyio

from brunt.credentials import Scrubber

STARTED_BY_BRUNT = "BRUNT_REVIEWER"  # this variable tells `brunt hook` not to review the reviewer
DEAREST_CLAUDE, DEAREST_GPT = "claude-fable-5-2", "gpt-6.3-astra"
# A model may think unseen behind keep-alives, but a stuck gateway sends them for ever.
_TIMEOUTS_KEPT_ALIVE = 10


@dataclass(frozen=True)
class Request:
    system: str
    prompt: str
    schema: Mapping[str, Any]  # every property required, no bounds: it suits every vendor
    turn_ends: tuple[int, ...] = ()  # where in `prompt` each earlier turn of its conversation ends
    may_continue: bool = False  # a later turn may repeat it, so a prompt cache should keep it

    def continuable(self) -> "Request":
        return replace(self, may_continue=True)

    def followed_by(self, text: str) -> "Request":
        ends = (*self.turn_ends, len(self.prompt))
        return replace(self, prompt=f"{self.prompt}\n\n{text}", turn_ends=ends)


@dataclass(frozen=True)
class Tokens:
    input: int = 0  # cached tokens included
    output: int = 0  # reasoning included
    cache_read: int = 0
    cache_write: int = 0

    def __add__(self, other: "Tokens") -> "Tokens":
        return Tokens(*map(sum, zip(astuple(self), astuple(other), strict=True)))


@dataclass(frozen=True)
class Bill:
    """What one attempt used, by the provider's own count."""

    tokens: Tokens = field(default_factory=Tokens)
    model: str | None = None  # the model that answered, where the provider names it
    cost_usd: float | None = None  # set where the provider states a price itself
    partial: bool = False  # the answer broke off, so it may have used more


@dataclass(frozen=True)
class Reply:
    text: str  # a finished answer; it is validated by the client
    bill: Bill = field(default_factory=Bill)


class Fault(Enum):
    """Why an attempt failed, by what can be done about it."""

    FATAL = auto()  # bad key, unknown model, spend limit: stop the scan
    THROTTLED = auto()  # 429 or 529: slow down and retry
    TRANSIENT = auto()  # other 5xx, broken connection: retry
    TIMEOUT = auto()  # retry
    MALFORMED = auto()  # not the JSON that was asked for: ask again
    CUT_OFF = auto()  # the answer hit its limit: split the request
    TOO_LONG = auto()  # the prompt does not fit: split the request
    REFUSED = auto()  # the model or the server declines this one request: do not retry


class ProviderError(Exception):
    """One failed attempt. The message names the cause, and the remedy where there is one."""

    def __init__(
        self, fault: Fault, message: str, retry_after: float | None = None, bill: Bill | None = None
    ) -> None:
        super().__init__(message)
        self.fault = fault
        self.retry_after = retry_after
        self.bill = bill  # failed attempts can cost tokens too


class Attempt:
    """A request in flight: how long it may stay silent, and what it has used so far.

    A provider that reports no progress has `timeout` for its whole answer.
    """

    def __init__(self, timeout: float = math.inf) -> None:
        self.bill: Bill | None = Bill()  # used if the attempt is cancelled; empty means unknown
        self._timeout = timeout
        self._scope = anyio.CancelScope()
        self._latest = math.inf

    @contextmanager
    def until_timeout(self) -> Iterator[None]:
        """Leaves the block, with no error, when the time is up."""
        self.advanced()
        with self._scope:
            yield

    def advanced(self) -> None:
        """More of the answer has arrived."""
        self._latest = anyio.current_time() + _TIMEOUTS_KEPT_ALIVE * self._timeout
        self.kept_alive()

    def kept_alive(self) -> None:
        deadline = min(anyio.current_time() + self._timeout, self._latest)
        if abs(deadline - self._scope.deadline) > self._timeout / 1000:  # moving a timer is slow
            self._scope.deadline = deadline


@dataclass(frozen=True)
class ProviderOptions:
    env: Mapping[str, str]  # providers read this, never os.environ
    model: str | None = None
    max_tokens: int = 16_384
    effort: str | None = None
    needs_key: bool = True  # false for a dry run


class Provider(ABC):
    """Makes single attempts. Limits, retries, timeouts, cache and budget belong to the client.

    A constructor is cheap and contacts nothing, so that a cached scan or a dry run pays nothing.
    It raises BruntError when a key, a model or a program is missing.
    """

    name: ClassVar[str]
    default_model: ClassVar[str | None] = None
    concurrency: ClassVar[int] = 32
    timeout: ClassVar[float] = 300  # seconds that an attempt may stay silent
    context_remedy: ClassVar[str] = "use a model with a larger context"
    metered: bool = True  # false where the default cost cap does not apply
    is_free: ClassVar[bool] = False
    seller: ClassVar[str | None] = None  # whose prices apply, by its id in genai-prices
    runs_deployments: ClassVar[bool] = False  # so --model need not say which model answers
    # While the model's price is not known, the cap counts it as this dear one. Reports do not.
    assumed_model: str | None = None

    def __init__(self, options: ProviderOptions) -> None:
        self.options = options
        self.model = options.model or self.default_model
        self.notes: set[str] = set()  # sentences for the report
        self.refused_login: str | None = None  # why; a scan may then go on with another provider
        self.resources = AsyncExitStack()  # `close` releases what `open` puts here

    @property
    @abstractmethod
    def destination(self) -> str:
        """Where requests go (a URL without credentials, a program): shown, and in cache keys."""

    async def open(self) -> None:  # noqa: B027 - most providers have nothing to prepare
        """Called once before the first attempt, outside its timeout. May raise BruntError."""

    @abstractmethod
    async def complete(self, request: Request, attempt: Attempt) -> Reply:
        """One attempt. Raises ProviderError; leaves nothing running when it is cancelled."""

    def quote(self, words: str) -> str:
        """The provider's words for a message: one line, with no credential."""
        return Scrubber(self.options.env).quote(words)

    def cut_off(self, bill: Bill | None = None) -> ProviderError:
        why = (
            f"the answer was cut off at the model's context or at {self.options.max_tokens:,} "
            "tokens; raise --max-tokens"
        )
        return ProviderError(Fault.CUT_OFF, why, bill=bill)

    def refused(self, words: str, bill: Bill | None = None) -> ProviderError:
        why = f"the model refused to answer ({self.quote(words)}); try another --model"
        return ProviderError(Fault.REFUSED, why, bill=bill)

    async def describe(self) -> dict[str, str]:
        """Facts about the setup, such as a program's version. Needs no `open`, asks no model."""
        return {}

    async def close(self) -> None:
        await self.resources.aclose()
