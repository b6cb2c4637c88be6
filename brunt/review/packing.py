"""Packs small items into shared requests, so that an edit to one leaves distant requests alone."""

from collections.abc import Callable, Iterator, Sequence
from hashlib import sha256
from typing import TypeVar

Item = TypeVar("Item")

_MOST_NEIGHBOURS = 14


def pack(
    items: Sequence[Item], size: int, *, path: Callable[[Item], str], tokens: Callable[[Item], int]
) -> list[tuple[Item, ...]]:
    """Items share a request only within their neighbourhood, which their paths alone decide."""
    by_path: dict[str, list[Item]] = {}
    for item in items:
        by_path.setdefault(path(item), []).append(item)
    requests: list[list[Item]] = []
    for neighbourhood in _neighbourhoods(sorted(by_path)):
        start = len(requests)
        room: list[int] = []
        for item in (item for each in neighbourhood for item in by_path[each]):
            need = tokens(item)
            fitting = next((number for number, left in enumerate(room) if need <= left), None)
            if fitting is None:
                requests.append([item])
                room.append(size - need)
            else:
                requests[start + fitting].append(item)
                room[fitting] -= need
    return [tuple(request) for request in requests]


def _neighbourhoods(paths: Sequence[str]) -> Iterator[Sequence[str]]:
    """Cut before the path with the lowest hash, again and again: a new path moves few cuts."""
    if len(paths) <= _MOST_NEIGHBOURS:
        yield paths
        return
    cut = min(range(1, len(paths)), key=lambda index: sha256(paths[index].encode()).digest())
    yield from _neighbourhoods(paths[:cut])
    yield from _neighbourhoods(paths[cut:])
