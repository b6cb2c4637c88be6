import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from brunt.cli.console import emit, say
from brunt.cli.options import change_options, read_arguments, review_options
from brunt.text import count, inert


@click.command()
@change_options
@click.option(
    "--audit", is_flag=True, help="Review whole files, and drop entries whose code is gone."
)
@click.option("--from-report", type=click.Path(), help="Accept a JSON report's findings instead.")
@click.option("--only", metavar="ID", multiple=True, help="Accept only the finding with this id.")
@review_options
def baseline(from_report: str | None, only: tuple[str, ...], **given: Any) -> None:
    """Accept the present findings, in a file to commit.

    Scans as `brunt scan` does, and adds what it finds to the baseline.
    """
    from brunt.api import BaselineFile
    from brunt.cli.output import choose_outputs
    from brunt.cli.running import prepared, run_scan
    from brunt.report.model import load_report

    if from_report:  # nothing is scanned, so neither a model nor a base is needed
        given["provider"] = "rules"
        given["staged"] |= not any(given[name] for name in ("audit", "range_", "diff", "patch"))
    with prepared(replace(read_arguments(baseline=False, **given), ci=None)) as scan:
        file = BaselineFile(scan.job, given["baseline_path"])
        report = load_report(Path(from_report)) if from_report else run_scan(scan)
    if report.status != "complete" and not only:
        choose_outputs("text", ()).write(report)
        say(f"The scan is {report.status}, so the baseline was left as it was.", label="error")
        sys.exit(report.exit_code)
    added, dropped, total = file.accept(report, only)
    for entry in added:
        emit(inert(f"accepted {entry.path}: {entry.title}") + "\n")
    say(
        f"{file.name} holds {count(total, 'finding')} ({len(added)} new, {dropped} dropped). "
        "Commit it; it applies once it is in a scan's base, or with --trust-change."
    )
