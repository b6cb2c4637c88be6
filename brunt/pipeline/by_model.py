"""A review by a model. Its stages overlap: a file's verdicts start once its last answer is in."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import anyio
from anyio.abc import TaskGroup

from brunt.pipeline.by_rules import apply_rules
from brunt.pipeline.job import Job
from brunt.pipeline.ledger import Ledger
from brunt.pipeline.plan import Plan
from brunt.pipeline.vigil import Vigil
from brunt.providers.base import Fault
from brunt.providers.client import Client, RequestFailed
from brunt.report.model import CROSS_FILE
from brunt.review.anchor import anchor, shown_rows
from brunt.review.answers import Summary, Verdicts
from brunt.review.candidates import Candidate
from brunt.review.crossfile.facts import Fact
from brunt.review.crossfile.search import blame, halve_facts, place_claim
from brunt.review.crossfile.verdicts import Case, Knowledge, cases
from brunt.review.fanout import Asker
from brunt.review.merge import merge
from brunt.review.units import Unit, halve
from brunt.text import count, one_line, visible

# After the canaries, which have 0. Reviews follow, in the plan's order.
_VERDICTS, _SEARCH, _REVIEWS = 1, 2, 3


class ModelReview:
    def __init__(
        self, job: Job, plan: Plan, client: Client, ledger: Ledger, on_step: Callable[[], None]
    ) -> None:
        self._job, self._plan, self._client, self._ledger = job, plan, client, ledger
        self._on_step = on_step
        self._vigil = Vigil(job, plan, client, ledger)
        self._knowledge = Knowledge(plan.facts, job.change.files)
        self._waiting: Counter[str] = Counter()  # per path, the answers that may add candidates
        self._searches: Counter[tuple[str, int]] = Counter()  # per deleted path and run
        self._files = {file.path: file for file in job.change.files}

    async def run(self) -> None:
        plan, samples = self._plan, range(self._job.settings.runs)
        try:
            async with anyio.create_task_group() as tasks:
                await self._vigil.start(tasks)
                self._waiting.update(self._files.keys())
                for sample in samples:
                    for facts in plan.shards:
                        self._waiting.update(_subjects(facts))
                        self._searches.update((path, sample) for path in _subjects(facts))
                        tasks.start_soon(self._search, tasks, facts, sample)
                for place, units in enumerate(plan.batches):
                    for sample in samples:
                        self._waiting.update(self._reach(units))
                        tasks.start_soon(self._review, tasks, units, _REVIEWS + place, sample)
                tasks.start_soon(self._summarise)
                await self._apply_rules()
                self._answered(tasks, self._files)
            self._ledger.finish_stage(CROSS_FILE)
        finally:
            self._vigil.conclude()

    async def _apply_rules(self) -> None:
        results = await apply_rules(self._job, self._ledger)
        if failed := [(file.path, each.failed) for file, each in results.items() if each.failed]:
            path, reason = failed[0]
            self._ledger.notes.append(
                f"Only the model reviewed {count(len(failed), 'file')}, as the rules could not. "
                f"{visible(path)}: {reason}."
            )

    async def _review(
        self, tasks: TaskGroup, units: Sequence[Unit], priority: int, sample: int
    ) -> None:
        asker = Asker[Unit](self._client, self._plan.request, halve)
        outcome = await asker.ask(units, priority=priority, sample=sample)
        self._vigil.note(units, outcome.requests, sample)
        shown = shown_rows(units)
        for claim in outcome.claims:
            candidate = anchor(claim, shown, self._plan.requests.vectors, sample)
            elsewhere = claim.path != candidate.file.path and claim.path in self._files
            if candidate.approximate and elsewhere:
                why = f"it names {visible(claim.path)}, which that request did not show"
                self._ledger.add(replace(candidate, dismissal=why))
            else:
                self._add(candidate)
        for unit in outcome.answered:
            self._ledger.cover(unit.file.path, len(unit.focus))
        for unit, reason in outcome.failed:
            self._ledger.fail(unit.file.path, reason)
        self._answered(tasks, self._reach(units))

    def _add(self, candidate: Candidate) -> None:
        """Old code that the change breaks is the change's bug, and is reported at its cause."""
        causes = [] if candidate.in_change else self._knowledge.breakers_of(candidate.file)
        self._ledger.add(blame(candidate, causes) or candidate)

    def _reach(self, units: Sequence[Unit]) -> set[str]:
        """The files that a review of these units may add candidates to."""
        causes = [fact for unit in units for fact in self._knowledge.breakers_of(unit.file)]
        return {unit.file.path for unit in units} | _subjects(causes)

    async def _search(self, tasks: TaskGroup, facts: Sequence[Fact], sample: int) -> None:
        asker = Asker[Fact](self._client, self._plan.request, halve_facts)
        outcome = await asker.ask(facts, priority=_SEARCH, sample=sample)
        for claim in outcome.claims:
            self._ledger.add(place_claim(claim, facts, self._plan.requests.vectors, sample))
        for fact, reason in outcome.failed:
            self._fail_cross_file("the search", reason)
            if fact.subject.file.status == "deleted":
                self._ledger.fail(fact.subject.file.path, reason)
        for path in _subjects(facts):
            self._searches[path, sample] -= 1
            if self._files[path].status == "deleted" and not self._searches[path, sample]:
                self._ledger.cover(path, len(self._files[path].changed))
        self._answered(tasks, _subjects(facts))

    async def _summarise(self) -> None:
        if self._plan.summary is None:
            return
        try:
            last = _REVIEWS + len(self._plan.batches)
            answer = await self._client.ask(self._plan.summary, Summary, priority=last)
            self._ledger.summary = one_line(answer.summary, 600)
        except RequestFailed as failure:
            self._fail_cross_file("the summary", str(failure))

    def _fail_cross_file(self, step: str, reason: str) -> None:
        stopped = reason == self._client.stopped
        self._ledger.fail_stage(CROSS_FILE, reason if stopped else f"{step} failed: {reason}")

    def _answered(self, tasks: TaskGroup, paths: Iterable[str]) -> None:
        for path in paths:
            self._waiting[path] -= 1
            if not self._waiting[path] and (found := self._ledger.candidates.get(path)):
                merged = merge(each for each in found if not each.dismissal)
                found[:] = [each for each in found if each.dismissal] + merged
                for case in cases(merged, self._knowledge):
                    tasks.start_soon(self._judge, tasks, case)
        self._on_step()

    async def _judge(self, tasks: TaskGroup, case: Case) -> None:
        request, several = self._plan.requests.verdicts(case.text), len(case.candidates) > 1
        try:
            answer = await self._client.ask(
                request, Verdicts, priority=_VERDICTS, splittable=several
            )
        except RequestFailed as failure:
            if several and failure.fault in (Fault.CUT_OFF, Fault.TOO_LONG):
                for half in case.halves():
                    tasks.start_soon(self._judge, tasks, half)
            else:
                self._fail_cross_file("the verdicts", str(failure))
            return
        fail_on = self._job.settings.fail_on
        judged = case.apply(answer.verdicts, "high" if fail_on == "never" else fail_on)
        found = self._ledger.candidates[case.candidates[0].file.path]
        before = set(map(id, case.candidates))
        found[:] = [each for each in found if id(each) not in before] + judged
        self._on_step()


def _subjects(facts: Sequence[Fact]) -> set[str]:
    return {fact.subject.file.path for fact in facts}
