"""Where to mark a request for a vendor's prompt cache. A write costs more than plain input."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from brunt.providers.base import Request

Blocks = list[dict[str, Any]]


class PromptCache:
    """Knows what one scan has asked so far, and so what is likely to be asked again."""

    def __init__(self) -> None:
        self._answered: set[int] = set()  # system prompts
        self._written: set[int] = set()  # turns

    def note_answer(self, request: Request) -> None:
        self._answered.add(_key(request, 0))
        if request.may_continue:
            self._written.add(_key(request, len(request.prompt)))

    def blocks(
        self, request: Request, system: str, mark: Mapping[str, Any]
    ) -> tuple[Blocks, Blocks]:
        """The system prompt, and the prompt with a block for each turn."""
        ends = [*request.turn_ends, len(request.prompt)]
        marked = [end for end in request.turn_ends if _key(request, end) in self._written][-1:]
        marked += ends[-1:] if request.may_continue else []
        turns = [
            {"type": "text", "text": request.prompt[start:end], **(mark if end in marked else {})}
            for start, end in pairwise([0, *ends])
        ]
        # Before a marked turn, this mark is free. Alone, it pays only for a prompt that recurs.
        recurs = marked or _key(request, 0) in self._answered
        head = [{"type": "text", "text": system, **(mark if recurs else {})}] if system else []
        return head, turns


def _key(request: Request, end: int) -> int:
    return hash((request.system, request.prompt[:end]))
