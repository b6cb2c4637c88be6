import sys
from typing import Any

import click

from brunt.cli.options import read_arguments, report_options, review_options
from brunt.cli.proving import proof_options


@click.command()
@click.argument("scope", metavar="[PATH]...", nargs=-1, type=click.Path())
@review_options
@report_options
@proof_options
def audit(**given: Any) -> None:
    """Review whole files, as they stand in the working tree."""
    from brunt.cli.running import scan_and_report

    sys.exit(scan_and_report(read_arguments(audit=True, **given)))
