"""What models answer. The schemas that are sent are strict; what is read back is forgiving."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field

from brunt.text import lowered
from brunt.vectors import OTHER, SEVERITIES, Severity, Vector, rank

MAX_FINDINGS = 500  # in one answer
_NUMBERS = ("line", "id", "duplicate_of")

_OTHER_SCALES = {
    "low": ("info", "informational", "note", "nit", "trivial", "minor"),
    "medium": ("moderate", "warning"),
    "high": ("major", "error", "severe"),
    "critical": ("blocker",),
}


def _severity(value: object) -> object:
    word = lowered(value)
    return next((ours for ours, theirs in _OTHER_SCALES.items() if word in theirs), word or None)


def _line(value: object) -> int:
    """The first number of "12-14" or [12, 14]. It is only a hint: the quote places a finding."""
    number = re.search(r"-?[0-9]{1,9}", str(value))
    return int(number[0]) if number else 0


def _text(value: object) -> object:
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        return "\n".join(value)
    return value or ""


def _items(value: object) -> object:
    return value if isinstance(value, list | tuple) else [value] if value else []


def _place(value: object) -> object:
    """From "path:line"."""
    if not isinstance(value, str):
        return value
    path, _, line = value.partition(":")
    return {"path": path, "line": line}


# Vendors may return an enum's value in another letter case.
_Lowered = BeforeValidator(lowered)
_OnOurScale = BeforeValidator(_severity)
_Optional = Annotated[str, BeforeValidator(_text)]
_Number = Annotated[int, BeforeValidator(_line)]
_Note = Annotated[str, BeforeValidator(str)]
_OrEmpty = BeforeValidator(_items)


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
    path: str = Field(validation_alias=AliasChoices("path", "file"))
    line: _Number = 0
    quote: _Optional
    scenario: _Optional = ""
    related: Annotated[tuple[Annotated[Place, BeforeValidator(_place)], ...], _OrEmpty] = ()
    vector: Annotated[_Optional, _Lowered] = ""
    kind: Annotated[_Optional, _Lowered] = ""
    severity: Annotated[Severity, _OnOurScale]
    title: _Optional
    fix: _Optional = ""
    replacement: _Optional = ""


class Review(_Answer):
    suspects: Annotated[tuple[_Note, ...], _OrEmpty] = ()
    lookups: Annotated[tuple[Lookup, ...], _OrEmpty] = ()
    findings: tuple[Claim, ...] = Field(max_length=MAX_FINDINGS)


class Verdict(_Answer):
    id: int
    reason: _Optional = ""
    evidence: _Optional = ""
    action: Annotated[Literal["keep", "dismiss", "duplicate"], _Lowered]
    duplicate_of: int | None = None
    severity: Annotated[Severity | None, _OnOurScale] = None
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
