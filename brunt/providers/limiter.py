"""Picks the next request to send: by priority, within the slots, the pauses and the budget."""

import heapq
import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

import anyio
import anyio.lowlevel

from brunt.providers.base import Request
from brunt.providers.budget import Budget, Reservation

SUCCESSES_PER_SLOT = 2
SUCCESSES_AT_CEILING = 32

QueuePlace = tuple[int, int]  # priority, then order of arrival


class NotAdmitted(Exception):
    """The request will not be sent. The message says why."""


@dataclass(eq=False)
class _Waiter:
    request: Request
    decided: anyio.Event = field(default_factory=anyio.Event)
    until_resumed: anyio.CancelScope = field(default_factory=anyio.CancelScope)
    reservation: Reservation | None = None  # set on admission
    refusal: str = ""

    def __lt__(self, other: "_Waiter") -> bool:
        return False  # a heap tie: a cancelled waiter beside its successor


class Limiter:
    def __init__(self, size: int, budget: Budget) -> None:
        self._most = size
        self._slots = anyio.CapacityLimiter(size)
        self._budget = budget
        self._queue: list[tuple[QueuePlace, _Waiter]] = []
        self._resume_at = -math.inf
        self._closed: str | None = None
        self._successes = 0
        self._was_throttled = False
        self._ceiling = math.inf  # the size that the last 429s left
        self._times_at_ceiling = 0

    @property
    def in_flight(self) -> int:
        return self._slots.borrowed_tokens

    @asynccontextmanager
    async def slot(self, place: QueuePlace, request: Request) -> AsyncIterator[Reservation]:
        """Wait for a turn. The holder puts its bill in the reservation, which is then settled."""
        waiter = _Waiter(request)
        heapq.heappush(self._queue, (place, waiter))
        try:
            await self._wait(waiter)
            if waiter.reservation is None or self._closed is not None:
                raise NotAdmitted(self._closed or waiter.refusal)
            yield waiter.reservation
        finally:
            waiter.decided.set()
            if waiter.reservation is not None:
                self._slots.release_on_behalf_of(waiter)
                self._budget.settle(waiter.reservation)
            self._admit()

    def grow(self) -> None:
        """Call after an answer."""
        size = self._slots.total_tokens
        if self._was_throttled:
            self._was_throttled = False
            self._times_at_ceiling = self._times_at_ceiling + 1 if size == self._ceiling else 0
            self._ceiling = size
        # Growing past the provider's limit costs a pause, so a limit that recurs is tried rarely.
        is_fixed = size == self._ceiling and self._times_at_ceiling >= 2
        self._successes += 1
        if self._successes >= (SUCCESSES_AT_CEILING if is_fixed else SUCCESSES_PER_SLOT):
            self._successes = 0
            self._slots.total_tokens = min(size + 1, self._most)

    def shrink(self) -> None:
        """Call after a failure. Allows only as many requests as the others in flight."""
        self._slots.total_tokens = max(self.in_flight - 1, 1)

    def throttle(self, pause: float) -> None:
        """Call after a 429. All requests wait out the pause."""
        if self._slots.total_tokens == self._ceiling:
            self._times_at_ceiling = 0  # a 429 within the ceiling shows that it is not fixed
        self.shrink()
        self._resume_at = max(self._resume_at, anyio.current_time() + pause)
        self._was_throttled = True

    def close(self, reason: str) -> None:
        """Refuse all requests that wait or come later."""
        self._closed = reason
        self._admit()

    async def _wait(self, waiter: _Waiter) -> None:
        await anyio.lowlevel.checkpoint()  # requests made together all queue before one is chosen
        self._admit()
        while not waiter.decided.is_set():
            with waiter.until_resumed:
                await waiter.decided.wait()
            waiter.until_resumed = anyio.CancelScope()
            self._admit()

    def _admit(self) -> None:
        while self._queue:
            _, first = self._queue[0]
            if not (first.decided.is_set() or self._closed is not None or self._decide(first)):
                return
            heapq.heappop(self._queue)
            first.decided.set()

    def _decide(self, waiter: _Waiter) -> bool:
        """Admit or refuse the first in line. False if it has to wait."""
        if anyio.current_time() < self._resume_at:
            waiter.until_resumed.deadline = self._resume_at
            return False
        if self._slots.available_tokens < 1:
            return False
        waiter.reservation = self._budget.reserve(waiter.request)
        if waiter.reservation is not None:
            self._slots.acquire_on_behalf_of_nowait(waiter)
        elif self.in_flight:
            return False  # the bills of those in flight may leave room
        else:
            waiter.refusal = self._budget.refuse(waiter.request)
        return True
