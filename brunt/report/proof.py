"""The part of a finding that tests and fixes add."""

from typing import Literal

from brunt.report.value import Value


class ProofTest(Value):
    """The test that a model wrote for a finding."""

    framework: str
    path: str
    """Where it belongs in the project."""
    code: str
    saved_to: str | None = None


class Fix(Value):
    """What came of asking for a patch."""

    status: Literal["applied", "proposed", "saved", "unchecked", "rejected"]
    """The first three passed every check; `proposed` is in a pull request. `unchecked` served a
    proof, and the project's own tests were not run on it."""
    reason: str
    paths: tuple[str, ...] = ()
    saved_to: str | None = None
    """The patch, for `git apply`. It is not in the report, as its context lines are unmasked."""
    pull_request: str | None = None


class Proof(Value):
    """How far a test got toward showing that a finding is real."""

    status: Literal["proven", "unproven"]
    level: int
    """0 written, 1 it loads, 2 it tests the flagged code, 3 it fails on the head, 4 it passes on
    the base or with the fix. Only 4 is proven."""
    reason: str
    attempted: bool = True
    """False if the finding had no fair trial: no answer, no runner, or code that does not load."""
    passes_on: Literal["base", "fix"] | None = None
    repairs: int = 0
    test: ProofTest | None = None
    fix: Fix | None = None
