"""The settings of one scan, whether they come from flags, a file or Python."""

import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    field_validator,
)

from brunt.errors import BruntError
from brunt.patterns import ONE_PER_LINE, check_filters, check_patterns
from brunt.report.formats import Format
from brunt.text import lowered, one_line
from brunt.vectors import Severity, Vector, builtin_vectors

BASELINE_FILE = ".brunt-baseline.json"
NOTES_FILE = ".brunt-notes.md"


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _patterns(value: Any) -> Any:
    if isinstance(value, str) and re.search(r"[\s,]", value):
        raise ValueError(ONE_PER_LINE)
    return _listed(value)


def _not_yes_or_no(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("Give a number, such as 0")
    return value


Names = Annotated[tuple[str, ...], BeforeValidator(_listed)]
Count = Annotated[int, BeforeValidator(_not_yes_or_no)]
Amount = Annotated[float, BeforeValidator(_not_yes_or_no), Field(allow_inf_nan=False)]
Lowered = BeforeValidator(lowered)


class _StrictModel(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    @field_validator("*")
    @classmethod
    def _is_text(cls, value: Any) -> Any:
        """No path, argument or request can carry a NUL or half a character."""
        for each in value if isinstance(value, tuple) else [value]:
            if isinstance(each, str) and re.search("[\0\ud800-\udfff]", each):
                raise ValueError("Take out the character that is not text")
        return value


class CustomVector(_StrictModel):
    name: str = Field(pattern=r"^[A-Za-z][A-Za-z0-9_-]{0,39}$")
    description: str = ""
    prompt: str = Field(min_length=1, max_length=4000)
    paths: Annotated[Names, AfterValidator(check_filters)] = ()


class Settings(_StrictModel):
    """docs/settings.md describes each one."""

    provider: Annotated[str | None, Lowered] = None
    model: str | None = None
    effort: Annotated[str | None, Lowered] = None
    vectors: Names = ()
    fail_on: Annotated[Literal[Severity, "never"], Lowered] = "high"
    format: Annotated[Format | None, Lowered] = None
    runs: Count = Field(1, ge=1, le=25)
    min_votes: Count | None = Field(None, ge=1)
    canaries: Count | None = Field(None, ge=0, le=400)
    seed: Count | None = Field(None, ge=0, lt=2**53)
    lookups: Count = Field(1, ge=0, le=10)
    pack_tokens: Count = Field(20_000, ge=1_000, le=100_000)
    intent: bool = True
    concurrency: Count | None = Field(None, ge=1, le=256)
    retries: Count = Field(9, ge=0, le=100)
    timeout: Amount | None = Field(None, gt=0)
    max_cost: Amount | None = Field(None, ge=0)
    max_tokens: Count = Field(16_384, ge=1)
    cache: bool = True
    baseline: bool = True
    baseline_path: str = BASELINE_FILE
    ignore: Annotated[
        tuple[str, ...], BeforeValidator(_patterns), AfterValidator(check_patterns)
    ] = ()
    guidelines: Names = (NOTES_FILE, "REVIEW.md", "AGENTS.md", "CLAUDE.md")

    @property
    def votes_needed(self) -> int:
        return self.min_votes or self.runs // 2 + 1


Shape = TypeVar("Shape", bound=BaseModel)


def validate(shape: type[Shape], values: Mapping[Any, Any], origin: str) -> Shape:
    """Build `shape`, or say which value in `origin` is wrong and what would be right."""
    for key in values:
        if key not in shape.model_fields:
            hint = nearest(str(key), shape.model_fields)
            raise BruntError(f"{origin}: unknown key '{one_line(str(key), 60)}'. {hint}")
    try:
        return shape.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        key = next(iter(first["loc"]), "a key")
        if first["type"] == "missing":
            raise BruntError(f"{origin}: '{key}' is missing.") from None
        # Aliases can make a YAML list enormous, so only a scalar is shown.
        given = first["input"]
        shown = "that" if isinstance(given, list | tuple | dict) else one_line(repr(given), 60)
        remedy = first["msg"].removeprefix("Value error, ")
        raise BruntError(f"{origin}: '{key}' cannot be {shown}. {remedy}.") from None


def nearest(name: str, known: Iterable[str]) -> str:
    names = list(known)
    if close := get_close_matches(name, names, n=1, cutoff=0.7):
        return f"Did you mean '{close[0]}'?"
    return f"Choose from: {', '.join(names)}."


def select_vectors(names: Iterable[str], custom: Iterable[CustomVector]) -> tuple[Vector, ...]:
    """The named vectors; all of them if none is named."""
    known = builtin_vectors() | {
        each.name.lower(): Vector(
            each.name.lower(), each.description, each.prompt.strip(), paths=each.paths
        )
        for each in custom
    }
    wanted = {part.strip().lower() for name in names for part in name.split(",")} - {""}
    for name in sorted(wanted - known.keys()):
        raise BruntError(f"There is no vector '{one_line(name, 60)}'. {nearest(name, known)}")
    return tuple(vector for name, vector in known.items() if name in wanted or not wanted)
