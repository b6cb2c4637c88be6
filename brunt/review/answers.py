"""What models answer. The schemas that are sent are strict; what is read back is forgiving."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from brunt.text import lowered
from brunt.vectors import OTHER, SEVERITIES, Severity, Vector

MAX_FINDINGS = 500  # in one answer

# Vendors may return an enum's value in another letter case.
_Lowered = BeforeValidator(lowered)
_Optional = Annotated[str, BeforeValidator(lambda value: value or "")]


class _Answer(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Claim(_Answer):
    path: str
    line: int
    quote: str
    scenario: _Optional = ""
    vector: Annotated[str, _Lowered]
    kind: Annotated[str, _Lowered]
    severity: Annotated[Severity, _Lowered]
    title: str
    fix: _Optional = ""
    replacement: _Optional = ""


class Review(_Answer):
    findings: tuple[Claim, ...] = Field(max_length=MAX_FINDINGS)


class Verdict(_Answer):
    id: int
    reason: _Optional = ""
    evidence: _Optional = ""
    action: Annotated[Literal["keep", "dismiss", "duplicate"], _Lowered]
    duplicate_of: int | None = None
    severity: Annotated[Severity | None, _Lowered] = None
    cause: _Optional = ""


class Verdicts(_Answer):
    verdicts: tuple[Verdict, ...]


class Summary(_Answer):
    summary: _Optional = ""


def review_schema(vectors: Sequence[Vector]) -> dict[str, Any]:
    kinds = [kind.name for vector in vectors for kind in vector.kinds] + [OTHER.name]
    choices = {"vector": [each.name for each in vectors], "kind": kinds, "severity": SEVERITIES}
    return _list_of("findings", Claim, choices, numbers=["line"])


def verdicts_schema() -> dict[str, Any]:
    choices = {"action": ("keep", "dismiss", "duplicate"), "severity": SEVERITIES}
    return _list_of("verdicts", Verdict, choices, numbers=["id", "duplicate_of"])


def summary_schema() -> dict[str, Any]:
    return object_schema({"summary": {"type": "string"}})


def object_schema(properties: Mapping[str, Any]) -> dict[str, Any]:
    """All required, nothing else allowed and no bounds: the form that every vendor accepts."""
    return {
        "type": "object",
        "properties": dict(properties),
        "required": list(properties),
        "additionalProperties": False,
    }


def _list_of(
    name: str, item: type[BaseModel], choices: Mapping[str, Sequence[str]], numbers: Sequence[str]
) -> dict[str, Any]:
    fields: dict[str, dict[str, Any]] = {
        field: {"type": "integer" if field in numbers else "string"} for field in item.model_fields
    }
    for field, values in choices.items():
        fields[field]["enum"] = list(values)
    return object_schema({name: {"type": "array", "items": object_schema(fields)}})
