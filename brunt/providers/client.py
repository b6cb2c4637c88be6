"""The one way to ask a model: limits, retries and budget around any provider."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

from brunt.providers.base import Provider, Request, Tokens
from brunt.providers.budget import Budget
from brunt.providers.parsing import Answer
from brunt.providers.retry import Tries
from brunt.providers.sender import RequestFailed, Sender
from brunt.providers.trace import Trace

__all__ = ["Client", "RequestFailed", "Spend"]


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
        self.provider = provider
        self._budget = Budget(provider, max_cost)
        self._sender = Sender(
            provider,
            self._budget,
            concurrency=concurrency or provider.concurrency,
            retries=retries,
            timeout=timeout or provider.timeout,
            on_outage=on_outage,
            trace=trace,
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._sender.close()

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
        return await self._sender.send(
            request, shape, priority=priority, splittable=splittable, tries=tries or Tries()
        )

    def stop(self, reason: str) -> None:
        """Send nothing more, and drop the requests in flight."""
        self._sender.stop(reason, at_once=True)

    @property
    def stopped(self) -> str | None:
        return self._sender.stopped

    @property
    def fatal(self) -> bool:
        """Whether it stopped over a fault of the set-up: the key, the model or a spend limit."""
        return self._sender.fatal

    @property
    def spend(self) -> Spend:
        return Spend(
            requests=self._sender.requests,
            retries=self._sender.retried,
            tokens=self._budget.tokens,
            cost_usd=self._budget.cost_usd,
            unbilled_usd=self._budget.unbilled_usd,
            cap_reached=self._budget.has_refused,
            models=tuple(sorted(self._budget.models)),
        )
