"""The base of every part of a report: frozen, and documented in the published schema."""

from pydantic import BaseModel, ConfigDict


class Value(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True, use_attribute_docstrings=True)
