"""Runs tasks side by side, and gives back what they return."""

from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

import anyio
from anyio import to_thread
from anyio.lowlevel import RunVar

Result = TypeVar("Result")

_ONE_AT_A_TIME: RunVar[anyio.CapacityLimiter] = RunVar("computing")


async def compute(work: Callable[[], Result]) -> Result:
    """In a thread, so that requests and Ctrl-C do not wait for it.

    One at a time and in order: more threads would only share the interpreter and add memory.
    """
    if (limiter := _ONE_AT_A_TIME.get(None)) is None:
        _ONE_AT_A_TIME.set(limiter := anyio.CapacityLimiter(1))
    return await to_thread.run_sync(work, abandon_on_cancel=True, limiter=limiter)


async def gather(tasks: Iterable[Callable[[], Awaitable[Result]]]) -> list[Result]:
    """In the order of the tasks, whichever ends first."""
    results: dict[int, Result] = {}

    async def run(number: int, task: Callable[[], Awaitable[Result]]) -> None:
        results[number] = await task()

    async with anyio.create_task_group() as group:
        for number, task in enumerate(tasks):
            group.start_soon(run, number, task)
    return [results[number] for number in sorted(results)]
