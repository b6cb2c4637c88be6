"""Gets one request answered: its turn, its attempts and their bills."""

import itertools
from collections.abc import Callable
from dataclasses import replace

import anyio

from brunt.errors import BruntError
from brunt.providers.attempt import Attempt
from brunt.providers.base import Bill, Fault, Provider, ProviderError, Reply, Request
from brunt.providers.budget import Budget
from brunt.providers.limiter import Limiter, NotAdmitted, Place
from brunt.providers.parsing import Answer, parse_answer, schema_instruction
from brunt.providers.retry import OUTAGES, Attempts, Health, Tries
from brunt.providers.trace import Trace

_MALFORMED_NOTE = "Your last answer to this was not valid JSON of the required form."


class RequestFailed(Exception):
    """A request has no answer. The message is the reason that users see beside the file."""

    def __init__(self, reason: str, fault: Fault | None = None) -> None:
        super().__init__(reason)
        self.fault = fault


class Sender:
    def __init__(
        self,
        provider: Provider,
        budget: Budget,
        *,
        concurrency: int,
        retries: int,
        timeout: float,
        on_outage: Callable[[str], None] | None,
        trace: Trace | None,
    ) -> None:
        """`on_outage` hears once of a provider that fails before it has ever answered."""
        self._on_outage = on_outage
        self._trace = trace
        self._provider = provider
        self._budget = budget
        self._retries = retries
        self._timeout = timeout
        self._limiter = Limiter(concurrency, budget)
        self._health = Health()
        self._arrivals = itertools.count()
        self._opening = anyio.Lock()
        self._is_open = self._needs_closing = False
        self._running: set[anyio.CancelScope] = set()
        self._stopping = anyio.Event()
        self.stopped: str | None = None
        self.fatal = False
        self.requests = 0
        self.retried = 0

    async def send(
        self,
        request: Request,
        shape: type[Answer],
        *,
        priority: int,
        splittable: bool,
        tries: Tries,
    ) -> Answer:
        """Raises RequestFailed."""
        place = (priority, next(self._arrivals))
        attempts = Attempts(self._retries, splittable, self._health.answers, tries)
        try:
            return await attempts.retrying(self._back_off)(
                self._attempt, request, shape, place, attempts
            )
        except NotAdmitted as refusal:
            raise RequestFailed(str(refusal), Fault.FATAL if self.fatal else None) from None
        except ProviderError as error:
            made = f" ({attempts.made} attempts)" if attempts.made > 1 else ""
            raise RequestFailed(f"{error}{made}", error.fault) from None

    def stop(self, reason: str, *, fatal: bool = False, at_once: bool = False) -> None:
        """Send nothing more. Answers on their way still arrive, unless `fatal` or `at_once`."""
        if self.stopped is None:
            self.stopped, self.fatal = reason, fatal
            self._stopping.set()
            self._limiter.close(reason)
        if fatal or at_once:
            for scope in self._running:
                scope.cancel()

    async def close(self) -> None:
        if self._needs_closing:
            with anyio.CancelScope(shield=True):
                await self._provider.close()

    async def _back_off(self, seconds: float) -> None:
        if seconds:
            with anyio.move_on_after(seconds):
                await self._stopping.wait()

    async def _attempt(
        self, request: Request, shape: type[Answer], place: Place, attempts: Attempts
    ) -> Answer:
        sent = request
        if attempts.was_malformed:
            note = f"{_MALFORMED_NOTE} {schema_instruction(request)}"
            sent = replace(request.followed_by(note), may_continue=False)  # no turn repeats it
        async with self._limiter.slot(place, sent) as reserved:
            name = self._trace.name(shape.__name__) if self._trace else ""
            with anyio.CancelScope() as scope:
                self._running.add(scope)
                try:
                    reply = await self._complete(sent, reserved, attempts, name)
                    if self._trace:
                        self._trace.answer(name, reply.text)
                    answer = parse_answer(reply.text, request, shape)
                except ProviderError as error:
                    if self._trace:
                        self._trace.failure(name, str(error))
                    self._note_failure(error, attempts)
                    raise
                finally:
                    self._running.discard(scope)
                self._health.succeeded()
                self._limiter.grow()
                return answer
        raise NotAdmitted(self.stopped)

    async def _complete(
        self, request: Request, reserved: float, attempts: Attempts, name: str
    ) -> Reply:
        bill: Bill | None = None
        reply: Reply | None = None
        try:
            await self._open()
            if self.stopped is not None:
                raise NotAdmitted(self.stopped)
            if self._trace:
                self._trace.request(name, request)
            self.requests += 1
            self.retried += attempts.made > 0
            attempts.made += 1
            attempt = Attempt(self._timeout)
            with attempt.running():
                try:
                    reply = await self._provider.complete(request)
                finally:
                    bill = reply.bill if reply else attempt.bill
                return reply
            why = f"timed out: no answer from {self._provider.name} in {self._timeout:g} s"
            raise ProviderError(Fault.TIMEOUT, f"{why}; raise --timeout")
        except ProviderError as error:
            if error.bill or error.fault is not Fault.TIMEOUT:
                bill = error.bill
            raise
        finally:
            if bill is None:
                self._budget.refund(reserved)
            else:
                self._budget.settle(reserved, bill, answered=reply is not None)

    async def _open(self) -> None:
        if self._is_open:
            return
        async with self._opening:
            if not self._is_open and self.stopped is None:
                self._needs_closing = True
                try:
                    await self._provider.open()
                except (ProviderError, BruntError) as error:
                    self.stop(str(error), fatal=True)
                self._is_open = True

    def _note_failure(self, error: ProviderError, attempts: Attempts) -> None:
        others = self._limiter.in_flight > 1
        attempts.count(error, answers=self._health.answers, others_in_flight=others)
        is_down = error.fault in OUTAGES and not (error.fault is Fault.THROTTLED and others)
        if self._on_outage and is_down and self._retries and not self._health.answers:
            self._on_outage(str(error))
            self._on_outage = None
        if error.fault is Fault.FATAL:
            self.stop(str(error), fatal=True)
        elif reason := self._health.failed(error, others_in_flight=others):
            self.stop(reason)
        elif error.fault is Fault.THROTTLED:
            self._limiter.throttle(attempts.wait)
            attempts.wait = 0  # it waits out the shared pause in the queue, and keeps its place
        elif error.fault in OUTAGES and self._health.is_overdue:
            self._limiter.shrink()  # start nothing new: those in flight show if it still works
