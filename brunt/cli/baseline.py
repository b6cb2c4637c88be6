import sys
from typing import Any

import click

from brunt.cli.console import emit, say
from brunt.cli.options import change_options, review_options


@click.command()
@change_options
@click.option(
    "--audit", is_flag=True, help="Review whole files, and drop entries whose code is gone."
)
@click.option("--from-report", type=click.Path(), help="Accept a JSON report's findings instead.")
@click.option("--only", metavar="ID", multiple=True, help="Accept only the finding with this id.")
@review_options
def baseline(audit: bool, from_report: str | None, only: tuple[str, ...], **options: Any) -> None:
    """Accept the present findings, in a file to commit.

    Scans as `brunt scan` does, and adds what it finds to the baseline.
    """
    from pathlib import Path

    from brunt.cli.output import choose_outputs
    from brunt.cli.running import prepare_job, run_scan, take_target
    from brunt.files import check_writable, replace_file
    from brunt.policy.baseline import finding_with_id, parse_baseline
    from brunt.policy.trust import read_disk
    from brunt.report.json import render_json
    from brunt.report.model import load_report
    from brunt.text import count, inert

    named = options["baseline_path"]
    options |= {"baseline": False} | ({"provider": "rules"} if from_report else {})
    if from_report and not (audit or any(options[key] for key in ("range_", "diff", "patch"))):
        options["staged"] = True  # nothing is scanned, so no base is needed
    job = prepare_job(take_target(options, audit=audit), options)
    root = job.change.listing.head.git.root
    path = Path(named) if named else root / job.settings.baseline_path
    check_writable(path, root)
    old = parse_baseline(read_disk(path) if path.exists() else None, str(path))
    report = load_report(Path(from_report)) if from_report else run_scan(job)
    if report.status != "complete" and not only:
        choose_outputs("text", ()).write(report)
        say(f"The scan is {report.status}, so the baseline was left as it was.", label="error")
        sys.exit(report.exit_code)
    duplicates = [each for each in report.dismissed if each.duplicate_of]
    findings = [*report.findings, *report.suppressed, *duplicates]
    chosen = [finding_with_id(each, findings) for each in only]
    new = old.accepting(findings, job.change.files if audit and not only else (), chosen)
    if audit and not only:
        new = new.within(job.change.listing.head.files)
    replace_file(path, render_json(new).encode())
    added = [entry for entry in new.accepted if entry not in old.accepted]
    for entry in added:
        emit(inert(f"accepted {entry.path}: {entry.title}") + "\n")
    dropped = len(old.accepted) + len(added) - len(new.accepted)
    say(
        f"{named or job.settings.baseline_path} holds {count(len(new.accepted), 'finding')} "
        f"({len(added)} new, {dropped} dropped). Commit it; it applies once it is in a scan's "
        "base, or with --trust-change."
    )
