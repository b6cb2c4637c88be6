"""Runs tasks side by side, and gives back what they return."""

from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

import anyio

Result = TypeVar("Result")


async def gather(tasks: Iterable[Callable[[], Awaitable[Result]]]) -> list[Result]:
    """In the order of the tasks, whichever ends first."""
    results: dict[int, Result] = {}

    async def run(number: int, task: Callable[[], Awaitable[Result]]) -> None:
        results[number] = await task()

    async with anyio.create_task_group() as group:
        for number, task in enumerate(tasks):
            group.start_soon(run, number, task)
    return [results[number] for number in sorted(results)]
