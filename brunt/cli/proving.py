"""The options of `scan` and `audit` that prove findings and fix them."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from brunt.cli.console import say
from brunt.cli.options import option, together

if TYPE_CHECKING:
    from brunt.report.model import Finding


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


def announce_proof(finding: "Finding") -> None:
    if proof := finding.proof:
        say(f"{finding.path}:{finding.line}: {proof.status}, level {proof.level}", label="proof")
