"""What a run of tests came to, in the same terms for every runner."""

import re
from dataclasses import dataclass

_MISSING_IMPORT = re.compile(
    r"^(ModuleNotFoundError|ImportError)\b|Cannot find (module|package)|MODULE_NOT_FOUND"
    r"|does not provide an export named|Failed to (load url|resolve import)"
)
_SANDBOX_AT_FAULT = re.compile(
    r"ENETUNREACH|EAI_AGAIN|EROFS|network is unreachable|failure in name resolution"
    r"|read-only file system",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Failure:
    is_assertion: bool  # else an error that was not caught
    message: str
    trace: str  # names files and lines, in the runner's own form

    @property
    def is_missing_import(self) -> bool:
        return bool(_MISSING_IMPORT.search(self.message))

    @property
    def is_due_to_sandbox(self) -> bool:
        return bool(_SANDBOX_AT_FAULT.search(self.message))


@dataclass(frozen=True)
class Results:
    passed: tuple[str, ...] = ()  # names
    failures: tuple[Failure, ...] = ()
    load_error: str | None = None  # a file did not load or compile


@dataclass(frozen=True)
class Outcome:
    results: Results
    output: str  # not yet through the gate
    limit: str | None
    tripped: bool  # a tripwire was reached

    @property
    def load_error(self) -> str | None:
        missing = (each.message for each in self.results.failures if each.is_missing_import)
        return self.results.load_error or next(missing, None)

    @property
    def passes(self) -> bool:
        return bool(self.results.passed) and not (
            self.results.failures or self.load_error or self.limit
        )

    @property
    def fails(self) -> bool:
        return bool(self.results.failures) and not (self.load_error or self.limit)

    @property
    def account(self) -> str:
        """What happened, to follow "it"."""
        if self.limit:
            return f"hits {self.limit}"
        if self.load_error:
            return "does not load"
        if self.results.failures:
            return "fails"
        return "passes" if self.results.passed else "runs no test"

    @property
    def detail(self) -> str:
        """The runner's own words on it. Like the output, they must pass the gate."""
        messages = (each.message for each in self.results.failures)
        return "" if self.limit else (self.load_error or next(messages, "")).strip()
