"""When to try a request again, and when to give up on the provider altogether."""

import random
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

import anyio
import tenacity
from pydantic import BaseModel

from brunt.providers.base import Fault, ProviderError
from brunt.providers.parsing import PartlyReadable

FIRST_WAIT = 0.5  # seconds, like the next two
LONGEST_WAIT = 8.0
LONGEST_OUTAGE = 120.0
MOST_UNUSABLE_ANSWERS = 64

OUTAGES = (Fault.THROTTLED, Fault.TRANSIENT, Fault.TIMEOUT)
UNUSABLE = (Fault.MALFORMED, Fault.CUT_OFF)


@dataclass
class Tries:
    """A limit on unusable answers, which are paid for. Several requests can share it."""

    most: int = 3
    used: int = 0
    readable: list[BaseModel] = field(default_factory=list)  # those answers, less their odd items


@dataclass
class RetryPolicy:
    """Counts the attempts of one request, and decides on the next."""

    retries: int
    splittable: bool
    answers_seen: int  # the provider's count of answers at this request's last failure
    tries: Tries
    failed: int = 0  # the failures that count against `retries`
    attempts: int = 0
    was_malformed: bool = False
    wait: float = 0  # seconds before the next attempt

    def count(self, error: ProviderError, *, answers: int, others_in_flight: bool) -> None:
        provider_works = others_in_flight or answers > self.answers_seen
        if not (error.fault is Fault.THROTTLED and provider_works):
            self.failed += 1
        self.answers_seen = answers
        self.tries.used += error.fault in UNUSABLE
        if isinstance(error, PartlyReadable):
            self.tries.readable.append(error.readable)
        self.was_malformed |= error.fault is Fault.MALFORMED
        if error.fault not in OUTAGES:
            self.wait = 0
        elif error.retry_after is not None:
            self.wait = error.retry_after
        else:
            doublings = min(max(self.failed - 1, 0), 16)
            self.wait = min(FIRST_WAIT * 2**doublings, LONGEST_WAIT) * random.uniform(0.75, 1)

    def retrying(self, sleep: Callable[[float], Awaitable[None]]) -> tenacity.AsyncRetrying:
        return tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception(self._is_worth_retrying),
            stop=lambda _: self.failed > self.retries,
            wait=lambda _: self.wait,
            sleep=sleep,
            reraise=True,
        )

    def _is_worth_retrying(self, error: BaseException) -> bool:
        if not isinstance(error, ProviderError):
            return False
        if error.fault in UNUSABLE and self.tries.used >= self.tries.most:
            return False
        if error.fault is Fault.CUT_OFF:
            return not self.splittable
        return error.fault in OUTAGES or error.fault is Fault.MALFORMED


class ProviderHealth:
    """How the provider has done lately, over all requests."""

    def __init__(self) -> None:
        self.answers = 0
        self._unusable_in_a_row = 0
        self._down_since: float | None = None

    @property
    def is_overdue(self) -> bool:
        """Whether an outage has lasted too long, counted from its first failure."""
        return (
            self._down_since is not None
            and anyio.current_time() - self._down_since >= LONGEST_OUTAGE
        )

    def succeeded(self) -> None:
        self.answers += 1
        self._unusable_in_a_row = 0
        self._down_since = None

    def failed(self, error: ProviderError, *, others_in_flight: bool) -> str | None:
        """Note a failure. Gives the reason to stop the scan, if there is one."""
        if error.fault in UNUSABLE:
            self._down_since = None  # a slow model that answers badly is not down
            self._unusable_in_a_row += 1
            if self._unusable_in_a_row >= MOST_UNUSABLE_ANSWERS:
                return f"stopped after {MOST_UNUSABLE_ANSWERS} unusable answers in a row: {error}"
        elif error.fault in OUTAGES:
            if self._down_since is None:
                self._down_since = anyio.current_time()
            if (error.retry_after or 0) > LONGEST_OUTAGE:
                return f"stopped, as the provider asks to wait {error.retry_after:,.0f} s: {error}"
            if self.is_overdue and not others_in_flight:
                return f"stopped, as nothing has succeeded for {LONGEST_OUTAGE:g} s: {error}"
        return None
