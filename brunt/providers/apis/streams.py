"""Reads an answer as it arrives, whether it is streamed or plain."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import aclosing
from typing import Any, ClassVar

import anyio

from brunt.providers.base import Attempt, Bill, Fault, ProviderError
from brunt.providers.loose_json import load_json
from brunt.text import decode

_LINGER = 1  # seconds to wait for the body's end after the answer's, to keep the connection
_BYTES_PER_TOKEN = 1024  # a stream may wrap each token in an event of several hundred bytes


class AnswerStream(ABC):
    """Adds a wire format's events up to the body that a plain answer would have had."""

    one_event_a_line: ClassVar[bool] = False  # or else they are server-sent events

    def __init__(self, max_tokens: int) -> None:
        self.began = False  # an event has arrived, so the answer is not a plain one
        self.ended = False  # the server has said that nothing follows
        self.characters = 0  # that the model has written, reasoning included
        self.fields: dict[str, Any] = {}  # of the body so far, but for the model's text
        self._texts: defaultdict[str, list[str]] = defaultdict(list)
        self._error: Any = None
        self._plain = bytearray()
        self._most_bytes = 2**20 + _BYTES_PER_TOKEN * max_tokens

    @abstractmethod
    def add(self, event: dict[str, Any]) -> None: ...

    @abstractmethod
    def joined(self) -> dict[str, Any]:
        """The events so far, as a plain answer's body."""

    def write(self, **pieces: str) -> None:
        """Add to the model's texts, such as its answer and its reasoning."""
        for name, piece in pieces.items():
            self._texts[name].append(piece)
            self.characters += len(piece)

    def written(self, name: str) -> str:
        return "".join(self._texts[name])

    @property
    def is_whole(self) -> bool:
        return self.ended

    @property
    def body(self) -> Any:
        """The answer's JSON so far, or its text if it is not JSON."""
        if self.began:
            return self.joined() | ({"error": self._error} if self._error else {})
        text = decode(bytes(self._plain))
        return load_json(text) or text

    async def read(self, chunks: AsyncIterator[bytes], attempt: Attempt, *, ok: bool) -> None:
        """Gateways mislabel content types, so a body is plain if it holds no event."""
        import httpx
        from httpx_sse import EventSource

        async def as_events() -> AsyncIterator[bytes]:
            line_end, size = b"\n\ndata:" if self.one_event_a_line else b"\n", 0
            yield line_end
            async for chunk in chunks:
                attempt.kept_alive()
                if (size := size + len(chunk)) > self._most_bytes:
                    why = f"the answer is over the size limit of {self._most_bytes:,} bytes"
                    raise ProviderError(Fault.REFUSED, why, bill=Bill())
                if not self.began:
                    self._plain += chunk
                if ok:
                    yield chunk.replace(b"\n", line_end)
            yield b"\n\n"  # some servers leave the last event open

        kind = {"content-type": "text/event-stream"}
        source = EventSource(httpx.Response(200, headers=kind, content=as_events()))
        with anyio.CancelScope() as reading:
            async with aclosing(source.aiter_sse()) as events:
                async for event in events:
                    if self.ended:
                        continue
                    before = self.characters
                    self._take(event.data.strip())
                    if self.characters > before:
                        attempt.advanced()
                    if self.ended:
                        reading.deadline = anyio.current_time() + _LINGER

    def _take(self, data: str) -> None:
        if data == "[DONE]":
            self.ended = True
        elif isinstance(event := load_json(data), dict):
            self.began = True
            self.add(event)
            if event.get("error") or event.get("type") == "error":
                self._error, self.ended = event.get("error") or event, True
