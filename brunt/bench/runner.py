"""Runs the scans that a run still lacks, within its cost cap, and stores each as it ends."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial
from itertools import count as numbers_from

import anyio
from anyio import to_thread

from brunt.bench.judge import judge_findings
from brunt.bench.plan import RunPlan
from brunt.bench.records import BenchRun, ScanOutcome, Slot, StoredFinding, StoredScan
from brunt.bench.variants import model_name
from brunt.concurrency import gather
from brunt.errors import BruntError
from brunt.pipeline.job import Job
from brunt.pipeline.run import INTERRUPTED, run_job, unless_interrupted
from brunt.providers.budget import default_cap
from brunt.report.model import FileEntry, Report, Stage
from brunt.text import count
from brunt.vectors import reaches


async def finish_run(
    plan: RunPlan, run: BenchRun, say: Callable[[str], None], interrupt: anyio.Event
) -> BenchRun:
    """The run as it stands when its scans have ended, or were cut short."""
    runner = _ScanRunner(plan, run, say, interrupt)
    left = f"{len(run.remaining)} of {runner.total} scans left"
    say(f"Resuming run {run.id}: {left}" if run.attempts else f"Run {run.id}")
    # Each scan heeds the interrupt itself, so that it can record what it spent.
    await unless_interrupted(partial(gather, [runner.work] * run.manifest.jobs), None)
    return plan.store.load(run.id)


class _ScanRunner:
    def __init__(
        self, plan: RunPlan, run: BenchRun, say: Callable[[str], None], interrupt: anyio.Event
    ) -> None:
        self._plan, self._say, self._interrupt = plan, say, interrupt
        self._store = partial(plan.store.append, run.id)
        self._variants = {variant.name: variant for variant in plan.variants}
        self._cases = {case.id: case for case in run.manifest.cases}
        self._remaining, self._awaiting_judge = deque(run.remaining), run.awaiting_judge
        self.total = len(self._cases) * len(self._variants) * run.manifest.repeats
        self._ended = numbers_from(self.total - len(self._remaining) + 1)
        self._attempts = numbers_from(max((each.attempt for each in run.attempts), default=0) + 1)
        self._free_usd = run.manifest.max_cost - run.charged_usd  # less the running scans' shares
        self._idle_workers = run.manifest.jobs
        self._cannot_start: set[str] = set()  # variants
        self._preparing = anyio.Lock()
        self._job = lru_cache(len(self._variants) * run.manifest.jobs)(
            lambda variant, case: plan.workspace.job(self._cases[case], self._variants[variant])
        )

    async def work(self) -> None:
        while self._remaining and not self._interrupt.is_set():
            slot = variant, case, repeat = self._remaining.popleft()
            if variant in self._cannot_start:
                continue
            async with self._preparing:
                prepare = partial(to_thread.run_sync, self._job, variant, case)
                job = await unless_interrupted(prepare, self._interrupt)
            if job is None or self._interrupt.is_set():
                return
            scan = await self._scan_and_judge(slot, job)
            if scan.outcome == "not-started":
                self._cannot_start.add(variant)
            elif scan.outcome == "unfinished":
                self._remaining.clear()
            progress = f"[{next(self._ended)}/{self.total}]"
            self._say(f"{progress} {variant}, {case}, run {repeat}: {self._in_words(scan)}")
        self._idle_workers -= 1

    async def _scan_and_judge(self, slot: Slot, job: Job) -> StoredScan:
        # Each running scan holds a share of the money that is left, so together they keep the cap.
        share = unspent = max(self._free_usd, 0) / self._idle_workers
        self._free_usd -= share
        self._idle_workers -= 1
        scan = self._awaiting_judge.get(slot)
        if scan is None:
            scan = await self._scan(slot, job, share)
            self._store(scan)
            unspent -= scan.charged_usd
        if scan.awaits_judge:
            judged = await self._judge(scan, job, unspent)
            unspent -= judged.judge_usd - scan.judge_usd
            self._store(scan := judged)
        self._idle_workers += 1
        self._free_usd += unspent
        return scan

    async def _scan(self, slot: Slot, job: Job, share: float) -> StoredScan:
        name, case, repeat = slot
        variant, settings = self._variants[name], job.settings
        estimate = self._plan.estimates[name, case].cost_usd or 0.0
        started = StoredScan(
            attempt=next(self._attempts),
            variant=name,
            case=case,
            repeat=repeat,
            outcome="unfinished",
            reason="the run was killed",
            charged_usd=estimate,
        )
        if estimate:  # if the process is killed, the scan counts at its estimate
            self._store(started)
        own_cap = default_cap(job.provider) if settings.max_cost is None else settings.max_cost
        if capped_by_run := variant.can_be_capped and share <= own_cap:
            settings = settings.model_copy(update={"max_cost": share})
        policy = replace(job.policy, settings=settings)
        job = replace(job, provider=variant.new_provider(), policy=policy)
        report = await run_job(job, interrupt=self._interrupt)
        has_judge = bool(self._plan.judge and self._cases[case].bugs)
        return _record(started, report, capped_by_run, has_judge)

    async def _judge(self, scan: StoredScan, job: Job, dollars_left: float) -> StoredScan:
        """If the judge fails, the scan keeps its findings, and a resume asks only the judge."""
        assert self._plan.judge is not None
        bugs, failure, judged = self._cases[scan.case].bugs or (), "", None
        async with self._plan.judge.open_client(dollars_left) as client:
            ask = partial(judge_findings, client, bugs, scan.findings, job.change)
            try:
                judged = await unless_interrupted(ask, self._interrupt)
            except BruntError as error:
                failure = str(error)
        if client.fatal or client.spend.cap_reached:
            self._remaining.clear()
        outvoted = [each for each in scan.found if not each.agreed]
        spent = (client.spend.cost_usd or 0) + client.spend.unbilled_usd
        return scan.model_copy(
            update={
                "found": (*(judged or scan.findings), *outvoted),
                "awaits_judge": judged is None,
                "judge_failure": failure,
                "judge_usd": scan.judge_usd + spent,
            }
        )

    def _in_words(self, scan: StoredScan) -> str:
        if scan.awaits_judge:
            return f"NOT SCORED: {scan.judge_failure or 'the judge was interrupted'}"
        if scan.outcome != "complete":
            return f"{'failed' if scan.outcome == 'not-started' else scan.outcome}: {scan.reason}"
        was_judged = self._plan.judge and self._cases[scan.case].bugs
        skipped = was_judged and any(each.judgement is None for each in scan.findings)
        return count(len(scan.findings), "finding") + (
            ", BUT THE JUDGE SAID NOTHING" if skipped else ""
        )


def stored_findings(report: Report, *, for_judge: bool) -> tuple[StoredFinding, ...]:
    found = []
    for each in report.findings:
        related = [f"{place.path}:{place.line}: {place.text}" for place in each.related]
        found.append(
            StoredFinding(
                **each.model_dump(include=StoredFinding.model_fields.keys() - {"related"}),
                agreed=each.votes >= report.scan.min_votes,
                severe=reaches(each.severity, report.scan.fail_on) and not each.outside_change,
                related=tuple((place.path, place.line) for place in each.related),
                explanation="\n".join([each.scenario, *related]) if for_judge else "",
            )
        )
    return tuple(found)


def _record(
    started: StoredScan, report: Report, capped_by_run: bool, has_judge: bool
) -> StoredScan:
    """`started` is charged at the scan's estimate."""
    outcome, reason = _outcome(report, capped_by_run)
    usage, canaries = report.usage, report.canaries
    charged = started.charged_usd if usage.cost_usd is None else usage.cost_usd + usage.unbilled_usd
    # A request that was cut short or timed out may be billed, though no bill came back.
    if usage.requests and (reason == INTERRUPTED or outcome == "failed"):
        charged = max(charged, started.charged_usd)
    found = stored_findings(report, for_judge=has_judge)
    is_sample = outcome not in ("unfinished", "not-started")
    return StoredScan(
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
        found=found,
        awaits_judge=has_judge and is_sample and any(each.agreed for each in found),
    )


def _outcome(report: Report, capped_by_run: bool) -> tuple[ScanOutcome, str]:
    if report.status == "complete":
        return "complete", ""
    if report.status == "untrusted":
        return "untrusted", "the reviewer failed its canaries"
    steps: list[FileEntry | Stage] = [*report.files, *report.stages]
    reasons = [each.reason or "" for each in steps if each.state == "failed"]
    if INTERRUPTED in reasons:
        return "unfinished", INTERRUPTED
    if capped_by_run and report.usage.cap_reached:
        return "unfinished", "the cost cap was reached"
    return "not-started" if report.could_not_start else "failed", reasons[0]
