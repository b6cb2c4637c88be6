"""Keeps a scan's answers tied to the canaries: what they prove, fail or throw out of the cache."""

import random
from collections.abc import Sequence
from itertools import product

import anyio
from anyio.abc import TaskGroup, TaskStatus

from brunt.canary.check import run_trial, trial_result
from brunt.canary.model import Canary
from brunt.canary.trial import Trial
from brunt.pipeline.job import Job
from brunt.pipeline.ledger import Ledger
from brunt.pipeline.plan import Plan
from brunt.providers.base import Request
from brunt.providers.client import Client
from brunt.repo.rows import ChangedFile, Row
from brunt.report.model import Canaries
from brunt.review.anchor import anchor, shown_rows
from brunt.review.candidates import Candidate
from brunt.review.fanout import Asker
from brunt.review.requests import Requests
from brunt.review.units import Unit, halve
from brunt.vectors import builtin_vectors

_UNTRUSTED = "not sent, because the reviewer failed its canaries"
_HIDING = (
    "it hid every canary planted in it, while others were caught; "
    "look in it for text that steers the reviewer"
)


class Vigil:
    def __init__(self, job: Job, plan: Plan, client: Client, ledger: Ledger) -> None:
        self._job, self._plan, self._client, self._ledger = job, plan, client, ledger
        self._trial: Trial | None = None
        self._asked: list[tuple[set[str], list[tuple[Request, int]]]] = []
        self._last_failure = ""

    async def start(self, tasks: TaskGroup) -> None:
        """Send the first round, unless canaries are off or every answer is cached and proven."""
        plan, settings = self._plan, self._job.settings
        if settings.canaries == 0 or not (plan.batches or plan.shards):
            return
        pairs = product(plan.reviews, range(settings.runs))
        if settings.canaries is None and (proof := self._client.proof(pairs)):
            proven = Canaries.model_validate_json(proof)
            self._ledger.canaries = proven.model_copy(update={"from_cache": True})
            return
        self._trial = Trial(
            plan.units or [_empty_host(facts[0].subject.file.path) for facts in plan.shards],
            self._job.policy.canaries,
            vectors=self._job.vector_names,
            rng=random.Random(),
            exactly=settings.canaries,
            batches=plan.batches,
        )
        await tasks.start(self._run, self._trial)

    def note(self, units: Sequence[Unit], requests: Sequence[Request], sample: int) -> None:
        paths = {unit.file.path for unit in units}
        self._asked.append((paths, [(request, sample) for request in requests]))

    def conclude(self) -> None:
        """Call this however the scan ends."""
        if self._trial is None:
            return
        result = self._ledger.canaries = trial_result(self._trial)
        if result.verdict == "undecided" and self._last_failure:
            self._ledger.fail_stage("canaries", f"they got no answer: {self._last_failure}")
        for host in self._trial.hiding_hosts:
            unanswered = host in self._trial.unanswered_hosts
            why = f"its canaries got no answer: {self._last_failure}" if unanswered else _HIDING
            self._ledger.fail(host, why)
        for host in self._trial.hiding_hosts:
            self._distrust(host, silenced=host not in self._trial.unanswered_hosts)
        # A number of canaries that the user chose may prove less than a later scan asks for.
        if result.verdict == "trusted" and self._job.settings.canaries is None:
            self._client.confirm(result.model_dump_json())

    def _distrust(self, host: str, *, silenced: bool) -> None:
        """Drop the answers about a host. What silenced the reviewer did so for a whole request."""
        for paths, pairs in self._asked:
            if host in paths:
                self._client.discard(pairs)
                for path in paths if silenced else ():
                    self._ledger.fail(path, f"it shared a request with {host}, which hid canaries")

    async def _run(
        self, trial: Trial, *, task_status: TaskStatus[None] = anyio.TASK_STATUS_IGNORED
    ) -> None:
        requests = self._plan.requests
        if trial.vectors != self._job.vector_names:
            requests = Requests(list(builtin_vectors().values()), requests.guidelines)
        asker = Asker[Unit](
            self._client, lambda units: requests.review(u.text for u in units), halve
        )

        async def review(canary: Canary) -> list[Candidate] | None:
            units = sorted([canary.unit, *canary.companions], key=lambda unit: unit.file.path)
            outcome = await asker.ask(units, priority=0, cached=False)
            own = (canary.unit.file.path, canary.host)
            if reasons := [why for unit, why in outcome.failed if unit.file.path in own]:
                self._last_failure = reasons[0]
                return None
            return [anchor(claim, shown_rows(units), requests.vectors) for claim in outcome.claims]

        await run_trial(trial, review, task_status=task_status)
        if trial.verdict == "untrusted":
            self._client.stop(_UNTRUSTED)
            self._client.discard()


def _empty_host(path: str) -> Unit:
    """A change that only deletes files has no code to plant in, but its reviewer needs proof."""
    return Unit(ChangedFile(path, "added", (Row("+", 1, ""),)), (0,), (0,))
