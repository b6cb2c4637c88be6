"""Asks for patches until one passes its checks."""

import json
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from brunt.proof.asking import Feedback, ask_for_edits
from brunt.proof.copy import Files
from brunt.proof.edits import BadPatch, Edit, Patch, make_patch
from brunt.proof.errors import Unavailable
from brunt.proof.outcome import Outcome
from brunt.proof.project import with_contents
from brunt.proof.trial import Trial
from brunt.providers.client import Client
from brunt.text import count

Objection = tuple[str, Outcome | None]  # follows "the patch"; "{}" is the outcome's account
Check = Callable[[Trial, Files], Awaitable[Objection | None]]


@dataclass(frozen=True)
class Found:
    edits: tuple[Edit, ...]
    patch: Patch


async def find_patch(
    client: Client,
    trial: Trial,
    files: Files,
    *,
    retries: int,
    known: tuple[Edit, ...] | None = None,
    check: Check | None = None,
) -> Found | str:
    """A patch with which the test passes, and without which it fails; or why there is none.

    `known` edits are tried before the model is asked. `check` may raise a further objection.
    """
    subject, feedback = trial.subject, None
    sources = dict(subject.project.read_all(files, subject.paths))
    for attempt in range(1 + retries):
        if known and not attempt:
            edits = known
        elif not (edits := await ask_for_edits(client, subject, files, trial.test, feedback)):
            break
        objection: Objection | None
        try:
            patch = make_patch(edits, sources)
        except BadPatch as error:
            objection = str(error), None
        else:
            fixed = with_contents(files, patch.after)
            objection = await _against_test(trial, files, fixed)
            objection = objection or (await check(trial, fixed) if check else None)
            if objection is None:
                return Found(edits, patch)
        feedback = _feedback(trial, edits, objection)
    return feedback.reason if feedback else "the model offered no patch"


async def mends_flagged_code(trial: Trial, fixed: Files) -> Objection | None:
    if trial.subject.is_unchanged_in(fixed):
        return "leaves the flagged code as it is, so the test fails for some other cause", None
    return None


async def _against_test(trial: Trial, files: Files, fixed: Files) -> Objection | None:
    disguised = trial.subject.disguised(fixed, files)
    if outcome := await trial.first_not_passing(fixed, fixed, disguised):
        return "does not make the test pass: it {}", outcome
    if not (outcome := await trial.run(files)).fails:
        return "is not what makes the test pass: without it, the test {}", outcome
    return None


def _feedback(trial: Trial, edits: Sequence[Edit], objection: Objection) -> Feedback:
    answer = json.dumps([edit.model_dump() for edit in edits], indent=1, ensure_ascii=False)
    return trial.feedback(answer, f"the patch {objection[0]}", objection[1])


class Series:
    """Accepted patches. Each is made for, and checked with, all those before it."""

    def __init__(self, client: Client, head: Files, retries: int) -> None:
        self._client, self._files, self._retries = client, head, retries
        self._fixed: list[Trial] = []
        self._suites: dict[tuple[str, str], Outcome] = {}  # with the patches so far
        self._latest: Outcome | None = None

    async def already_fixes(self, trial: Trial) -> bool:
        if not self._fixed or await trial.first_not_passing(*[self._files] * 3):
            return False
        self._fixed.append(trial)
        return True

    async def add(self, trial: Trial, known: tuple[Edit, ...] | None) -> tuple[Patch | None, str]:
        """The patch if one is accepted, and the reason either way."""
        passing = len((await self._suite_before(trial)).results.passed)
        found = await find_patch(
            self._client, trial, self._files, retries=self._retries, known=known, check=self._check
        )
        if isinstance(found, str):
            return None, found
        assert self._latest
        self._files = with_contents(self._files, found.patch.after)
        self._fixed.append(trial)
        self._suites = {_suite_of(trial): self._latest}
        suite = f"the project's {count(passing, 'passing test')} kept passing"
        if not passing:
            suite = "the project has no passing test to check it with"
        return found.patch, f"the test passes with the patch and fails without it, and {suite}"

    async def _suite_before(self, trial: Trial) -> Outcome:
        if (key := _suite_of(trial)) not in self._suites:
            self._suites[key] = await trial.rig.run(trial.subject.runner, self._files, None)
        if limit := self._suites[key].limit:
            raise Unavailable(f"the project's own tests hit {limit}, so no patch can be checked")
        return self._suites[key]

    async def _check(self, trial: Trial, fixed: Files) -> Objection | None:
        before = await self._suite_before(trial)
        after = self._latest = await trial.rig.run(trial.subject.runner, fixed, None)
        if after.limit or (after.load_error and not before.load_error):
            return "breaks the project's own tests: their run {}", after
        if after.load_error and not (before.results.passed or after.results.passed):
            why = "no patch can be checked, as the run of the project's own tests {}"
            raise Unavailable(trial.feedback("", why, after).reason)
        if lost := Counter(before.results.passed) - Counter(after.results.passed):
            return f"breaks {lost.total()} of the project's own tests: their run {{}}", after
        for earlier in self._fixed:
            if outcome := await earlier.first_not_passing(fixed):
                return "undoes an earlier fix, whose test now {}", outcome
        return None


def _suite_of(trial: Trial) -> tuple[str, str]:
    return trial.subject.runner.framework, trial.subject.runner.folder
