"""Reads JSON from a server or a CLI without trusting its shape."""

import json
from collections.abc import Mapping
from typing import Any, TypeVar

T = TypeVar("T")


def dig(value: Any, kind: type[T], *path: str | int) -> T:
    """What stands at `path` in a server's JSON, or an empty `kind` if it is anything else."""
    try:
        for step in path:
            value = value[step]
    except (LookupError, TypeError):
        return kind()
    return value if type(value) is kind else kind()


def load_json(text: str) -> Any:
    """None for what is not JSON, such as a proxy's error page."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def token_count(body: Mapping[str, Any], *path: str) -> int:
    number = dig(body, int, *path)
    return number if 0 <= number < 10**12 else 0


def text_of_blocks(blocks: list[Any]) -> str:
    """The text of a message's content blocks, without its reasoning and other kinds of block."""
    return "".join(dig(each, str, "text") for each in blocks if dig(each, str, "type") == "text")
