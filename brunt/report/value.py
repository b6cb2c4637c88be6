"""The base of every part of a report: frozen, and documented in the published schema."""

from pydantic import BaseModel, ConfigDict, ValidationError

from brunt.text import one_line


class Value(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True, use_attribute_docstrings=True)


def first_problem(error: ValidationError) -> str:
    first = error.errors()[0]
    return one_line(": ".join([*map(str, first["loc"]), first["msg"]]))
