"""The options for proofs. Every scan imports this file, so it imports the rest only when needed."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import Field, ValidationError

from brunt.errors import BruntError
from brunt.files import check_writable
from brunt.report.value import Value

if TYPE_CHECKING:
    from brunt.pipeline.job import Job
    from brunt.proof.session import ProofSession
    from brunt.report.model import Finding

_RUN_TESTS = ("verify", "only_proven", "fix", "pr")
_NEED_A_RUN = ("test_repairs", "fix_retries", "test_timeout", "test_memory", "unsafe_no_sandbox")


def _whole_number(default: int, least: int) -> Any:
    return Field(default, ge=least, description=f"a whole number, {least} or more")


class ProofOptions(Value):
    tests: bool | None = None
    verify: bool = False
    only_proven: bool = False
    fix: bool = False
    pr: bool = False
    unsafe_no_sandbox: bool = False
    test_repairs: int = _whole_number(2, least=0)
    fix_retries: int = _whole_number(2, least=0)
    test_timeout: int = _whole_number(300, least=1)  # seconds
    test_memory: int = _whole_number(4096, least=1)  # megabytes
    proof_dir: Path | None = None
    finding: str | None = Field(None, description="a finding's `short_id` or `fingerprint`")

    @property
    def runs_tests(self) -> bool:
        return any(getattr(self, name) for name in _RUN_TESTS)

    def start(self, job: "Job", on_proof: "Callable[[Finding], None]") -> "ProofSession":
        from brunt.proof.session import ProofSession

        return ProofSession(job, self, on_proof)


def read_proof_options(given: Mapping[str, Any], checkout: Path) -> ProofOptions | None:
    """None if no tests are asked for. Raises BruntError."""
    own = {name: given.get(name) for name in ProofOptions.model_fields}
    own["proof_dir"] = checkout / own["proof_dir"] if own["proof_dir"] else None
    own = {name: value for name, value in own.items() if value is not None}
    try:
        # Strict, so that `unsafe_no_sandbox="no"` does not count as a yes.
        options = ProofOptions.model_validate(own, strict=True)
    except ValidationError as error:
        name = str(error.errors()[0]["loc"][0])
        wanted = ProofOptions.model_fields[name].description or "True or False"
        raise BruntError(f"`{name}` is {wanted}.") from None
    flags = {name: "--" + name.replace("_", "-") for name in own if own[name] is not False}
    writes_tests = options.runs_tests or options.tests
    if options.tests is False and (names := [name for name in _RUN_TESTS if name in flags]):
        raise BruntError(f"{flags[names[0]]} needs tests. Leave out --no-tests.")
    if not options.runs_tests and (names := [name for name in _NEED_A_RUN if name in flags]):
        raise BruntError(f"{flags[names[0]]} applies only with --verify or --fix.")
    if options.finding is not None and (options.only_proven or not writes_tests):
        raise BruntError("`finding` needs `tests`, `verify` or `fix`, and no `only_proven`.")
    if folder := options.proof_dir:
        if not writes_tests:
            raise BruntError("--proof-dir applies only with --tests, --verify or --fix.")
        if folder.is_symlink():
            check_writable(folder, checkout)
        check_writable(folder / "001.patch", checkout)
    return options if writes_tests else None
