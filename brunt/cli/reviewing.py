"""What `scan` and `audit` do once their options are read."""

import sys
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NoReturn

from brunt.cli.console import emit, say
from brunt.cli.output import Outputs, choose_outputs
from brunt.cli.proving import start_proving
from brunt.cli.pull_request import InCI
from brunt.cli.running import prepare_job, run_scan, sigterm_as_ctrl_c, take_target
from brunt.pipeline.job import Job
from brunt.proof.request import take_proving
from brunt.report.json import render_json
from brunt.report.wording import dollars
from brunt.text import count, inert

if TYPE_CHECKING:
    from brunt.pipeline.estimate import Estimate


def review(options: dict[str, Any], *, audit: bool = False) -> NoReturn:
    format_, dry_run = options.pop("format_"), options.pop("dry_run")
    paths = options.pop("outputs")
    ci, proving = InCI(options), take_proving(options)
    target = replace(take_target(options, audit=audit), dry_run=dry_run)
    job = ci.with_memory(prepare_job(ci.target(target), options))
    outputs = choose_outputs(format_ or (None if paths else job.settings.format), paths)
    if dry_run:
        _show_plan(job, outputs)
        sys.exit(0)
    report = run_scan(job, start_proving(proving, job))
    with sigterm_as_ctrl_c():
        report = ci.checked(proving.finish(report))
    outputs.write(report)
    ci.publish(report)
    sys.exit(report.exit_code)


def _show_plan(job: Job, outputs: Outputs) -> None:
    """Never in a report's file, which a later step could take for a review."""
    from brunt.pipeline.estimate import estimate

    planned = estimate(job)
    format_ = outputs.stdout or next(iter(outputs.files.values()))
    emit(render_json(planned) if format_ == "json" else _as_text(planned))
    if format_ not in ("json", "text"):
        say(f"A dry run has no {format_} form, only text and json.", label="note")
    for path in outputs.files:
        say(f"A dry run has no report, so {path} was not written.", label="note")


def _as_text(planned: "Estimate") -> str:
    lines = []
    for file in planned.files:
        detail = file.reason or (f"about {file.tokens:,} tokens" if file.tokens else "")
        lines.append(f"{file.state:8}{file.path}" + (f" ({detail})" if detail else ""))
    lines += [
        f"quote   {path} (a few lines, for a fact about the change)" for path in planned.other_files
    ]
    lines += [f"quote   {path} (as guidelines)" for path in planned.guidelines]
    lines += ["quote   the stated intent, such as commit messages"] * planned.sends_intent
    if planned.lookups:
        lines.append(
            f"look up any other file that is not withheld ({count(planned.lookups, 'round')}, "
            f"about {planned.lookup_tokens:,} of the tokens in)"
        )
    lines += [f"note: {note}" for note in planned.notes]
    reviewer = " ".join(filter(None, [planned.provider, planned.model]))
    lines.append(
        f"DRY RUN: nothing was sent or reviewed. With provider {reviewer}: "
        f"{count(planned.requests, 'request')}, about {planned.input_tokens:,} tokens in and "
        f"{planned.output_tokens:,} out, {dollars(planned.cost_usd)}, "
        "before the summary pass and caches."
    )
    return "".join(f"{inert(line)}\n" for line in lines)
