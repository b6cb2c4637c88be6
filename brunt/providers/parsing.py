"""From a model's text to a validated answer. A text whose meaning is in doubt is refused."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, TypeVar, get_origin

from pydantic import BaseModel, ValidationError

from brunt.providers.base import Fault, ProviderError, Request
from brunt.text import one_line

Answer = TypeVar("Answer", bound=BaseModel)

_MOST_OBJECTS = 50  # tried in one text
_JSON_START = r'(?:\[\s*)?\{\s*"'
# Some servers put the opening tag in the prompt, so that the answer has only the closing one.
_THOUGHTS = re.compile(
    r"<think>.*?(?:</think>|\Z)"
    rf"|.*?(?:^</think>|</think>(?=[ \t\r]*(?:$|```|\[\]|{_JSON_START})))",
    re.DOTALL | re.MULTILINE,
)
_ONLY_A_FENCE = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)
_OBJECT_START = re.compile(rf"^[ \t]*(?:```(?:json)?[ \t]*)?(?={_JSON_START})", re.M | re.I)
_OBJECT_END = re.compile(r"[ \t\r]*(?:```|$)", re.MULTILINE)
_GUTTER_OR_SPACE = re.compile(r"^[ \d]*[+-]?\||\s", re.MULTILINE)


class PartlyReadable(ProviderError):
    """A malformed answer that is well-formed without some items of its lists."""

    def __init__(self, message: str, readable: BaseModel) -> None:
        super().__init__(Fault.MALFORMED, message)
        self.readable = readable


def schema_instruction(request: Request) -> str:
    """Words that ask for the schema, for a model that is not held to it."""
    schema = json.dumps(request.schema, separators=(",", ":"))
    return f"Answer with one JSON object that fits this JSON Schema, and nothing else:\n{schema}"


def parse_answer(text: str, request: Request, shape: type[Answer]) -> Answer:
    """Raises ProviderError with Fault.MALFORMED."""
    value = _as_object(_json_in(text.lstrip("\ufeff").strip(), request, shape), shape)
    try:
        return _validated(value, shape)
    except ValidationError as error:
        errors = error.errors()
    where = ".".join(map(str, errors[0]["loc"])) or "top level"
    detail = one_line(f"{where}: {errors[0]['msg']}", 160)
    why = f"the model's answer does not fit the schema ({detail})"
    if isinstance(value, dict):
        with suppress(ValidationError):
            rest = _without({each["loc"][:2] for each in errors}, value)
            raise PartlyReadable(why, _validated(rest, shape))
    raise ProviderError(Fault.MALFORMED, why)


def _json_in(text: str, request: Request, shape: type[BaseModel]) -> Any:
    thoughts = _THOUGHTS.match(text)
    rest = text[thoughts.end() :].strip() if thoughts else text
    for each in (text, rest):  # whole first, as a finding may quote the tag
        fence = _ONLY_A_FENCE.fullmatch(each)
        with suppress(ValueError, RecursionError):
            return _DECODER.decode(fence[1] if fence else each)
    if not rest:
        raise ProviderError(Fault.MALFORMED, "the model's answer was empty")
    return _answer_among_prose(rest, request, shape)


def _as_object(value: Any, shape: type[BaseModel]) -> Any:
    """Reads a bare list as the answer, if the answer requires one list and nothing else."""
    match [(name, each) for name, each in shape.model_fields.items() if each.is_required()]:
        case [(name, field)] if get_origin(field.annotation) in (list, tuple):
            return {name: value} if isinstance(value, list) else value
    return value


def _validated(value: Any, shape: type[Answer]) -> Answer:
    # A lone surrogate is valid in JSON, but cannot be stored or printed.
    return shape.model_validate_json(json.dumps(value, ensure_ascii=False).encode(errors="replace"))


def _without(odd: set[tuple[int | str, ...]], value: dict[str, Any]) -> dict[str, Any]:
    """The value without the fields and list items at the places in `odd`."""
    return {
        name: [item for n, item in enumerate(field) if (name, n) not in odd]
        if isinstance(field, list)
        else field
        for name, field in value.items()
        if (name,) not in odd
    }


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
        elif isinstance(value := _as_object(value, shape), list):
            continue
        elif value.keys() & shape.model_fields and _squeeze(source) not in shown:
            answers.append(value)
    if not answers:
        why = f'the model\'s answer was not the JSON that was asked for: "{one_line(text, 80)}"'
        raise ProviderError(Fault.MALFORMED, why)
    if any(answer != answers[0] for answer in answers):
        raise ProviderError(Fault.MALFORMED, "the model gave several JSON answers that differ")
    return answers[0]


def _objects_on_their_own_lines(text: str) -> Iterator[tuple[str, Any]]:
    """The source and value of each object or list of objects. A broken one's value is None."""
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
