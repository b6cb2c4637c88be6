"""Has a model write review notes from some cases, and keeps those that help on the other cases."""

import os
import posixpath
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from hashlib import sha256
from itertools import product

import anyio

from brunt.bench.compare import ScoreChange, score_change
from brunt.bench.measures import MEASURES, CaseScans, by_variant
from brunt.bench.notes import (
    ProposedNotes,
    ask_for_notes,
    request_for_notes,
    usable_notes,
    with_note,
)
from brunt.bench.plan import CostForecast, RunPlan, now
from brunt.bench.records import BenchCase, BenchRun
from brunt.bench.runner import finish_run
from brunt.bench.stats import ALPHA
from brunt.bench.summary import NoteTrial, Tuning
from brunt.bench.variants import record_variant
from brunt.errors import BruntError
from brunt.files import replace_file
from brunt.pipeline.run import unless_interrupted
from brunt.policy.settings import NOTES_FILE
from brunt.report.model import RULES

_FEWEST_CASES = 3  # with bugs: one to learn from, and two to test on
# In the baseline run's folder: the model's notes, and the result of a tuning that was finished.
_PROPOSAL, _RESULT = "notes.json", "tuning.json"


def require_enough_cases(cases: Sequence[BenchCase]) -> None:
    if len({(case.repo, case.head) for case in cases if case.bugs}) < _FEWEST_CASES:
        raise BruntError(
            f"Tuning needs at least {_FEWEST_CASES} changes with bugs, and works best from 20: a "
            "note is tested on cases that it was not written from. Get more: `brunt bench mine`."
        )


