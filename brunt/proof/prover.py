"""Gets each finding of a report a test, a trial and a patch, as far as was asked."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any

import anyio

from brunt.errors import BruntError
from brunt.proof.asking import Feedback, ask_for_test
from brunt.proof.edits import Edit, Patch
from brunt.proof.errors import Unavailable, Unsupported
from brunt.proof.fixing import Series, find_patch, mends_flagged_code
from brunt.proof.folders import scratch_folder
from brunt.proof.ladder import LOADS, PROVEN, WRITTEN, Rung, climb
from brunt.proof.outcome import Outcome
from brunt.proof.project import Project
from brunt.proof.rig import Isolation, Rig
from brunt.proof.runners.base import Test
from brunt.proof.subject import Subject
from brunt.proof.trial import Trial
from brunt.providers.client import Client, RequestFailed
from brunt.report.model import Finding
from brunt.report.proof import Fix, Proof, ProofTest

NOT_REACHED = "no trial: the scan stopped first"
_FAULTS = (
    Unavailable,
    RequestFailed,
    BruntError,
    OSError,
)  # each costs one finding, not the report


@dataclass(frozen=True)
class Plan:
    isolation: Isolation | None  # None writes the tests and runs nothing
    repairs: int
    fix: bool
    fix_retries: int


@dataclass
class Case:
    """What is known about one finding. It is filled in as work goes on, so a stop loses little."""

    finding: Finding
    proof: Proof = field(
        default_factory=lambda: Proof(
            status="unproven", level=WRITTEN, reason=NOT_REACHED, attempted=False
        )
    )
    fault: str | None = None  # why the work that was asked for could not be done
    trial: Trial | None = None
    edits: tuple[Edit, ...] | None = None
    patch: Patch | None = None

    @property
    def name(self) -> str:
        """Fit for a file, a module or a branch."""
        return "brunt_" + sha256(self.finding.fingerprint.encode()).hexdigest()[:8]

    def note(self, **fields: Any) -> None:
        self.proof = self.proof.model_copy(update=fields)


class Prover:
    def __init__(
        self, project: Project, plan: Plan, client: Client, on_step: Callable[[Case], None]
    ) -> None:
        self._project, self._plan, self._client, self._on_step = project, plan, client, on_step
        self._ladder = anyio.Lock()  # findings finish one by one, and not all at the end

    async def run(self, cases: Sequence[Case]) -> None:
        with ExitStack() as stack:
            rig = None
            if self._plan.isolation and cases:
                rig = Rig(
                    self._project, stack.enter_context(scratch_folder()), self._plan.isolation
                )
            async with anyio.create_task_group() as tasks:
                for case in cases:
                    tasks.start_soon(self._try_case, case, rig)
            series = Series(self._client, self._project.head, self._plan.fix_retries)
            for case in cases:
                if self._plan.fix and case.proof.status == "proven":
                    await self._fix(case, series)

    async def _try_case(self, case: Case, rig: Rig | None) -> None:
        try:
            subject = Subject(self._project, case.finding)
            await (self._verify(case, subject, rig) if rig else self._write(case, subject))
        except Unsupported as error:
            case.note(reason=f"no trial: {error}")
        except _FAULTS as error:
            case.fault = str(error)
            lead = f"{case.proof.reason}; then" if case.proof.level > LOADS else "no trial"
            case.note(reason=f"{lead}: {error}")
        else:
            case.note(attempted=case.proof.test is not None)
        self._on_step(case)

    async def _write(self, case: Case, subject: Subject) -> None:
        if test := await self._ask(case, subject, None):
            case.note(reason="the test was written and not run", test=_described(subject, test))

    async def _verify(self, case: Case, subject: Subject, rig: Rig) -> None:
        subject.runner.check()
        rung: Rung | None = None
        rungs: list[Rung] = []
        for repairs in range(1 + self._plan.repairs):
            if not (test := await self._ask(case, subject, rung.feedback if rung else None)):
                break
            trial = Trial(rig, subject, test)
            async with self._ladder:
                rung = await climb(trial)
            rungs.append(rung)
            case.note(repairs=repairs)
            if rung.level >= case.proof.level:
                case.trial = trial
                reason = rung.feedback.reason
                case.note(level=rung.level, reason=reason, test=_described(subject, test))
            if rung.level == PROVEN:
                case.note(status="proven", passes_on="base")
                return
            if rung.awaiting_fix:
                await self._prove_by_fix(case, trial, rung.awaiting_fix)
                return
        if case.trial and case.proof.level <= LOADS:
            await _require_fair_trial(case.trial, case.name, rungs)

    async def _ask(self, case: Case, subject: Subject, feedback: Feedback | None) -> Test | None:
        test = await ask_for_test(self._client, subject, case.name, feedback)
        if test is None and feedback is None:
            case.note(reason="the model found no way to test it")
        return test

    async def _prove_by_fix(self, case: Case, trial: Trial, on_head: Outcome) -> None:
        head, so_far = self._project.head, case.proof.reason
        # An error points at the flagged code by itself, wherever its cure lies.
        asserts = any(failure.is_assertion for failure in on_head.results.failures)
        retries, check = self._plan.fix_retries, mends_flagged_code if asserts else None
        found = await find_patch(self._client, trial, head, retries=retries, check=check)
        if isinstance(found, str):
            case.note(reason=f"{so_far}, but the code is new and no fix shows it can pass: {found}")
            return
        case.edits, case.patch = found.edits, found.patch
        why = "the test passes with it; the project's own tests were not run"
        fix = Fix(status="unchecked", reason=why, paths=tuple(found.patch.after))
        reason = f"{so_far} and passes with a fix"
        case.note(status="proven", level=PROVEN, passes_on="fix", reason=reason, fix=fix)

    async def _fix(self, case: Case, series: Series) -> None:
        assert case.trial
        patch: Patch | None
        try:
            if await series.already_fixes(case.trial):
                patch, why = Patch({}, {}), "the patches before it make its test pass"
            else:
                patch, why = await series.add(case.trial, case.edits)
        except _FAULTS as error:
            case.fault = why = str(error)
            patch = None
        case.patch = patch
        paths = tuple(patch.after) if patch else ()
        case.note(fix=Fix(status="saved" if patch else "rejected", reason=why, paths=paths))


async def _require_fair_trial(trial: Trial, name: str, rungs: Sequence[Rung]) -> None:
    """Where the code itself cannot run, as without its dependencies, no test had a chance."""
    if unfair := [rung for rung in rungs if rung.unfair]:
        raise Unsupported(unfair[-1].feedback.reason)
    if all(rung.level > WRITTEN for rung in rungs):
        return
    subject = trial.subject
    path = subject.runner.test_path(name)
    loader = Trial(trial.rig, subject, Test(path, subject.runner.loader(path)))
    if outcome := await loader.first_not_passing(subject.project.head):
        why = "the flagged code does not load in the copy: a test that only imports it {}"
        remedy = f"check that its dependencies are installed for {subject.runner.toolchain.program}"
        raise Unavailable(f"{loader.feedback('', why, outcome).reason}; {remedy}")


def _described(subject: Subject, test: Test) -> ProofTest:
    return ProofTest(framework=subject.runner.framework, path=test.path, code=test.code)
