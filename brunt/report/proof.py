"""The part of a finding that tests and fixes add."""

from typing import Literal

from brunt.report.value import Value


class Proof(Value):
    """How far a test got toward showing that a finding is real."""

    status: Literal["proven", "unproven"]
    level: int
    reason: str


