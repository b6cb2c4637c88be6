"""Takes a test up the rungs, cheap to dear, and says where it stopped."""

import re
from dataclasses import dataclass

from brunt.proof.asking import Feedback
from brunt.proof.hollow import hollowness
from brunt.proof.outcome import Failure, Outcome
from brunt.proof.trial import Trial

WRITTEN, LOADS, NOT_HOLLOW, FAILS_ON_HEAD, PROVEN = range(5)

_KEYWORDS = frozenset(("pub", "const", "static", "let", "var", "func", "type", "struct", "use"))


@dataclass(frozen=True)
class Rung:
    level: int
    feedback: Feedback  # its reason is the one that the report gives
    # How the test fails, where the code is new and only a fix can show that it can pass.
    awaiting_fix: Outcome | None = None
    unfair: bool = False  # the flagged code needs something that the sandbox does not have


async def climb(trial: Trial) -> Rung:
    subject, head = trial.subject, trial.subject.project.head
    first = await trial.run(head)
    if any(_is_starved(trial, each) for each in first.results.failures):
        why = "the flagged code needs something that the sandbox lacks: the test {}"
        level = WRITTEN if first.load_error else LOADS
        return Rung(level, trial.feedback(trial.test.code, why, first), unfair=True)
    if not (first.passes or first.fails):
        return _stop(trial, WRITTEN, "the test {}", first)
    if fault := hollowness(trial.test.code, subject):
        return _stop(trial, LOADS, f"the test is hollow: it {fault}")
    wired = await trial.run(subject.wired_head(trial.rig.places.tripwire))
    if not _reaches_code(trial, first, wired):
        return _stop(
            trial, LOADS, "the test is hollow: it never calls the flagged code and {}", first
        )
    if first.passes:
        return _stop(trial, NOT_HOLLOW, "the test {} on the head", first)
    if fault := _wrong_cause(trial, first):
        return _stop(trial, NOT_HOLLOW, f"the test {{}} on the head, but {fault}", first)
    again = await trial.run(subject.disguised(head, subject.project.base))
    if not (wired.passes or wired.fails):  # it must fail in three runs, and that one told nothing
        wired = await trial.run(head)
    if not (wired.fails and again.fails):
        why = "the test is flaky, or reads the source: it fails on the head, then {}"
        return _stop(trial, NOT_HOLLOW, why, again if wired.fails else wired)
    return await _try_base(trial, first)


async def _try_base(trial: Trial, on_head: Outcome) -> Rung:
    subject, project = trial.subject, trial.subject.project
    function = subject.spot.function
    # A test that names a new function and passes on the base has stepped around the call.
    names_new = subject.is_new and function and function.name in _words(trial.test.code)
    if names_new or not project.base:
        return _new_code(trial, on_head)
    on_base = await trial.run(project.base)
    if not on_base.passes:
        # The base lacks what the test uses, such as a new parameter.
        cannot_run = not on_base.limit and (not on_base.fails or _wrong_cause(trial, on_base))
        if subject.is_added or cannot_run:
            return _new_code(trial, on_head)
        why = "the test fails on the head, but on the base too it {}"
        return _stop(trial, FAILS_ON_HEAD, why, on_base)
    wired = await trial.run(subject.wired_base(trial.rig.places.tripwire))
    more = [
        subject.disguised(project.base, project.head),
        *([] if wired.passes else [project.base]),
    ]
    if other := wired if wired.fails else await trial.first_not_passing(*more):
        why = "the test is flaky, or reads the source: it passes on the base, then {}"
        return _stop(trial, FAILS_ON_HEAD, why, other)
    if function and subject.can_trip and wired.passes and not wired.tripped:
        if subject.is_added:
            return _new_code(trial, on_head)
        why = "the test passes on the base only because it does not run the code there"
        return _stop(trial, FAILS_ON_HEAD, why)
    if (undone := subject.undone()) and _same_failure(await trial.run(undone), on_head):
        why = "with the flagged code as it was, the test still {}, so something else is the cause"
        return _stop(trial, FAILS_ON_HEAD, why, on_head)
    return _stop(trial, PROVEN, "the test {} on the head and passes on the base", on_head)


def _is_starved(trial: Trial, failure: Failure) -> bool:
    lacks = failure.is_missing_import or failure.is_due_to_sandbox
    return lacks and trial.subject.is_in(failure.trace)


def _reaches_code(trial: Trial, first: Outcome, wired: Outcome) -> bool:
    subject = trial.subject
    if wired.tripped or any(subject.is_in(each.trace) for each in first.results.failures):
        return True
    if subject.can_trip and not wired.load_error:
        return False
    # No tripwire fits here. That the failure goes away with the flagged code is checked later.
    around = subject.spot.file.definitions_around(subject.spot.flagged[0])
    names = {around[-1].name} if around else _words(subject.spot.text) - _KEYWORDS
    return bool(names & _words(trial.test.code))


def _wrong_cause(trial: Trial, outcome: Outcome) -> str | None:
    """Every failure must count: one that does not could hide behind one that does."""
    for failure in outcome.results.failures:
        if failure.is_due_to_sandbox:
            return "because the sandbox has no network and no writable system"
        if not failure.is_assertion and not trial.subject.is_in(failure.trace):
            return "neither through an assertion nor through an error in the flagged code"
    return None


def _same_failure(one: Outcome, other: Outcome) -> bool:
    def messages(outcome: Outcome) -> set[str]:
        return {re.sub(r"0x\w+", "", each.message) for each in outcome.results.failures}

    return one.fails and messages(one) == messages(other)


def _new_code(trial: Trial, on_head: Outcome) -> Rung:
    feedback = trial.feedback(trial.test.code, "the test {} on the head", on_head)
    return Rung(FAILS_ON_HEAD, feedback, awaiting_fix=on_head)


def _stop(trial: Trial, level: int, reason: str, outcome: Outcome | None = None) -> Rung:
    return Rung(level, trial.feedback(trial.test.code, reason, outcome))


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d]\w*", text))
