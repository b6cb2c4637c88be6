"""Asks for patches until one passes its checks."""

import json
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from functools import partial

from brunt.proof.asking import ask_for_edits
from brunt.proof.flagged_code import FlaggedCode
from brunt.proof.grading import Reproducer
from brunt.proof.patches import BadPatch, Patch, make_patch
from brunt.proof.project import with_contents
from brunt.proof.results import RunResult, Unavailable
from brunt.proof.scratch import Files
from brunt.proof.variants import with_lines_as_comments
from brunt.providers.client import Client
from brunt.text import count


async def find_patch(
    client: Client,
    reproducer: Reproducer,
    files: Files,
    retries: int,
    check: Callable[[Patch], Awaitable[None]] | None,
    known: Patch | None = None,
) -> Patch | str:
    """A patch to `files` with which the test passes and without which it fails, or why not.

    `check` may raise BadPatch for other reasons. `known` is tried before the model is asked.
    """
    code, feedback = reproducer.code, None
    sources = dict(code.project.read_all(files, code.paths))
    for attempt in range(1 + retries):
        if known and not attempt:
            edits = known.edits
        elif not (edits := await ask_for_edits(client, code, files, reproducer.test, feedback)):
            break
        try:
            patch = make_patch(edits, sources)
            fixed = with_contents(files, patch.after)
            commented = with_lines_as_comments(code, fixed, files)
            if run := await reproducer.first_not_passing(fixed, fixed, commented):
                raise BadPatch("does not make the test pass: it {outcome}", run)
            if not (run := await reproducer.run(files)).fails:
                why = "is not what makes the test pass: without it, the test {outcome}"
                raise BadPatch(why, run)
            if check:
                await check(patch)
            return patch
        except BadPatch as error:
            answer = json.dumps([each.model_dump() for each in edits], indent=1, ensure_ascii=False)
            feedback = replace(reproducer.feedback(f"the patch {error}", error.run), answer=answer)
    return feedback.reason if feedback else "the model offered no patch"


async def require_change_in_flagged_code(code: FlaggedCode, patch: Patch) -> None:
    if code.is_unchanged_in(with_contents(code.project.head, patch.after)):
        raise BadPatch("leaves the flagged code as it is, so the test fails for some other cause")


class PatchSeries:
    """The accepted patches. Each is made for, and checked with, all those before it."""

    def __init__(self, client: Client, head: Files, retries: int) -> None:
        self._client, self._head, self._retries = client, head, retries
        self._patched: dict[str, bytes] = {}
        self._fixed: list[Reproducer] = []
        self._suite_runs: dict[object, RunResult] = {}

    async def add(self, reproducer: Reproducer, known: Patch | None) -> tuple[Patch | None, str]:
        """The patch if one is accepted, and the reason either way. Raises Unavailable."""
        files = with_contents(self._head, self._patched)
        if self._fixed and not await reproducer.first_not_passing(files, files, files):
            self._fixed.append(reproducer)
            return Patch({}, {}), "the patches before it make its test pass"
        before = await self._run_suite(reproducer, self._patched)
        if limit := before.limit:
            raise Unavailable(f"the project's own tests hit {limit}, so no patch can be checked")
        check = partial(self._require_nothing_broken, reproducer, before)
        patch = await find_patch(self._client, reproducer, files, self._retries, check, known)
        if isinstance(patch, str):
            return None, patch
        self._patched |= patch.after
        self._fixed.append(reproducer)
        suite = f"the project's {count(len(before.passed), 'passing test')} kept passing"
        if not before.passed:
            suite = "the project has no passing test to check it with"
        return patch, f"the test passes with the patch and fails without it, and {suite}"

    async def _require_nothing_broken(
        self, reproducer: Reproducer, before: RunResult, patch: Patch
    ) -> None:
        patched = {**self._patched, **patch.after}
        after = await self._run_suite(reproducer, patched)
        if after.limit or (after.load_error and not before.load_error):
            raise BadPatch("breaks the project's own tests: their run {outcome}", after)
        if after.load_error and not (before.passed or after.passed):
            why = "no patch can be checked, as the run of the project's own tests {outcome}"
            raise Unavailable(reproducer.feedback(why, after).reason)
        if lost := (Counter(before.passed) - Counter(after.passed)).total():
            why = f"breaks {lost} of the project's own tests: their run {{outcome}}"
            raise BadPatch(why, after)
        for earlier in self._fixed:
            if run := await earlier.first_not_passing(with_contents(self._head, patched)):
                raise BadPatch("undoes an earlier fix, whose test now {outcome}", run)

    async def _run_suite(self, reproducer: Reproducer, patched: Mapping[str, bytes]) -> RunResult:
        """The package's own tests. The run after one patch is the run before the next."""
        runner = reproducer.code.runner
        key = runner.framework, runner.folder, frozenset(patched.items())
        if key not in self._suite_runs:
            files = with_contents(self._head, patched)
            self._suite_runs[key] = await reproducer.executor.run(runner, files, None)
        return self._suite_runs[key]
