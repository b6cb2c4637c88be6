"""The one way to ask a model: cache, limits, retries and budget around any provider."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from pydantic import BaseModel, ValidationError

from brunt.providers.base import Provider, Request, Tokens
from brunt.providers.budget import Budget
from brunt.providers.cache import AnswerCache, cache_key
from brunt.providers.parsing import Answer
from brunt.providers.sender import RequestFailed, Sender

__all__ = ["Client", "RequestFailed", "Spend"]


@dataclass(frozen=True)
class Spend:
    requests: int  # attempts sent, retries included
    retries: int
    cached: int  # answers that came from the cache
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
        cache: AnswerCache | None,
        on_outage: Callable[[str], None] | None = None,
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
        )
        self._cache = cache
        self._hits = 0
        self._used: dict[str, str] = {}  # the answers that this scan read or wrote, by key
        self._discarded: set[str] = set()
        self._storing = True

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._cache:
            self._cache.tidy(self._used)
        await self._sender.close()

    async def ask(
        self,
        request: Request,
        shape: type[Answer],
        *,
        priority: int = 0,
        sample: int = 0,
        cached: bool = True,
        splittable: bool = False,
    ) -> Answer:
        """A validated answer, or RequestFailed. A lower `priority` is sent first.

        With `splittable`, a cut-off answer fails at once, so that the caller can ask for less.
        """
        key = self._key(request, sample) if cached and self._cache else None
        if key and self._cache and (stored := self._cache.get(key)):
            with suppress(ValidationError):
                answer = shape.model_validate_json(stored)
                self._hits += 1
                self._used[key] = stored
                return answer
        answer, text = await self._sender.send(
            request, shape, priority=priority, splittable=splittable
        )
        if key:
            self._store(key, text)
        return answer

    def remember(self, request: Request, answer: BaseModel, sample: int = 0) -> None:
        """Store the merged answer of a request that had to be split."""
        self._store(self._key(request, sample), answer.model_dump_json(by_alias=True))

    def proof(self, pairs: Iterable[tuple[Request, int]]) -> str | None:
        """The oldest proof, if every request and sample has a cached answer that is proven."""
        if not self._cache:
            return None
        return self._cache.oldest_proof([self._key(*pair) for pair in pairs])

    def confirm(self, proof: str) -> None:
        """The canaries passed: the pending answers that this scan has used so far are proven."""
        if self._cache:
            self._cache.confirm(self._used, proof)

    def discard(self, pairs: Iterable[tuple[Request, int]] | None = None) -> None:
        """Delete these answers, or all this scan's pending ones. Late arrivals are not stored."""
        if not self._cache:
            return
        if pairs is None:
            self._storing = False
            self._cache.delete(self._used, only_pending=True)
        else:
            keys = {self._key(*pair) for pair in pairs}
            self._discarded |= keys
            self._cache.delete(keys, only_pending=False)

    def stop(self, reason: str) -> None:
        """Send nothing more. Answers on their way still arrive, and the cache still answers."""
        self._sender.stop(reason)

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
            cached=self._hits,
            tokens=self._budget.tokens,
            cost_usd=self._budget.cost_usd,
            unbilled_usd=self._budget.unbilled_usd,
            cap_reached=self._budget.has_refused,
            models=tuple(sorted(self._budget.models)),
        )

    def _key(self, request: Request, sample: int) -> str:
        return cache_key(self.provider, request, sample)

    def _store(self, key: str, text: str) -> None:
        if self._cache and self._storing and key not in self._discarded:
            self._used[key] = text
            self._cache.put(key, text)
