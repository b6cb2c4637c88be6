"""Sends a trial's canaries the way that real units go, until the trial has its answer."""

from collections.abc import Awaitable, Callable, Sequence
from datetime import UTC, datetime

import anyio
from anyio.abc import TaskStatus

from brunt.canary.model import Canary
from brunt.canary.trial import Trial
from brunt.report.model import Canaries
from brunt.review.candidates import Candidate

# Gives None if the request failed.
Reviewer = Callable[[Canary], Awaitable[Sequence[Candidate] | None]]


async def run_trial(
    trial: Trial, review: Reviewer, *, task_status: TaskStatus[None] = anyio.TASK_STATUS_IGNORED
) -> None:
    """Reports that it has started once the first round is under way, ahead of all else.

    What a canary's request finds is scored and thrown away. The real unit has a request of its
    own, so no planted bug becomes a finding and no real finding is lost.
    """

    async def send(canary: Canary) -> None:
        trial.record(canary, await review(canary))

    canaries = trial.next_round()
    while True:
        async with anyio.create_task_group() as tasks:
            for canary in canaries:
                tasks.start_soon(send, canary)
            task_status.started()
            task_status = anyio.TASK_STATUS_IGNORED
        if not (canaries := trial.next_round()):
            return


def trial_result(trial: Trial) -> Canaries:
    tally = trial.tally
    return Canaries(
        planted=tally.planted,
        caught=tally.caught,
        decoys=tally.decoys,
        decoys_flagged=tally.decoys_flagged,
        missed_kinds=tally.missed_kinds,
        interval=(round(tally.interval[0], 3), round(tally.interval[1], 3)),
        verdict=trial.verdict,
        checked_at=datetime.now(UTC).isoformat(timespec="seconds"),
    )
