"""Where to mark a request for a vendor's prompt cache. A write costs more than plain input."""

import re
from collections import Counter
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from brunt.providers.base import Request

Blocks = list[dict[str, Any]]

# A write costs 25% more than plain input and a read 90% less, so marks pay if this share is read.
_BREAK_EVEN = 0.25 / 0.9
_ASKS_FOR_LOOKUPS = re.compile(r'"lookups"\s*:\s*\[\s*\{')


class PromptCache:
    """Knows what one scan has asked so far, and so what is likely to be asked again."""

    def __init__(self) -> None:
        self._systems: set[int] = set()  # hashes of the system prompts that were answered
        self._marked_turns: set[int] = set()
        # By turn number: the answers that could have asked for look-ups, and those that did.
        self._could_continue: Counter[int] = Counter()
        self._continued: Counter[int] = Counter()

    def note_answer(self, request: Request, text: str) -> None:
        self._systems.add(_key(request, 0))
        if request.may_continue:
            self._could_continue[len(request.turn_ends)] += 1
            self._continued[len(request.turn_ends)] += bool(_ASKS_FOR_LOOKUPS.search(text))

    def blocks(
        self, request: Request, system: str, mark: Mapping[str, Any]
    ) -> tuple[Blocks, Blocks]:
        """The system prompt, and the prompt with a block for each turn."""
        ends = [*request.turn_ends, len(request.prompt)]
        marked = [end for end in request.turn_ends if _key(request, end) in self._marked_turns][-1:]
        if self._is_likely_to_continue(request):
            marked.append(ends[-1])
            self._marked_turns.add(_key(request, ends[-1]))
        turns = [
            {"type": "text", "text": request.prompt[start:end], **(mark if end in marked else {})}
            for start, end in pairwise([0, *ends])
        ]
        # Before a marked turn, this mark is free. Alone, it pays only for a prompt that recurs.
        recurs = marked or _key(request, 0) in self._systems
        head = [{"type": "text", "text": system, **(mark if recurs else {})}] if system else []
        return head, turns

    def _is_likely_to_continue(self, request: Request) -> bool:
        """Before any answer has come, a look-up is expected."""
        turn = len(request.turn_ends)
        share = (self._continued[turn] + 1) / (self._could_continue[turn] + 1)
        return request.may_continue and share > _BREAK_EVEN


def _key(request: Request, end: int) -> int:
    return hash((request.system, request.prompt[:end]))
