"""The options of `scan` and `audit` that prove findings and fix them."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from brunt.cli.console import say
from brunt.cli.options import option, together
from brunt.errors import BruntError

if TYPE_CHECKING:
    from brunt.pipeline.job import Job
    from brunt.pipeline.run import Afterwards
    from brunt.proof.prover import Case
    from brunt.proof.step import ProofStep, Wishes
    from brunt.report.model import Report


def _number(name: str, least: int, metavar: str, text: str) -> Any:
    return option(name, type=click.IntRange(min=least), metavar=metavar, help=text)


proof_options = together(
    option("--tests/--no-tests", default=None, help="Write a test for each finding, and save it."),
    option("--verify", is_flag=True, help="Run those tests in a sandbox, to prove the findings."),
    option("--only-proven", is_flag=True, help="Verify, and gate on proven findings alone."),
    option("--fix", is_flag=True, help="Verify, and apply patches that pass every check."),
    option("--pr", is_flag=True, help="Fix on a new branch, and open a pull request."),
    _number("--test-repairs", 0, "N", "Further attempts at a test [2]."),
    _number("--fix-retries", 0, "N", "Further attempts at a patch [2]."),
    _number("--test-timeout", 1, "SECONDS", "For one run of tests [300]."),
    _number("--test-memory", 1, "MB", "For one run of tests [4096]."),
    option(
        "--proof-dir",
        type=click.Path(file_okay=False, path_type=Path),
        metavar="DIR",
        help="Save tests and patches here [the cache folder].",
    ),
    option("--unsafe-no-sandbox", is_flag=True, help="Run untrusted tests with no sandbox."),
)

_DEFAULTS = {"test_repairs": 2, "fix_retries": 2, "test_timeout": 300, "test_memory": 4096}


class Proving:
    def __init__(self, wishes: "Wishes | None") -> None:
        self._wishes = wishes
        self._step: ProofStep | None = None

    def afterwards(self, job: "Job") -> "Afterwards | None":
        if self._wishes is None:
            return None
        from brunt.proof.step import ProofStep

        self._step = ProofStep(job, self._wishes, _announce)
        if not self._wishes.sandboxed:
            say("Tests will run with no sandbox, with your files and network.", label="note")
        return self._step.prove

    def finish(self, job: "Job", report: "Report") -> "Report":
        return self._step.finish(report) if self._step else report


def take_proving(options: dict[str, Any]) -> Proving:
    """Takes its own out of `options`."""
    tests, folder = options.pop("tests"), options.pop("proof_dir")
    on = {name: options.pop(name) for name in ("verify", "only_proven", "fix", "pr")}
    given = {name: options.pop(name) for name in _DEFAULTS}
    given = {name: value for name, value in given.items() if value is not None}
    unsandboxed, verify = options.pop("unsafe_no_sandbox"), any(on.values())
    if verify and tests is False:
        raise BruntError(f"{_flag(next(filter(on.get, on)))} needs tests. Leave out --no-tests.")
    if not verify and (idle := [*given, *["unsafe_no_sandbox"] * unsandboxed]):
        raise BruntError(f"{_flag(idle[0])} applies only with --verify or --fix.")
    if not (verify or tests):
        if folder:
            raise BruntError("--proof-dir applies only with --tests, --verify or --fix.")
        return Proving(None)
    from brunt.cli.output import check_writable
    from brunt.proof.execute import Limits
    from brunt.proof.step import Wishes

    if folder:
        if folder.is_symlink():
            check_writable(folder)
        check_writable(folder / "001.patch")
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
        )
    )


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _announce(case: "Case") -> None:
    finding, proof = case.finding, case.proof
    say(f"{finding.path}:{finding.line}: {proof.status}, level {proof.level}", label="proof")
