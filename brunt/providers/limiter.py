"""Who may send next: by priority, within the provider's slots, its pauses and the budget."""

import heapq
import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

import anyio
import anyio.lowlevel

from brunt.providers.base import Request
from brunt.providers.budget import Budget

SUCCESSES_PER_SLOT = 2
SUCCESSES_AT_CEILING = 32

Place = tuple[int, int]  # priority, then order of arrival


class NotAdmitted(Exception):
    """The request will not be sent. The message says why."""


@dataclass(eq=False)
class _Waiter:
    request: Request
    decided: anyio.Event = field(default_factory=anyio.Event)
    alarm: anyio.CancelScope = field(default_factory=anyio.CancelScope)  # rings when a pause ends
    reserved: float | None = None  # set on admission
    refusal: str = ""

    def __lt__(self, other: "_Waiter") -> bool:
        return False  # a heap tie: a cancelled waiter beside its successor


class Limiter:
    def __init__(self, size: int, budget: Budget) -> None:
        self._most = size
        self._slots = anyio.CapacityLimiter(size)
        self._budget = budget
        self._queue: list[tuple[Place, _Waiter]] = []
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
    async def slot(self, place: Place, request: Request) -> AsyncIterator[float]:
        """Wait for a turn. Gives the money reserved, which the holder must settle or refund."""
        waiter = _Waiter(request)
        heapq.heappush(self._queue, (place, waiter))
        used = False
        try:
            await self._wait(waiter)
            if waiter.reserved is None or self._closed is not None:
                raise NotAdmitted(self._closed or waiter.refusal)
            used = True
            yield waiter.reserved
        finally:
            waiter.decided.set()
            if waiter.reserved is not None:
                self._slots.release_on_behalf_of(waiter)
                if not used:
                    self._budget.refund(waiter.reserved)
            self._admit()

    def grow(self) -> None:
        """A slot's holder got an answer."""
        size = self._slots.total_tokens
        if self._was_throttled:
            self._was_throttled = False
            self._times_at_ceiling = self._times_at_ceiling + 1 if size == self._ceiling else 0
            self._ceiling = size
        # Each try at a fixed ceiling costs a pause, so meeting it again and again makes tries rare.
        is_fixed = size == self._ceiling and self._times_at_ceiling >= 2
        self._successes += 1
        if self._successes >= (SUCCESSES_AT_CEILING if is_fixed else SUCCESSES_PER_SLOT):
            self._successes = 0
            self._slots.total_tokens = min(size + 1, self._most)

    def shrink(self) -> None:
        """A slot's holder failed: make do with the others that are in flight."""
        self._slots.total_tokens = max(self.in_flight - 1, 1)

    def throttle(self, pause: float) -> None:
        """A slot's holder was told to slow down. Everyone waits out the pause."""
        if self._slots.total_tokens == self._ceiling:
            self._times_at_ceiling = 0  # turned away within the ceiling: it is not fixed after all
        self.shrink()
        self._resume_at = max(self._resume_at, anyio.current_time() + pause)
        self._was_throttled = True

    def close(self, reason: str) -> None:
        """Turn away all who wait or come later."""
        self._closed = reason
        self._admit()

    async def _wait(self, waiter: _Waiter) -> None:
        await anyio.lowlevel.checkpoint()  # requests made together all queue before one is chosen
        self._admit()
        while not waiter.decided.is_set():
            with waiter.alarm:
                await waiter.decided.wait()
            waiter.alarm = anyio.CancelScope()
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
            waiter.alarm.deadline = self._resume_at
            return False
        if self._slots.available_tokens < 1:
            return False
        waiter.reserved = self._budget.reserve(waiter.request)
        if waiter.reserved is not None:
            self._slots.acquire_on_behalf_of_nowait(waiter)
        elif self.in_flight:
            return False  # their bills may leave room
        else:
            waiter.refusal = self._budget.refuse(waiter.request)
        return True
