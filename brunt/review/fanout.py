"""Asks for the review of some parts, and splits them when they are too much for one request."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import anyio

from brunt.providers.base import Fault, Request
from brunt.providers.client import Client, RequestFailed
from brunt.review.answers import Claim, Review

Part = TypeVar("Part")


@dataclass
class Outcome(Generic[Part]):
    claims: list[Claim] = field(default_factory=list)
    answered: list[Part] = field(default_factory=list)
    failed: list[tuple[Part, str]] = field(default_factory=list)
    requests: list[Request] = field(default_factory=list)  # all that were made on the way


@dataclass(frozen=True)
class Asker(Generic[Part]):
    client: Client
    request: Callable[[Sequence[Part]], Request]
    halve: Callable[[Sequence[Part]], tuple[Sequence[Part], Sequence[Part]] | None]

    async def ask(
        self, parts: Sequence[Part], *, priority: int, sample: int = 0, cached: bool = True
    ) -> Outcome[Part]:
        """Every part, or every piece that it was split into, ends answered or failed."""
        request, halves = self.request(parts), self.halve(parts)
        try:
            review = await self.client.ask(
                request,
                Review,
                priority=priority,
                sample=sample,
                cached=cached,
                splittable=halves is not None,
            )
        except RequestFailed as failure:
            # A refusal is split only to find the part that draws it.
            too_much = failure.fault in (Fault.CUT_OFF, Fault.TOO_LONG)
            isolate = failure.fault is Fault.REFUSED and len(parts) > 1
            if halves is None or self.client.stopped or not (too_much or isolate):
                return Outcome(failed=[(part, str(failure)) for part in parts])
        else:
            return Outcome(list(review.findings), list(parts), [], [request])

        outcome: Outcome[Part] = Outcome(requests=[request])

        async def ask_half(half: Sequence[Part]) -> None:
            result = await self.ask(half, priority=priority, sample=sample, cached=cached)
            outcome.claims += result.claims
            outcome.answered += result.answered
            outcome.failed += result.failed
            outcome.requests += result.requests

        async with anyio.create_task_group() as tasks:
            for half in halves:
                tasks.start_soon(ask_half, half)
        if cached and not outcome.failed:
            whole = Review.model_construct(findings=tuple(outcome.claims))
            self.client.remember(request, whole, sample)
        return outcome
