"""Runs the scans that a run still owes, within its cost cap, and stores each as it ends."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import count

import anyio
from anyio import to_thread

from brunt.bench.outcome import conclude
from brunt.bench.records import Run, Scan
from brunt.bench.store import Store
from brunt.bench.survey import Survey
from brunt.bench.workspace import Variant, Workspace
from brunt.pipeline.job import Job, choose_provider
from brunt.pipeline.run import run_job, unless_interrupted
from brunt.policy.settings import Settings
from brunt.providers.budget import can_keep_a_cap, default_cap


def keeps_a_cap(workspace: Workspace, variant: Variant) -> bool:
    """Whether its price is known well enough to hold it to a cap."""
    provider = choose_provider(variant.settings, workspace.env)[1]
    return provider is None or can_keep_a_cap(provider)


def with_cap(job: Job, cap: float | None) -> Job:
    """The job with a provider of its own, since a provider serves one scan."""
    settings: Settings = job.settings.model_copy(update={"max_cost": cap})
    provider = choose_provider(settings, job.env)[1]
    return replace(job, provider=provider, policy=replace(job.policy, settings=settings))


class Runner:
    def __init__(
        self,
        workspace: Workspace,
        run: Run,
        variants: Sequence[Variant],
        survey: Survey,
        on_scan: Callable[[Scan], None],
    ) -> None:
        self._store, self._run = Store(workspace.home), run
        self._survey, self._on_scan = survey, on_scan
        self._variants = {variant.name: variant for variant in variants}
        self._capped = {each.name for each in variants if keeps_a_cap(workspace, each)}
        self._owed = deque(run.owed)
        self._numbers = count(max((each.attempt for each in run.attempts), default=0) + 1)
        self._free = run.manifest.max_cost - run.charged_usd  # less what running scans may spend
        self._idle = run.manifest.jobs  # workers that may yet start a scan, and have none running
        self._turned_away: set[str] = set()
        self._preparing = anyio.Lock()
        cases = {case.id: case for case in run.manifest.cases}
        self._job = lru_cache(len(variants) * run.manifest.jobs)(
            lambda variant, case: workspace.job(cases[case], self._variants[variant])
        )

    async def run(self, interrupt: anyio.Event) -> None:
        async def everything() -> None:
            async with anyio.create_task_group() as tasks:
                for _ in range(self._run.manifest.jobs):
                    tasks.start_soon(self._work, interrupt)

        # Each scan heeds the interrupt itself, so that it can say what it spent.
        await unless_interrupted(everything, None)

    async def _work(self, interrupt: anyio.Event) -> None:
        while self._owed and not interrupt.is_set():
            variant, case, repeat = self._owed.popleft()
            if variant in self._turned_away:
                continue
            async with self._preparing:
                prepare = partial(to_thread.run_sync, self._job, variant, case)
                job = await unless_interrupted(prepare, interrupt)
            if job is None or interrupt.is_set():
                return
            started = Scan(
                attempt=next(self._numbers),
                variant=variant,
                case=case,
                repeat=repeat,
                outcome="unfinished",
                reason="the run was killed",
                charged_usd=self._survey.estimates[variant, case].cost_usd or 0.0,
            )
            scan = await self._scan(job, started, interrupt)
            if scan.outcome == "not-started":
                self._turned_away.add(variant)
            elif scan.outcome == "unfinished":
                self._owed.clear()
            self._on_scan(scan)
        self._idle -= 1

    async def _scan(self, job: Job, started: Scan, interrupt: anyio.Event) -> Scan:
        # Scans that run side by side each get a share of what is left, so all stay under the cap.
        share = max(self._free, 0) / self._idle
        own_cap = job.settings.max_cost
        if own_cap is None:
            own_cap = default_cap(job.provider)
        run_caps_it = started.variant in self._capped and share <= own_cap
        self._free -= share
        self._idle -= 1
        if started.charged_usd:  # if the process is killed, the scan counts at its estimate
            self._store.append(self._run.id, started)
        capped = with_cap(job, share if run_caps_it else job.settings.max_cost)
        report = await run_job(capped, interrupt=interrupt)
        scan = conclude(started, report, job.settings, run_caps_it=run_caps_it)
        self._store.append(self._run.id, scan)
        self._idle += 1
        self._free += share - scan.charged_usd
        return scan
