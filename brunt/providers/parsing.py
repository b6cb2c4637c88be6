"""From a model's text to a validated answer. Nothing is repaired: a doubtful text is refused."""

import json
import re
from collections.abc import Iterator
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from brunt.providers.base import Fault, ProviderError, Request
from brunt.text import one_line

Answer = TypeVar("Answer", bound=BaseModel)

_MOST_OBJECTS = 50  # tried in one text
_THOUGHTS = re.compile(r"<think>.*?(?:</think>|\Z)|.*?^</think>", re.DOTALL | re.MULTILINE)
_ONLY_A_FENCE = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)
_OBJECT_START = re.compile(r'^[ \t]*(?:```(?:json)?[ \t]*)?(?=\{\s*")', re.MULTILINE | re.I)
_OBJECT_END = re.compile(r"[ \t\r]*(?:```|$)", re.MULTILINE)
_GUTTER_OR_SPACE = re.compile(r"^[ \d]*[+-]?\||\s", re.MULTILINE)


def schema_instruction(request: Request) -> str:
    """Words that ask for the schema, for a model that is not held to it."""
    schema = json.dumps(request.schema, separators=(",", ":"))
    return f"Answer with one JSON object that fits this JSON Schema, and nothing else:\n{schema}"


def parse_answer(text: str, request: Request, shape: type[Answer]) -> Answer:
    """Raises ProviderError with Fault.MALFORMED."""
    text = text.lstrip("\ufeff").strip()
    if thoughts := _THOUGHTS.match(text):
        text = text[thoughts.end() :].strip()
    if not text:
        raise ProviderError(Fault.MALFORMED, "the model's answer was empty")
    fence = _ONLY_A_FENCE.fullmatch(text)
    try:
        value = _DECODER.decode(fence[1] if fence else text)
    except (ValueError, RecursionError):
        value = _answer_among_prose(text, request, shape)
    # A lone surrogate is valid in JSON, but cannot be stored or printed.
    bare = json.dumps(value, ensure_ascii=False).encode(errors="replace").decode()
    try:
        return shape.model_validate_json(bare)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "top level"
        why = one_line(f"{where}: {first['msg']}", 160)
        raise ProviderError(
            Fault.MALFORMED, f"the model's answer does not fit the schema ({why})"
        ) from None


def _without_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    value = dict(pairs)
    if len(value) < len(pairs):
        raise ValueError("a repeated key would hide its first value")
    return value


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeated_keys)


def _answer_among_prose(text: str, request: Request, shape: type[BaseModel]) -> dict[str, Any]:
    # The instructions may show a right answer, so they count only where they were repeated whole.
    shown = _squeeze(request.prompt + (request.system if request.system in text else ""))
    answers: list[dict[str, Any]] = []
    for source, value in _objects_on_their_own_lines(text):
        if value is None:
            answers.clear()  # what came before broken JSON may have been a draft
        elif value.keys() & shape.model_fields and _squeeze(source) not in shown:
            answers.append(value)
    if not answers:
        why = f'the model\'s answer was not the JSON that was asked for: "{one_line(text, 80)}"'
        raise ProviderError(Fault.MALFORMED, why)
    if any(answer != answers[0] for answer in answers):
        raise ProviderError(Fault.MALFORMED, "the model gave several JSON answers that differ")
    return answers[0]


def _objects_on_their_own_lines(text: str) -> Iterator[tuple[str, dict[str, Any] | None]]:
    """Each object's source and value. The value is None where an object is broken."""
    position = 0
    for _ in range(_MOST_OBJECTS):
        start = _OBJECT_START.search(text, position)
        if not start:
            return
        try:
            value, position = _DECODER.raw_decode(text, start.end())
        except json.JSONDecodeError as error:
            position = max(error.pos, start.end() + 1)
            yield "", None
        except (ValueError, RecursionError):
            break
        else:
            alone = _OBJECT_END.match(text, position)
            yield text[start.end() : position], value if alone else None
    yield "", None


def _squeeze(text: str) -> str:
    return _GUTTER_OR_SPACE.sub("", text)


def system_with_schema(request: Request) -> str:
    return f"{request.system}\n\n{schema_instruction(request)}"
