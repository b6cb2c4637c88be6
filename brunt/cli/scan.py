import sys
from typing import Any

import click

from brunt.cli.options import (
    change_options,
    pull_request_options,
    read_arguments,
    report_options,
    review_options,
)
from brunt.cli.proving import proof_options


@click.command()
@change_options
@review_options
@report_options
@pull_request_options
@proof_options
def scan(**given: Any) -> None:
    """Review a change.

    RANGE is what a branch adds, as in master..HEAD. Without one: this branch
    against the default branch, with uncommitted work.
    """
    from brunt.cli.running import scan_and_report

    sys.exit(scan_and_report(read_arguments(**given)))


@click.command()
@click.argument("scope", metavar="[PATH]...", nargs=-1, type=click.Path())
@review_options
@report_options
@proof_options
def audit(**given: Any) -> None:
    """Review whole files, as they stand in the working tree."""
    from brunt.cli.running import scan_and_report

    sys.exit(scan_and_report(read_arguments(audit=True, **given)))
