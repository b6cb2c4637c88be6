"""Runs a test on several versions of the project, and says which level of evidence it reaches."""

import re
from dataclasses import dataclass

from brunt.proof import variants
from brunt.proof.asking import Feedback, redact_output
from brunt.proof.executor import Executor
from brunt.proof.flagged_code import FlaggedCode
from brunt.proof.results import RunResult
from brunt.proof.scratch import Files
from brunt.proof.static_checks import flaw_in_test
from brunt.report.proof import ProofTest
from brunt.text import one_line

WRITTEN, LOADS, CALLS_THE_CODE, FAILS_ON_HEAD, PROVEN = range(5)

_KEYWORDS = frozenset(("pub", "const", "static", "let", "var", "func", "type", "struct", "use"))


@dataclass(frozen=True)
class Reproducer:
    """A test for one finding, ready to run on any version of the project."""

    executor: Executor
    code: FlaggedCode
    test: ProofTest

    async def run(self, files: Files) -> RunResult:
        return await self.executor.run(self.code.runner, files, self.test)

    async def first_not_passing(self, *versions: Files) -> RunResult | None:
        for files in versions:
            if not (run := await self.run(files)).passes:
                return run
        return None

    def feedback(self, reason: str, run: RunResult | None) -> Feedback:
        """For the model and the report. "{outcome}" in `reason` becomes what happened in `run`."""
        if run is None:
            return Feedback(self.test.code, reason)
        message, output = redact_output(self.code, self.test, run.message, run.output)
        outcome = run.outcome + (f" ({one_line(message, 200)})" if run.message else "")
        return Feedback(self.test.code, reason.replace("{outcome}", outcome), output)


@dataclass(frozen=True)
class Grade:
    level: int
    reason: str  # with `run`, the arguments of `Reproducer.feedback`
    run: RunResult | None = None
    needs_fix: bool = False  # the code is new, so only a patch can show that the test can pass
    blocked_by_sandbox: bool = False


async def grade_test(reproducer: Reproducer) -> Grade:
    # One test at a time, so that proofs end one by one and Ctrl-C keeps the finished ones.
    async with reproducer.executor.grading_lock:
        on_head = await reproducer.run(reproducer.code.project.head)
        return await _flaw_on_head(reproducer, on_head) or await _grade_on_base(reproducer, on_head)


async def _flaw_on_head(reproducer: Reproducer, first: RunResult) -> Grade | None:
    """None if the test calls the flagged code and fails because of it, in three runs."""
    code, project = reproducer.code, reproducer.code.project
    lacking = (each for each in first.failures if each.is_missing_import or each.is_due_to_sandbox)
    if any(code.is_in(failure.trace) for failure in lacking):
        why = "the flagged code needs something that the sandbox lacks: the test {outcome}"
        return Grade(WRITTEN if first.load_error else LOADS, why, first, blocked_by_sandbox=True)
    if not (first.passes or first.fails):
        return Grade(WRITTEN, "the test {outcome}", first)
    if flaw := flaw_in_test(reproducer.test.code, code):
        return Grade(LOADS, f"the test proves nothing: it {flaw}")
    second = await reproducer.run(variants.marked_head(code, reproducer.executor.paths.marker))
    if not _calls_flagged_code(reproducer, first, second):
        why = "the test proves nothing: it never calls the flagged code and {outcome}"
        return Grade(LOADS, why, first)
    if first.passes:
        return Grade(CALLS_THE_CODE, "the test {outcome} on the head", first)
    if cause := _unrelated_cause(code, first):
        return Grade(CALLS_THE_CODE, f"the test {{outcome}} on the head, but {cause}", first)
    third = await reproducer.run(variants.with_lines_as_comments(code, project.head, project.base))
    if not (second.passes or second.fails):  # the marker broke that run, so it does not count
        second = await reproducer.run(project.head)
    if not (second.fails and third.fails):
        why = "the test is flaky, or reads the source: it fails on the head, then {outcome}"
        return Grade(CALLS_THE_CODE, why, third if second.fails else second)
    return None


async def _grade_on_base(reproducer: Reproducer, on_head: RunResult) -> Grade:
    """Proven if the test passes in three runs, and the flagged code makes the difference."""
    code, project = reproducer.code, reproducer.code.project
    new_code = Grade(FAILS_ON_HEAD, "the test {outcome} on the head", on_head, needs_fix=True)
    function = code.main.function
    # A test that names a new function can pass on the base only by skipping the call.
    names_new = code.main.is_new and function and function.name in _words(reproducer.test.code)
    if names_new or not project.base:
        return new_code
    first = await reproducer.run(project.base)
    if not first.passes:
        # The base may lack what the test uses, such as a new parameter.
        cannot_run = not first.limit and (not first.fails or _unrelated_cause(code, first))
        why = "the test fails on the head, but on the base too it {outcome}"
        return new_code if code.main.is_added or cannot_run else Grade(FAILS_ON_HEAD, why, first)
    marked = await reproducer.run(variants.marked_base(code, reproducer.executor.paths.marker))
    more = [variants.with_lines_as_comments(code, project.base, project.head)]
    if not marked.passes:  # the marker may have broken that run, so it does not count
        more.append(project.base)
    if other := marked if marked.fails else await reproducer.first_not_passing(*more):
        why = "the test is flaky, or reads the source: it passes on the base, then {outcome}"
        return Grade(FAILS_ON_HEAD, why, other)
    if function and variants.can_mark(code) and marked.passes and not marked.left_marker:
        why = "the test passes on the base only because it does not run the code there"
        return new_code if code.main.is_added else Grade(FAILS_ON_HEAD, why)
    if await _fails_without_flagged_change(reproducer, on_head):
        why = "with the flagged code as it was, the test still {outcome}"
        return Grade(FAILS_ON_HEAD, f"{why}, so something else is the cause", on_head)
    return Grade(PROVEN, "the test {outcome} on the head and passes on the base", on_head)


async def _fails_without_flagged_change(reproducer: Reproducer, on_head: RunResult) -> bool:
    """A different failure does not count: the old code may not fit the rest of the change."""
    reverted = variants.with_flagged_code_reverted(reproducer.code)
    if not reverted or not (run := await reproducer.run(reverted)).fails:
        return False
    # A message that holds a time or a temporary path differs in every run, which shows nothing.
    return run.fails_like(on_head) or not run.fails_like(await reproducer.run(reverted))


def _calls_flagged_code(reproducer: Reproducer, plain: RunResult, marked: RunResult) -> bool:
    code, main = reproducer.code, reproducer.code.main
    if marked.left_marker or any(code.is_in(failure.trace) for failure in plain.failures):
        return True
    if variants.can_mark(code) and not marked.load_error:
        return False
    # No marker fits here, so the test must name the code. Reverting it later shows the cause.
    around = main.file.definitions_around(main.flagged[0])
    names = {around[-1].name} if around else _words(main.text) - _KEYWORDS
    return bool(names & _words(reproducer.test.code))


def _unrelated_cause(code: FlaggedCode, run: RunResult) -> str | None:
    """Every failure is checked, as an unrelated one could hide behind a valid one."""
    for failure in run.failures:
        if failure.is_due_to_sandbox:
            return "because the sandbox has no network and no writable system"
        if failure.state != "assertion" and not code.is_in(failure.trace):
            return "neither through an assertion nor through an error in the flagged code"
    return None


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d]\w*", text))
