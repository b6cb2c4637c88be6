"""Proves one finding with a test, and gets a proven finding a patch."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

from brunt.errors import BruntError
from brunt.proof.asking import ask_for_test
from brunt.proof.executor import Executor
from brunt.proof.fixing import PatchSeries, find_patch, require_change_in_flagged_code
from brunt.proof.flagged_code import FlaggedCode, file_stem
from brunt.proof.grading import LOADS, PROVEN, WRITTEN, Grade, Reproducer, grade_test
from brunt.proof.options import ProofOptions
from brunt.proof.patches import Patch
from brunt.proof.project import Project
from brunt.proof.results import RunResult, Unavailable, Unsupported
from brunt.providers.client import Client, RequestFailed
from brunt.report.model import Finding
from brunt.report.proof import Fix, Proof, ProofTest

# Each of these costs one finding its proof or its fix. The others go on.
_FAULTS = (Unavailable, RequestFailed, BruntError, OSError)


@dataclass(frozen=True)
class ProofResult:
    """The fields of a report's `Proof`, and what is needed to fix the finding."""

    finding: Finding
    reason: str = "not tested: the scan stopped first"
    level: int = WRITTEN
    attempted: bool = False
    passes_on: Literal["base", "fix"] | None = None  # None while it is unproven
    repairs: int = 0
    test: ProofTest | None = None
    fix: Fix | None = None
    patch: Patch | None = None
    reproducer: Reproducer | None = None
    fault: str | None = None  # why requested work was not done; it makes the scan incomplete

    @property
    def has_accepted_fix(self) -> bool:
        return self.fix is not None and self.fix.status == "saved"

    def with_fix(self, **fields: Any) -> "ProofResult":
        return replace(self, fix=self.fix and self.fix.model_copy(update=fields))

    def as_finding(self, **fields: Any) -> Finding:
        reason = self.reason
        if self.fix and self.fix.status != "unchecked":  # most formats show only the reason
            reason += f". Fix {self.fix.status}: {self.fix.reason}"
        status = "proven" if self.passes_on else "unproven"
        proof = Proof.model_validate({**vars(self), "status": status, "reason": reason})
        return self.finding.model_copy(update={"proof": proof, **fields})


class Prover:
    def __init__(
        self, project: Project, options: ProofOptions, client: Client, executor: Executor | None
    ) -> None:
        """With no executor, tests are written and not run."""
        self._project, self._options, self._executor = project, options, executor
        self._client = client
        self._series = PatchSeries(client, project.head, options.fix_retries)

    async def prove(self, finding: Finding) -> ProofResult:
        """Asks for a test and grades it, and asks again with the reason while it falls short."""
        best = ProofResult(finding, "the model found no way to test it")
        feedback, grades = None, []
        try:
            code = FlaggedCode(self._project, finding)
            if self._executor:
                _ = code.runner.toolchain  # raises if it is missing, before a test is paid for
            for repairs in range(1 + self._options.test_repairs):
                if not (test := await ask_for_test(self._client, code, feedback)):
                    break
                if not self._executor:
                    reason = "the test was written and not run"
                    return replace(best, reason=reason, test=test, attempted=True)
                reproducer = Reproducer(self._executor, code, test)
                grades.append(grade := await grade_test(reproducer))
                feedback = reproducer.feedback(grade.reason, grade.run)
                best = replace(best, repairs=repairs, attempted=True)
                if grade.level >= best.level:
                    best = replace(best, level=grade.level, reason=feedback.reason)
                    best = replace(best, test=test, reproducer=reproducer)
                if grade.level == PROVEN:
                    return replace(best, passes_on="base")
                if grade.needs_fix and grade.run:
                    return await self._prove_with_fix(best, reproducer, grade.run)
            if best.reproducer and best.level <= LOADS:
                await _require_runnable_code(best.reproducer, grades)
        except Unsupported as error:
            return replace(best, reason=f"not tested: {error}", attempted=False)
        except _FAULTS as error:
            start = f"{best.reason}; then" if best.level > LOADS else "not tested"
            return replace(best, reason=f"{start}: {error}", attempted=False, fault=str(error))
        return best

    async def fix(self, proven: ProofResult) -> ProofResult:
        """Each accepted patch builds on those before it, so call this for one finding at a time."""
        assert proven.reproducer
        fault = None
        try:
            patch, reason = await self._series.add(proven.reproducer, known=proven.patch)
        except _FAULTS as error:
            patch, reason, fault = None, str(error), str(error)
        paths = tuple(patch.after) if patch else ()
        fix = Fix(status="saved" if patch else "rejected", reason=reason, paths=paths)
        return replace(proven, fix=fix, patch=patch, fault=fault)

    async def _prove_with_fix(
        self, result: ProofResult, reproducer: Reproducer, on_head: RunResult
    ) -> ProofResult:
        """New code has no base to pass on, so a patch must show that the test can pass."""
        # A traceback already implicates the flagged code, so its patch may be elsewhere.
        asserts = any(failure.state == "assertion" for failure in on_head.failures)
        check = partial(require_change_in_flagged_code, reproducer.code) if asserts else None
        retries = self._options.fix_retries
        patch = await find_patch(self._client, reproducer, self._project.head, retries, check)
        if isinstance(patch, str):
            reason = f"{result.reason}, but the code is new and no fix shows it can pass: {patch}"
            return replace(result, reason=reason)
        unchecked = "the test passes with it; the project's own tests were not run"
        fix = Fix(status="unchecked", reason=unchecked, paths=tuple(patch.after))
        reason = f"{result.reason} and passes with a fix"
        return replace(result, level=PROVEN, passes_on="fix", reason=reason, fix=fix, patch=patch)


async def _require_runnable_code(reproducer: Reproducer, grades: Sequence[Grade]) -> None:
    """Raises if the flagged code itself cannot run in the copy, so that no test had a chance."""
    if blocked := [grade for grade in grades if grade.blocked_by_sandbox]:
        raise Unsupported(reproducer.feedback(blocked[-1].reason, blocked[-1].run).reason)
    if all(grade.level > WRITTEN for grade in grades):
        return
    code, runner = reproducer.code, reproducer.code.runner
    path = runner.test_path(file_stem(code.finding))
    test = ProofTest(framework=runner.framework, path=path, code=runner.import_test(path))
    importer = replace(reproducer, test=test)
    if run := await importer.first_not_passing(code.project.head):
        why = "the flagged code does not load in the copy: a test that only imports it {outcome}"
        remedy = f"check that its dependencies are installed for {runner.toolchain.program}"
        raise Unavailable(f"{importer.feedback(why, run).reason}; {remedy}")
