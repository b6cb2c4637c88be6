"""From a scan's report to the record that a run keeps of it. No code is kept."""

from brunt.bench.records import Found, Outcome, Scan
from brunt.bench.setup import model_name
from brunt.pipeline.run import INTERRUPTED
from brunt.policy.settings import Settings
from brunt.report.model import FileEntry, Finding, Report, Stage
from brunt.vectors import reaches


def conclude(started: Scan, report: Report, settings: Settings, *, run_caps_it: bool) -> Scan:
    """`started` is charged at the scan's estimate. `settings` are the variant's."""
    outcome, reason = _outcome(report, run_caps_it)
    usage, canaries = report.usage, report.canaries
    charged = started.charged_usd if usage.cost_usd is None else usage.cost_usd + usage.unbilled_usd
    # A request that was cut short or timed out may be billed, though no bill came back.
    if usage.requests and (reason == INTERRUPTED or outcome == "failed"):
        charged = max(charged, started.charged_usd)
    return Scan(
        **started.model_dump(include={"attempt", "variant", "case", "repeat"}),
        outcome=outcome,
        reason=reason,
        charged_usd=charged,
        cost_usd=usage.cost_usd,
        seconds=report.scan.seconds,
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        models=tuple(map(model_name, usage.models)),
        files_reviewed=len(report.files_in("reviewed")),
        canaries_planted=canaries.planted,
        canaries_caught=canaries.caught,
        decoys=canaries.decoys,
        decoys_flagged=canaries.decoys_flagged,
        found=tuple(_found(each, settings) for each in report.findings),
    )


def _outcome(report: Report, run_caps_it: bool) -> tuple[Outcome, str]:
    if report.status == "complete":
        return "complete", ""
    if report.status == "untrusted":
        return "untrusted", "the reviewer failed its canaries"
    steps: list[FileEntry | Stage] = [*report.files, *report.stages]
    reasons = [each.reason or "" for each in steps if each.state == "failed"]
    if INTERRUPTED in reasons:
        return "unfinished", INTERRUPTED
    if run_caps_it and report.usage.cap_reached:
        return "unfinished", "the cost cap was reached"
    return "not-started" if report.could_not_start else "failed", reasons[0]


def _found(finding: Finding, settings: Settings) -> Found:
    return Found(
        **finding.model_dump(include=Found.model_fields.keys() - {"related"}),
        agreed=finding.votes >= settings.votes_needed,
        severe=reaches(finding.severity, settings.fail_on) and not finding.outside_change,
        related=tuple((place.path, place.line) for place in finding.related),
    )
