"""Practice: notes are written from some cases, and must earn their place on the others."""

import os
import posixpath
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from hashlib import sha256
from typing import Protocol

from brunt.bench.measures import Repeats, by_variant
from brunt.bench.notes import Proposal, request_for_notes, usable_notes, with_note
from brunt.bench.records import Case, Run
from brunt.bench.runner import keeps_a_cap, with_cap
from brunt.bench.session import Plan, make_plan, open_run
from brunt.bench.survey import Forecast
from brunt.bench.trials import Trial, Tuning, judge
from brunt.bench.workspace import Variant, Workspace
from brunt.errors import BruntError
from brunt.files import replace_file
from brunt.pipeline.run import open_client
from brunt.policy.settings import NOTES_FILE
from brunt.providers.base import Request
from brunt.providers.client import RequestFailed
from brunt.report.model import RULES

FEWEST_CASES = 3  # with bugs: one to learn from, and two to test on


class Waiter(Protocol):
    """Runs work to its end or to an interrupt, which is the caller's to arrange."""

    def scans(self, plan: Plan, run: Run) -> Run: ...

    def request(self, work: Callable[[], Awaitable[Proposal]]) -> Proposal | None: ...


def check_tunable(workspace: Workspace, variant: Variant) -> None:
    if variant.settings.provider == RULES:
        raise BruntError("The rules read no notes. Tune with a model: see --provider.")
    if NOTES_FILE not in map(posixpath.normpath, variant.settings.guidelines):
        raise BruntError(f"Scans would not read the notes. Add {NOTES_FILE} to `guidelines:`.")
    if os.path.lexists(workspace.home / NOTES_FILE) and workspace.read(NOTES_FILE) is None:
        raise BruntError(f"{NOTES_FILE} is a symlink or a folder. Make it a file.")


def split(cases: Sequence[Case]) -> tuple[list[Case], list[Case]]:
    """A third to practise on, and the rest held out. Twins of one commit stay on one side."""

    def third(group: Sequence[Case]) -> set[str]:
        heads = sorted({case.head for case in group}, key=lambda h: sha256(h.encode()).digest())
        return set(heads[: len(heads) // 3])

    buggy = [case for case in cases if case.bugs]
    if len({case.head for case in buggy}) < FEWEST_CASES:
        raise BruntError(
            f"Tuning needs at least {FEWEST_CASES} changes with bugs, and works best from 20: a "
            "note is tested on cases that it was not written from. Get more: `brunt bench mine`."
        )
    practice = third(buggy) | third([case for case in cases if not case.bugs])
    return [c for c in cases if c.head in practice], [c for c in cases if c.head not in practice]


def forecast(plan: Plan, most_notes: int) -> Forecast:
    cases = [*plan.manifest.cases, *split(plan.manifest.cases)[1] * most_notes]
    name = plan.variants[0].name
    return plan.survey.forecast((name, case.id) for case in cases * plan.manifest.repeats)


@dataclass
class Tuner:
    plan: Plan
    cap: float
    most_notes: int
    waiter: Waiter
    charged: float = 0.0

    def tune(self, on_trial: Callable[[Trial], None]) -> Tuning:
        practice, held_out = split(self.plan.manifest.cases)
        baseline = self._scan(self.plan)
        trials, stopped = [], None
        try:
            results = {each.case.id: each for each in _results(baseline)}
            notes = self._propose([results[case.id] for case in practice])
            for trial in self._try(notes, [results[case.id] for case in held_out]):
                trials.append(trial)
                on_trial(trial)
        except BruntError as reason:  # the notes that were kept so far stay
            stopped = str(reason).removesuffix(".")
        return Tuning(
            practice_cases=tuple(case.id for case in practice),
            held_out_cases=tuple(case.id for case in held_out),
            baseline_run=baseline.id,
            trials=tuple(trials),
            stopped=stopped,
            charged_usd=round(self.charged, 6),
        )

    def _scan(self, plan: Plan) -> Run:
        with open_run(plan, None, max(self.cap - self.charged, 0), fresh=False) as begun:
            run = self.waiter.scans(plan, begun)
        self.charged += run.charged_usd
        return run

    def _propose(self, practice: Sequence[Repeats]) -> list[str]:
        workspace, variant = self.plan.workspace, self.plan.variants[0]
        if not any(each.scans for each in practice):
            raise BruntError(
                "no scan of a practice case was complete, so there is nothing to learn"
            )
        request = request_for_notes(workspace, variant, practice, self.most_notes)
        if request is None:
            return []
        proposal = self.waiter.request(partial(self._ask, request, practice[0].case))
        if proposal is None:
            raise BruntError("it was interrupted")
        return usable_notes(proposal, variant.guidelines, workspace.env)[: self.most_notes]

    async def _ask(self, request: Request, case: Case) -> Proposal:
        workspace, variant = self.plan.workspace, self.plan.variants[0]
        left = max(self.cap - self.charged, 0) if keeps_a_cap(workspace, variant) else None
        async with open_client(with_cap(workspace.job(case, variant), left)) as client:
            try:
                return await client.ask(request, Proposal)
            except RequestFailed as failure:
                raise BruntError(f"the request for notes failed: {failure}") from None
            finally:
                self.charged += client.spend.cost_usd or 0

    def _try(self, notes: Sequence[str], best: Sequence[Repeats]) -> Iterator[Trial]:
        """Each note is tried on top of those already kept."""
        workspace, variant = self.plan.workspace, self.plan.variants[0]
        cases = {f"Case {each.case.id}": each.case for each in best}
        for number, note in enumerate(notes, 1):
            draft = with_note(workspace.read(NOTES_FILE), note)
            guidelines = workspace.guidelines(variant.settings, {NOTES_FILE: draft})
            if left_out := [each for each in guidelines.notes if NOTES_FILE in each]:
                yield Trial(note=note, kept=False, reason=left_out[0])
                continue
            run = self._trial_run(cases, replace(variant, guidelines=guidelines.text), number)
            results = _results(run)
            f1, against = judge(best, results, len(notes))
            if not against:
                best = results
                # Read again: the team may have edited the file while the scans ran.
                replace_file(
                    workspace.home / NOTES_FILE, with_note(workspace.read(NOTES_FILE), note)
                )
            reason = against or "it raised F1 beyond noise"
            yield Trial(note=note, kept=not against, reason=reason, f1=f1, run=run.id)

    def _trial_run(self, cases: Mapping[str, Case], variant: Variant, number: int) -> Run:
        first = self.plan.manifest
        label, sizes = f"tune, note {number}", {"repeats": first.repeats, "jobs": first.jobs}
        return self._scan(make_plan(self.plan.workspace, cases, [variant], label=label, **sizes))


def _results(run: Run) -> list[Repeats]:
    if run.owed:
        why = run.attempts[-1].reason if run.attempts else ""
        raise BruntError(f"run {run.id} is not finished ({why or 'it was interrupted'})")
    return next(iter(by_variant(run).values()))