def split_cases(cases: Sequence[BenchCase]) -> tuple[list[BenchCase], list[BenchCase]]:
    """A third to practise on, and the rest held out. Cases of one commit stay on one side."""

    def third(group: Sequence[BenchCase]) -> set[str]:
        heads = sorted({case.head for case in group}, key=lambda h: sha256(h.encode()).digest())
        return set(heads[: len(heads) // 3])

    practice = third([c for c in cases if c.bugs]) | third([c for c in cases if not c.bugs])
    return [c for c in cases if c.head in practice], [c for c in cases if c.head not in practice]


def weigh_note(
    before: Sequence[CaseScans], after: Sequence[CaseScans], tried: int
) -> tuple[ScoreChange | None, str]:
    """The change in F1, and the reason to drop the note, which is empty if there is none.

    The more notes are tried, the likelier one is lucky, so each must clear a higher bar.
    """
    f1 = score_change(MEASURES["f1"], before, after, ALPHA / tried)
    if f1 is None:
        return None, "no held-out case has a complete scan both with it and without"
    if any(each.unjudged for each in (*before, *after)):
        return f1, "the judge said nothing of some findings, so the scores cannot be trusted"
    if f1.runs_needed:
        return f1, f"too few runs to tell; --runs {f1.runs_needed} would do, if it holds"
    if f1.verdict != "better":
        return f1, "it made F1 worse" if f1.verdict == "worse" else "its effect is within noise"
    for name in ("recall", "completed"):
        if (other := score_change(MEASURES[name], before, after)) and other.verdict == "worse":
            return f1, f"it made '{MEASURES[name].title}' worse"
    return f1, ""


@dataclass
class Tuner:
    """Every step is stored, so the same command takes up a tuning that was cut short."""

    plan: RunPlan
    cap: float
    most_notes: int
    say: Callable[[str], None]
    _charged_usd: float = field(default=0.0, init=False)

    def __post_init__(self) -> None:
        if len(self.plan.variants) > 1:
            raise BruntError("Tune one variant at a time.")
        self._workspace, self._variant = self.plan.workspace, self.plan.variants[0]
        if self._variant.settings.provider == RULES:
            raise BruntError("The rules read no notes. Tune with a model: see --provider.")
        if NOTES_FILE not in map(posixpath.normpath, self._variant.settings.guidelines):
            raise BruntError(f"Scans would not read the notes. Add {NOTES_FILE} to `guidelines:`.")
        self._notes_path = self._workspace.home / NOTES_FILE
        if os.path.lexists(self._notes_path) and self._workspace.read(NOTES_FILE) is None:
            raise BruntError(f"{NOTES_FILE} is a symlink or a folder. Make it a file.")
        require_enough_cases(self.plan.manifest.cases)  # two names may have been one commit
        self.practice, self.held_out = split_cases(self.plan.manifest.cases)

    def forecast(self, cases: Sequence[BenchCase]) -> CostForecast:
        ids, repeats = [case.id for case in cases], range(self.plan.manifest.repeats)
        return self.plan.forecast(list(product([self._variant.name], ids, repeats)))

    async def tune(self, interrupt: anyio.Event) -> Tuning:
        folder = self.plan.store.folder
        last = next(self.plan.runs_like_this(), None)
        unfinished = last.id if last and not (folder(last.id) / _RESULT).exists() else None
        baseline = await self._scan(self.plan, unfinished, interrupt)
        trials, stopped = [], None
        try:
            results = {each.case.id: each for each in _results(baseline)}
            notes = await self._notes(baseline, [results[c.id] for c in self.practice], interrupt)
            best = [results[case.id] for case in self.held_out]
            for number, note in enumerate(notes, 1):
                plan = await self._plan_with(note, number)
                if cut := [
                    each for each in plan.variants[0].guidelines.notes if NOTES_FILE in each
                ]:
                    trials.append(NoteTrial(note=note, kept=False, reason=cut[0]))
                    continue
                begun = next((r.id for r in plan.runs_like_this() if r.id > baseline.id), None)
                run = await self._scan(plan, begun, interrupt)
                f1, against = weigh_note(best, _results(run), len(notes))
                if not against:
                    best = _results(run)
                    # Read again: the team may have edited the file while the scans ran.
                    replace_file(
                        self._notes_path, with_note(self._workspace.read(NOTES_FILE), note)
                    )
                self.say(f"{'Dropped' if against else 'Kept'}: {note}")
                reason = against or "it raised F1 beyond noise"
                trials.append(
                    NoteTrial(note=note, kept=not against, reason=reason, f1=f1, run=run.id)
                )
        except BruntError as error:  # the notes that were kept so far stay
            stopped = str(error).removesuffix(".")
        tuning = Tuning(
            practice_cases=tuple(case.id for case in self.practice),
            held_out_cases=tuple(case.id for case in self.held_out),
            baseline_run=baseline.id,
            trials=tuple(trials),
            stopped=stopped,
            charged_usd=round(self._charged_usd, 6),
        )
        if not stopped:
            replace_file(folder(baseline.id) / _RESULT, tuning.model_dump_json(indent=1).encode())
        return tuning

    async def _scan(self, plan: RunPlan, run_id: str | None, interrupt: anyio.Event) -> BenchRun:
        with plan.open_run(run_id, max(self.cap - self._charged_usd, 0)) as begun:
            run = await finish_run(plan, begun, self.say, interrupt)
        self._charged_usd += run.charged_usd
        return run

    async def _notes(
        self, baseline: BenchRun, practice: Sequence[CaseScans], interrupt: anyio.Event
    ) -> list[str]:
        if not any(each.scans for each in practice):
            raise BruntError(
                "no scan of a practice case was complete, so there is nothing to learn"
            )
        proposal = self.plan.store.read(baseline.id, _PROPOSAL, ProposedNotes)
        if proposal is None:
            request = request_for_notes(self._workspace, self._variant, practice, self.most_notes)
            if request is None:
                return []
            self.say("Asking for notes")
            async with self._variant.open_client(self.cap - self._charged_usd) as client:
                ask = partial(ask_for_notes, client, request)
                try:
                    proposal = await unless_interrupted(ask, interrupt)
                finally:
                    self._charged_usd += (client.spend.cost_usd or 0) + client.spend.unbilled_usd
            if proposal is None:
                raise BruntError("it was interrupted")
            path = self.plan.store.folder(baseline.id) / _PROPOSAL
            replace_file(path, proposal.model_dump_json(indent=1).encode())
        return usable_notes(proposal, self._variant)[: self.most_notes]

    async def _plan_with(self, note: str, number: int) -> RunPlan:
        """For the held-out cases, with this note on top of those already kept."""
        draft = {NOTES_FILE: with_note(self._workspace.read(NOTES_FILE), note)}
        guidelines = self._workspace.guidelines(self._variant.settings, draft)
        variant = replace(self._variant, guidelines=guidelines)
        changes = {
            "label": f"tune, note {number}",
            "started_at": now(),
            "variants": (await record_variant(self._workspace, variant),),
            "cases": tuple(self.held_out),
        }
        manifest = self.plan.manifest.model_copy(update=changes)
        return replace(self.plan, variants=[variant], manifest=manifest)


def _results(run: BenchRun) -> list[CaseScans]:
    if run.remaining:
        raise BruntError(f"run {run.id} is not finished ({run.why_unfinished})")
    return next(iter(by_variant(run).values()))
