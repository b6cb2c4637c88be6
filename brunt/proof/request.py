"""The options that ask for proofs, checked once for the command line and for Python."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from brunt.errors import BruntError
from brunt.files import check_writable

# The rest of proof/ is imported only when a proof is asked for: most scans need none.
if TYPE_CHECKING:
    from brunt.pipeline.job import Job
    from brunt.pipeline.run import Afterwards
    from brunt.proof.prover import Case
    from brunt.proof.step import ProofStep, Wishes
    from brunt.report.model import Report

_VERIFYING = ("verify", "only_proven", "fix", "pr")
_DEFAULTS = {"test_repairs": 2, "fix_retries": 2, "test_timeout": 300, "test_memory": 4096}
_LEAST = {"test_repairs": 0, "fix_retries": 0, "test_timeout": 1, "test_memory": 1}


class Proving:
    """Give `afterwards` to `run_job`, and its report to `finish`. With no wishes, both are idle."""

    def __init__(self, wishes: "Wishes | None") -> None:
        self.wishes = wishes
        self._step: ProofStep | None = None

    def afterwards(
        self, job: "Job", on_step: "Callable[[Case], None]" = lambda case: None
    ) -> "Afterwards | None":
        if self.wishes is None:
            return None
        from brunt.proof.step import ProofStep

        self._step = ProofStep(job, self.wishes, on_step)
        return self._step.prove

    def finish(self, report: "Report") -> "Report":
        return self._step.finish(report) if self._step else report


def take_proving(options: dict[str, Any], checkout: Path | None = None) -> Proving:
    """Takes its own out of `options`. Paths start at `checkout`, or else the current folder."""
    _check_types(options)
    tests, folder = options.pop("tests", None), options.pop("proof_dir", None)
    on = {name: bool(options.pop(name, False)) for name in _VERIFYING}
    given = {name: options.pop(name, None) for name in _DEFAULTS}
    given = {name: value for name, value in given.items() if value is not None}
    unsandboxed, verify = bool(options.pop("unsafe_no_sandbox", False)), any(on.values())
    finding = options.pop("finding", None)
    if verify and tests is False:
        raise BruntError(f"{_flag(next(filter(on.get, on)))} needs tests. Leave out --no-tests.")
    if not verify and (idle := [*given, *["unsafe_no_sandbox"] * unsandboxed]):
        raise BruntError(f"{_flag(idle[0])} applies only with --verify or --fix.")
    if finding is not None and (on["only_proven"] or not (verify or tests)):
        raise BruntError("`finding` needs `tests`, `verify` or `fix`, and no `only_proven`.")
    if not (verify or tests):
        if folder:
            raise BruntError("--proof-dir applies only with --tests, --verify or --fix.")
        return Proving(None)
    from brunt.proof.execute import Limits
    from brunt.proof.step import Wishes

    if folder:
        folder = (checkout or Path()) / folder
        if folder.is_symlink():
            check_writable(folder, checkout)
        check_writable(folder / "001.patch", checkout)
    numbers = _DEFAULTS | given
    return Proving(
        Wishes(
            verify=verify,
            only_proven=on["only_proven"],
            fix=on["fix"] or on["pr"],
            pull_request=on["pr"],
            repairs=numbers["test_repairs"],
            fix_retries=numbers["fix_retries"],
            limits=Limits(numbers["test_timeout"], numbers["test_memory"]),
            sandboxed=not unsandboxed,
            folder=folder,
            finding=finding,
        )
    )


def _check_types(options: dict[str, Any]) -> None:
    """Python can give anything, and `unsafe_no_sandbox="no"` must not count as a yes."""
    for name in ("tests", "unsafe_no_sandbox", *_VERIFYING):
        if not isinstance(options.get(name), bool | None):
            raise BruntError(f"`{name}` is True or False.")
    for name, least in _LEAST.items():
        number = options.get(name)
        if number is not None and (type(number) is not int or number < least):
            raise BruntError(f"`{name}` is a whole number, {least} or more.")
    if not isinstance(options.get("finding"), str | None):
        raise BruntError("`finding` is a finding's `short_id` or `fingerprint`.")


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
