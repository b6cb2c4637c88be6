"""What every provider takes, gives and raises."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any, ClassVar

from brunt.text import one_line

STARTED_BY_BRUNT = "BRUNT_REVIEWER"  # this variable tells `brunt hook` not to review the reviewer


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
        self,
        fault: Fault,
        message: str,
        *,
        retry_after: float | None = None,
        bill: Bill | None = None,
    ) -> None:
        super().__init__(message)
        self.fault = fault
        self.retry_after = retry_after
        self.bill = bill  # failed attempts can cost tokens too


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
    concurrency: ClassVar[int] = 32
    timeout: ClassVar[float] = 300  # seconds that an attempt may stay silent
    metered: bool = True  # false where the default cost cap does not apply

    def __init__(self, options: ProviderOptions) -> None:
        self.options = options
        self.model = options.model

    @property
    @abstractmethod
    def destination(self) -> str:
        """Where requests go (a URL without credentials, a program): shown, and in cache keys."""

    async def open(self) -> None:  # noqa: B027 - most providers have nothing to prepare
        """Called once before the first attempt, outside its timeout. May raise ProviderError."""

    @abstractmethod
    async def complete(self, request: Request) -> Reply:
        """One attempt. Raises ProviderError; leaves nothing running when it is cancelled."""

    def quote(self, words: str) -> str:
        """Its words for a message: one line, with no credential."""
        return one_line(words)

    def cut_off(self, bill: Bill | None) -> ProviderError:
        why = (
            f"the answer was cut off at the model's context or at {self.options.max_tokens:,} "
            "tokens; raise --max-tokens"
        )
        return ProviderError(Fault.CUT_OFF, why, bill=bill)

    def refused(self, words: str, bill: Bill | None) -> ProviderError:
        why = f"the model refused to answer ({self.quote(words)}); try another --model"
        return ProviderError(Fault.REFUSED, why, bill=bill)

    async def describe(self) -> dict[str, str]:
        """Facts about the setup, such as a program's version. Needs no `open`, asks no model."""
        return {}

    async def close(self) -> None:  # noqa: B027 - most providers hold nothing
        """Called once after the last attempt, if `open` was."""
