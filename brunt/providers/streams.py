"""Reads an answer as it arrives, whether it is streamed or plain."""

import json
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from contextlib import aclosing
from typing import Any, ClassVar

import anyio

from brunt.providers.attempt import Attempt
from brunt.providers.reading import load_json
from brunt.text import decode

_LINGER = 1  # seconds to wait for the body's end after the answer's, to keep the connection


class Stream(ABC):
    """Adds a wire format's events up to the body that a plain answer would have had."""

    one_event_a_line: ClassVar[bool] = False  # or else they are server-sent events

    def __init__(self) -> None:
        self.began = False
        self.ended = False  # the server has said that nothing follows
        self.error: Any = None
        self.characters = 0  # that the model has written, thoughts included
        self._plain = bytearray()

    @abstractmethod
    def add(self, event: dict[str, Any]) -> None: ...

    @abstractmethod
    def body(self) -> dict[str, Any]:
        """What has arrived so far."""

    @property
    def is_whole(self) -> bool:
        return self.ended

    @property
    def text(self) -> str:
        """The body, as a plain answer."""
        if not self.began:
            return decode(bytes(self._plain))
        error = {"error": self.error} if self.error else {}
        return json.dumps(self.body() | error, ensure_ascii=False)

    async def read(self, chunks: AsyncIterator[bytes], attempt: Attempt, *, ok: bool) -> None:
        """Gateways mislabel content types, so a body is plain if it holds no event."""
        import httpx
        from httpx_sse import EventSource

        async def as_events() -> AsyncIterator[bytes]:
            line_end = b"\n\ndata:" if self.one_event_a_line else b"\n"
            yield line_end
            async for chunk in chunks:
                attempt.kept_alive()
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
                self.error, self.ended = event.get("error") or event, True
