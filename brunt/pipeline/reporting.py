"""Makes the Report of a scan from its ledger."""

from datetime import datetime

from brunt import __version__
from brunt.memory.carry import carry_over
from brunt.memory.compare import with_dismissals, with_history
from brunt.memory.locate import EarlierFindings
from brunt.memory.stored import with_memory
from brunt.pipeline.findings import sort_findings
from brunt.pipeline.job import Job
from brunt.pipeline.ledger import Ledger
from brunt.providers.client import Client
from brunt.report.model import TURNED_OFF, Report, ScanInfo, Status, Usage
from brunt.review.checks import builtin_findings


def make_report(
    job: Job, ledger: Ledger, earlier: EarlierFindings, client: Client | None, started: datetime
) -> Report:
    if "security" in job.vector_names:
        ledger.candidates += builtin_findings(job.change)
    _close_canary_stage(job, ledger)
    files = ledger.entries()
    candidates = carry_over(
        ledger.candidates, earlier.candidates, job.settings, ledger.rules_rechecked
    )
    found = sort_findings(candidates, job.policy, job.change)
    reviewed = any(file.state == "reviewed" for file in files)
    status: Status = "complete"
    if ledger.canaries.verdict == "untrusted":
        status = "untrusted"
    elif "failed" in [file.state for file in files] + [s.state for s in ledger.stages.values()]:
        status = "incomplete"
    report = Report(
        status=status,
        could_not_start=bool(client and client.fatal and not reviewed),
        summary=ledger.summary if status != "untrusted" else "",
        scan=_scan_info(job, started),
        files=files,
        files_read=tuple(sorted(ledger.read - {f.path for f in files if f.state == "reviewed"})),
        guidelines=ledger.guidelines,
        stages=tuple(sorted(ledger.stages.values(), key=lambda stage: stage.name)),
        findings=tuple(found.reported),
        dismissed=tuple(found.dismissed),
        suppressed=tuple(found.suppressed),
        canaries=ledger.canaries,
        usage=usage_of(client),
        notes=tuple(dict.fromkeys([*job.notes, *ledger.notes, *found.notes])),
    )
    if job.memory:
        report = with_history(report, job.memory, earlier)
    return with_dismissals(with_memory(report, ledger.reviews, earlier.outside), job.dismissals)


def _close_canary_stage(job: Job, ledger: Ledger) -> None:
    verdict = ledger.canaries.verdict
    if verdict == "trusted":
        ledger.finish_stage("canaries")
    elif verdict == "untrusted":
        ledger.fail_stage("canaries", "the reviewer failed them, so its silence means nothing")
    elif verdict == "undecided":
        ledger.fail_stage("canaries", ledger.stopped or "they got no answer")
    else:
        why = TURNED_OFF if job.settings.canaries == 0 else "no review to test"
        ledger.skip_stage("canaries", why)


def _scan_info(job: Job, started: datetime) -> ScanInfo:
    listing, settings = job.change.listing, job.settings
    return ScanInfo(
        brunt_version=__version__,
        input=listing.kind,
        label=listing.label,
        base_commit=listing.base.commit,
        head_commit=listing.head_commit,
        branch=job.branch,
        uncommitted=any(path not in job.change.unread for path in listing.uncommitted),
        scope=job.scope,
        provider=job.provider_name,
        model=job.provider.model if job.provider else None,
        vectors=job.vector_names,
        runs=settings.runs,
        lookups=settings.lookups if job.provider else 0,
        seed=job.seed,
        min_votes=settings.votes_needed,
        fail_on=settings.fail_on,
        started_at=started.isoformat(timespec="seconds"),
        seconds=0,
    )


def usage_of(client: Client | None, cached: int = 0) -> Usage:
    if client is None:
        return Usage(cost_usd=0.0)
    spend = client.spend
    return Usage(
        requests=spend.requests,
        retries=spend.retries,
        cached_answers=cached,
        input_tokens=spend.tokens.input,
        output_tokens=spend.tokens.output,
        cache_read_tokens=spend.tokens.cache_read,
        cost_usd=None if spend.cost_usd is None else round(spend.cost_usd, 6),
        unbilled_usd=round(spend.unbilled_usd, 6),
        cap_reached=spend.cap_reached,
        models=spend.models,
    )
