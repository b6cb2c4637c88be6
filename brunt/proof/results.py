"""The result of a run of tests, in the same terms for every runner, and why there may be none."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

_MISSING_IMPORT = re.compile(
    r"^(ModuleNotFoundError|ImportError)\b|Cannot find (module|package)|MODULE_NOT_FOUND"
    r"|does not provide an export named|Failed to (load url|resolve import)"
)
_DUE_TO_SANDBOX = re.compile(
    r"(?i)ENETUNREACH|EAI_AGAIN|EROFS|network is unreachable|failure in name resolution"
    r"|read-only file system"
)


class Unavailable(Exception):
    """Something that a proof needs is missing or broken. This makes the scan incomplete."""


class Unsupported(Exception):
    """No test that brunt can run could show this finding."""


class RunEvent(NamedTuple):
    """One test's result, a file that did not load or compile, or the orderly end of a run."""

    state: Literal["passed", "assertion", "error", "unloadable", "end"]
    name: str = ""
    message: str = ""
    trace: str = ""  # names files and lines, in the runner's own form

    @property
    def is_missing_import(self) -> bool:
        return bool(_MISSING_IMPORT.search(self.message))

    @property
    def is_due_to_sandbox(self) -> bool:
        return bool(_DUE_TO_SANDBOX.search(self.message))


@dataclass(frozen=True)
class RunResult:
    """Its texts may hold secrets. They leave the machine only through `redact_output`."""

    events: Sequence[RunEvent]
    output: str
    limit: str | None  # the limit that stopped the run
    left_marker: bool  # a function with a call marker was called

    @property
    def passed(self) -> list[str]:
        return [each.name for each in self.events if each.state == "passed"]

    @property
    def failures(self) -> list[RunEvent]:
        return [each for each in self.events if each.state in ("assertion", "error")]

    @property
    def load_error(self) -> RunEvent | None:
        unloadable = [each for each in self.events if each.state == "unloadable"]
        return next(iter(unloadable or [f for f in self.failures if f.is_missing_import]), None)

    @property
    def passes(self) -> bool:
        return self.outcome == "passes"

    @property
    def fails(self) -> bool:
        return self.outcome == "fails"

    @property
    def outcome(self) -> str:
        """Completes "the test ..."."""
        if self.limit:
            return f"hits {self.limit}"
        if self.load_error:
            return "does not load"
        if self.failures:
            return "fails"
        return "passes" if self.passed else "runs no test"

    @property
    def message(self) -> str:
        """The runner's words for what went wrong."""
        event = self.load_error or next(iter(self.failures), None)
        return event.message.strip() if event and not self.limit else ""

    def fails_like(self, other: "RunResult") -> bool:
        """With the same messages, apart from memory addresses."""
        mine, theirs = (
            {re.sub(r"0x\w+", "", each.message) for each in run.failures} for run in (self, other)
        )
        return self.fails and mine == theirs
