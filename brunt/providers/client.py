"""The one way to ask a model: limits, retries and a budget around any provider."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import anyio

from brunt.errors import BruntError
from brunt.providers.base import Attempt, Fault, Provider, ProviderError, Request, Tokens
from brunt.providers.budget import Budget, Reservation
from brunt.providers.limiter import Limiter, NotAdmitted, QueuePlace
from brunt.providers.parsing import Answer, parse_answer, schema_instruction
from brunt.providers.retry import OUTAGES, ProviderHealth, RetryPolicy, Tries
from brunt.providers.trace import Trace

_MALFORMED_NOTE = "Your last answer to this was not valid JSON of the required form."


class RequestFailed(Exception):
    """A request has no answer. The message is the reason that users see beside the file."""

    def __init__(self, reason: str, fault: Fault | None = None) -> None:
        super().__init__(reason)
        self.fault = fault


@dataclass(frozen=True)
class Spend:
    requests: int  # attempts sent, retries included
    retries: int
    tokens: Tokens
    cost_usd: float | None  # None where an answer's price is not known
    unbilled_usd: float  # the most that attempts with no bill may have cost, where a cap applies
    cap_reached: bool
    models: tuple[str, ...]  # as the provider named them in its answers


class Client:
    """Serves one scan. Raises BruntError if `max_cost` is given and cannot be kept."""

    def __init__(
        self,
        provider: Provider,
        *,
        concurrency: int | None,
        retries: int,
        timeout: float | None,
        max_cost: float | None,
        on_outage: Callable[[str], None] | None = None,
        trace: Trace | None = None,
    ) -> None:
        """`on_outage` is called once, if the provider fails before it has ever answered."""
        self.provider = provider
        self.stopped: str | None = None  # why nothing more is sent
        self.fatal = False  # it stopped over the set-up: the key, the model or a spend limit
        self._retries, self._timeout = retries, timeout or provider.timeout
        self._on_outage, self._trace = on_outage, trace
        self._budget = Budget(provider, max_cost)
        self._limiter = Limiter(concurrency or provider.concurrency, self._budget)
        self._health = ProviderHealth()
        self._arrivals = itertools.count()
        self._opening, self._was_opened = anyio.Lock(fast_acquire=True), False
        self._in_flight: set[anyio.CancelScope] = set()
        self._stopping = anyio.Event()
        self._sent = self._retried = 0

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._was_opened:
            with anyio.CancelScope(shield=True):
                await self.provider.close()

    async def ask(
        self,
        request: Request,
        shape: type[Answer],
        *,
        priority: int = 0,
        splittable: bool = False,
        tries: Tries | None = None,
    ) -> Answer:
        """A validated answer, or RequestFailed. A lower `priority` is sent first.

        With `splittable`, a cut-off answer fails at once, so that the caller can ask for less.
        """
        place = (priority, next(self._arrivals))
        policy = RetryPolicy(self._retries, splittable, self._health.answers, tries or Tries())
        try:
            return await policy.retrying(self._sleep)(self._attempt, request, shape, place, policy)
        except NotAdmitted as refusal:
            raise RequestFailed(str(refusal), Fault.FATAL if self.fatal else None) from None
        except ProviderError as error:
            made = f" ({policy.attempts} attempts)" if policy.attempts > 1 else ""
            raise RequestFailed(f"{error}{made}", error.fault) from None

    def stop(self, reason: str, *, fatal: bool = False, drop_in_flight: bool = True) -> None:
        """Send nothing more."""
        if self.stopped is None:
            self.stopped, self.fatal = reason, fatal
            self._stopping.set()
            self._limiter.close(reason)
        if drop_in_flight:
            for scope in self._in_flight:
                scope.cancel()

    @property
    def spend(self) -> Spend:
        return Spend(
            requests=self._sent,
            retries=self._retried,
            tokens=self._budget.tokens,
            cost_usd=self._budget.cost_usd,
            unbilled_usd=self._budget.unbilled_usd,
            cap_reached=self._budget.has_refused,
            models=tuple(sorted(self._budget.models)),
        )

    async def _sleep(self, seconds: float) -> None:
        if seconds:
            with anyio.move_on_after(seconds):
                await self._stopping.wait()

    async def _attempt(
        self, request: Request, shape: type[Answer], place: QueuePlace, policy: RetryPolicy
    ) -> Answer:
        sent = request
        if policy.was_malformed:
            note = f"{_MALFORMED_NOTE} {schema_instruction(request)}"
            sent = replace(request.followed_by(note), may_continue=False)  # no turn repeats it
        async with self._limiter.slot(place, sent) as reservation:
            await self._open()
            self._sent += 1
            self._retried += policy.attempts > 0
            policy.attempts += 1
            stem = self._trace.request(shape.__name__, sent) if self._trace else ""
            try:
                text = await self._complete(sent, reservation)
                if self._trace:
                    self._trace.answer(stem, text)
                answer = parse_answer(text, request, shape)
            except ProviderError as error:
                if self._trace:
                    self._trace.failure(stem, str(error))
                self._note_failure(error, policy)
                raise
            self._health.succeeded()
            self._limiter.grow()
            return answer

    async def _open(self) -> None:
        async with self._opening:
            if not self._was_opened and self.stopped is None:
                self._was_opened = True
                try:
                    await self.provider.open()
                except (ProviderError, BruntError) as error:
                    self.stop(str(error), fatal=True)
        if self.stopped is not None:
            raise NotAdmitted(self.stopped)

    async def _complete(self, request: Request, reservation: Reservation) -> str:
        """The answer's text. However the attempt ends, `reservation` gets its bill."""
        attempt = Attempt(self._timeout)
        with anyio.CancelScope() as until_stopped, attempt.until_timeout():
            self._in_flight.add(until_stopped)
            try:
                reply = await self.provider.complete(request, attempt)
                attempt.bill, reservation.answered = reply.bill, True
                return reply.text
            except ProviderError as error:
                attempt.bill = error.bill
                raise
            finally:
                reservation.bill = attempt.bill
                self._in_flight.discard(until_stopped)
        if until_stopped.cancel_called:
            raise NotAdmitted(self.stopped)
        why = f"timed out: no answer from {self.provider.name} in {self._timeout:g} s"
        raise ProviderError(Fault.TIMEOUT, f"{why}; raise --timeout")

    def _note_failure(self, error: ProviderError, policy: RetryPolicy) -> None:
        others = self._limiter.in_flight > 1
        policy.count(error, answers=self._health.answers, others_in_flight=others)
        is_down = error.fault in OUTAGES and not (error.fault is Fault.THROTTLED and others)
        if self._on_outage and is_down and self._retries and not self._health.answers:
            self._on_outage(str(error))
            self._on_outage = None
        if error.fault is Fault.FATAL:
            self.stop(str(error), fatal=True)
        elif reason := self._health.failed(error, others_in_flight=others):
            self.stop(reason, drop_in_flight=False)
        elif error.fault is Fault.THROTTLED:
            self._limiter.throttle(policy.wait)
            policy.wait = 0  # the request waits out the shared pause in the queue, in its place
        elif error.fault in OUTAGES and self._health.is_overdue:
            self._limiter.shrink()  # requests in flight will show whether the provider still works
