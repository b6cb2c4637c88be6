"""The attempt in flight: how long it may stay silent, and what it has used so far."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import anyio

from brunt.providers.base import Bill

# A model may think unseen behind keep-alives, but a stuck gateway sends them for ever.
_TIMEOUTS_KEPT_ALIVE = 10


class Attempt:
    """A provider that reports no progress has `timeout` for its whole answer."""

    def __init__(self, timeout: float = math.inf) -> None:
        self.bill = Bill()  # stands if the attempt is cut short; empty when nobody knows
        self._timeout = timeout
        self._scope = anyio.CancelScope()
        self._latest = math.inf

    @contextmanager
    def running(self) -> Iterator[None]:
        """Leaves the block, with no error, when the time is up."""
        self.advanced()
        token = _CURRENT.set(self)
        try:
            with self._scope:
                yield
        finally:
            _CURRENT.reset(token)

    def advanced(self) -> None:
        """More of the answer has arrived."""
        self._latest = anyio.current_time() + _TIMEOUTS_KEPT_ALIVE * self._timeout
        self.kept_alive()

    def kept_alive(self) -> None:
        self._scope.deadline = min(anyio.current_time() + self._timeout, self._latest)


_CURRENT: ContextVar[Attempt] = ContextVar("attempt")


def current_attempt() -> Attempt:
    return _CURRENT.get(None) or Attempt()
