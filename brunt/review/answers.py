"""What models answer. The schemas that are sent are strict; what is read back is forgiving."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from brunt.text import lowered
from brunt.vectors import OTHER, SEVERITIES, Severity, Vector, rank

MAX_FINDINGS = 500  # in one answer
_NUMBERS = ("line", "id", "duplicate_of")

# Vendors may return an enum's value in another letter case.
_Lowered = BeforeValidator(lowered)
_Optional = Annotated[str, BeforeValidator(lambda value: value or "")]
_Number = Annotated[int, BeforeValidator(lambda value: value or 0)]
_OrEmpty = BeforeValidator(lambda value: value or ())


class _Answer(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Place(_Answer):
    path: _Optional = ""
    line: _Number = 0


class Lookup(_Answer):
    kind: Annotated[_Optional, _Lowered] = ""
    text: _Optional = ""
    path: _Optional = ""
    line: _Number = 0


class Claim(_Answer):
    path: str
    line: int
    quote: str
    scenario: _Optional = ""
    related: Annotated[tuple[Place, ...], _OrEmpty] = ()
    vector: Annotated[str, _Lowered]
    kind: Annotated[str, _Lowered]
    severity: Annotated[Severity, _Lowered]
    title: str
    fix: _Optional = ""
    replacement: _Optional = ""


class Review(_Answer):
    suspects: Annotated[tuple[str, ...], _OrEmpty] = ()
    lookups: Annotated[tuple[Lookup, ...], _OrEmpty] = ()
    findings: tuple[Claim, ...] = Field(max_length=MAX_FINDINGS)


class Verdict(_Answer):
    id: int
    reason: _Optional = ""
    evidence: _Optional = ""
    action: Annotated[Literal["keep", "dismiss", "duplicate"], _Lowered]
    duplicate_of: int | None = None
    severity: Annotated[Severity | None, _Lowered] = None
    cause: _Optional = ""

    def takes_below(self, gate: Severity) -> bool:
        return self.action == "dismiss" or rank(self.severity or gate) < rank(gate)


class Verdicts(_Answer):
    verdicts: tuple[Verdict, ...]


class Description(_Answer):
    summary: _Optional = ""


def review_schema(vectors: Sequence[Vector], *, lookups: bool) -> dict[str, Any]:
    kinds = [kind.name for vector in vectors for kind in vector.kinds] + [OTHER.name]
    findings = _list_of(
        Claim,
        related=_list_of(Place),
        vector=_one_of([each.name for each in vectors]),
        kind=_one_of(kinds),
        severity=_one_of(SEVERITIES),
    )
    asking = {
        "suspects": {"type": "array", "items": {"type": "string"}},
        "lookups": _list_of(Lookup, kind=_one_of(["search", "definition", "read"])),
    }
    return object_schema((asking if lookups else {}) | {"findings": findings})


def verdicts_schema() -> dict[str, Any]:
    action = _one_of(["keep", "dismiss", "duplicate"])
    verdicts = _list_of(Verdict, action=action, severity=_one_of(SEVERITIES))
    return object_schema({"verdicts": verdicts})


def description_schema() -> dict[str, Any]:
    return object_schema({"summary": {"type": "string"}})


def object_schema(properties: Mapping[str, Any]) -> dict[str, Any]:
    """All required, nothing else allowed and no bounds: the form that every vendor accepts."""
    return {
        "type": "object",
        "properties": dict(properties),
        "required": list(properties),
        "additionalProperties": False,
    }


def _list_of(item: type[BaseModel], **special: Mapping[str, Any]) -> dict[str, Any]:
    fields = {
        name: special.get(name) or {"type": "integer" if name in _NUMBERS else "string"}
        for name in item.model_fields
    }
    return {"type": "array", "items": object_schema(fields)}


def _one_of(values: Sequence[str]) -> dict[str, Any]:
    return {"type": "string", "enum": list(values)}
