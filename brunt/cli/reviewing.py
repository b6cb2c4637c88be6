"""What `scan` and `audit` do once their options are read."""

import sys
from typing import Any, NoReturn

from brunt.cli.console import emit
from brunt.cli.output import choose_outputs
from brunt.cli.proving import take_proving
from brunt.cli.pull_request import take_github
from brunt.cli.running import prepare_job, run_scan, take_target
from brunt.pipeline.job import Job
from brunt.report.json import render_json
from brunt.report.wording import dollars
from brunt.text import count, inert


def review(options: dict[str, Any], *, audit: bool = False) -> NoReturn:
    format_, dry_run = options.pop("format_"), options.pop("dry_run")
    paths = options.pop("outputs")
    github, proving = take_github(options), take_proving(options)
    job = prepare_job(github.target(take_target(options, audit=audit)), options)
    outputs = choose_outputs(format_ or (None if paths else job.settings.format), paths)
    if dry_run:
        emit(_dry_run(job, as_json=format_ == "json"))
        sys.exit(0)
    report = proving.finish(job, run_scan(job, proving.afterwards(job)))
    outputs.write(report)
    github.publish(report)
    sys.exit(report.exit_code)


def _dry_run(job: Job, *, as_json: bool) -> str:
    from brunt.pipeline.estimate import estimate

    planned = estimate(job)
    if as_json:
        return render_json(planned)
    lines = []
    for file in planned.files:
        detail = file.reason or (f"about {file.tokens:,} tokens" if file.tokens else "")
        lines.append(f"{file.state:8}{file.path}" + (f" ({detail})" if detail else ""))
    lines += [
        f"quote   {path} (a few lines, for the cross-file search)" for path in planned.other_files
    ]
    lines += [f"note: {note}" for note in planned.notes]
    reviewer = " ".join(filter(None, [planned.provider, planned.model]))
    lines.append(
        f"DRY RUN: nothing was sent or reviewed. With provider {reviewer}: "
        f"{count(planned.requests, 'request')}, about {planned.input_tokens:,} tokens in and "
        f"{planned.output_tokens:,} out, {dollars(planned.cost_usd)}, before verdicts and cache."
    )
    return "".join(f"{inert(line)}\n" for line in lines)
