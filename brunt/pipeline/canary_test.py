"""Tests the reviewer on the first conversations' canaries, and on more if it needs them."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count

from brunt.canary.score import BUGS_IN_A_ROUND, Score, Standing, judge
from brunt.concurrency import gather
from brunt.providers.client import RequestFailed

_MOST_FAILED_REQUESTS = 3  # in a row
_CANARIES_IN_A_REQUEST = 4

Scores = Sequence[Score]
# Sends canaries alone, given a number and which of them are decoys. Raises RequestFailed.
SendCanaries = Callable[[int, Sequence[bool]], Awaitable[Scores]]


@dataclass(frozen=True)
class CanaryTest:
    standing: Standing
    scores: tuple[Score, ...] = ()
    failure: str | None = None  # why it is undecided


def conversations_counted(exactly: int | None) -> int:
    """How many of the first conversations the verdict waits for."""
    return BUGS_IN_A_ROUND if exactly is None else min(BUGS_IN_A_ROUND, exactly)


def extra_requests(conversations: int, exactly: int | None) -> int:
    """How many short requests a scan needs if its reviewer makes no mistake."""
    counted = min(conversations, conversations_counted(exactly))
    return len(_in_requests(_lacking(counted, exactly))) if counted else 0


async def run_canary_test(
    conversations: Sequence[Callable[[], Awaitable[Scores]]],
    send_canaries: SendCanaries,
    exactly: int | None,
) -> CanaryTest:
    """Canaries beyond those in the conversations are sent at the same time, in short requests."""
    needed, pending = _lacking(len(conversations), exactly), list(conversations)
    numbers = count(len(conversations), _CANARIES_IN_A_REQUEST - 1)
    scores: list[Score] = []
    failures: list[str] = []

    async def send(number: int, decoys: Sequence[bool]) -> Scores:
        try:
            return await send_canaries(number, decoys)
        except RequestFailed as failure:  # a failed request does not count as a miss
            failures.append(str(failure))
            return ()

    failed_rounds = 0
    while failed_rounds < _MOST_FAILED_REQUESTS:
        pending += [partial(send, next(numbers), decoys) for decoys in _in_requests(needed)]
        new = [score for answered in await gather(pending) for score in answered]
        scores += new
        standing, needed = judge(scores, exactly)
        if standing != "undecided":
            return CanaryTest(standing, tuple(scores))
        pending, failed_rounds = [], 0 if new else failed_rounds + 1
    return CanaryTest("undecided", tuple(scores), f"they got no answer: {failures[-1]}")


def _lacking(conversations: int, exactly: int | None) -> Sequence[bool]:
    flawless = [Score(decoy, not decoy, "") for decoy in (False, True)] * conversations
    return judge(flawless, exactly).needed


def _in_requests(needed: Sequence[bool]) -> list[Sequence[bool]]:
    requests = -(-len(needed) // _CANARIES_IN_A_REQUEST)
    return [needed[number::requests] for number in range(requests)]
