"""Order and adaptation, in virtual time: the seconds here are counted, not measured."""

import random

import anyio
import pytest

from brunt.providers.base import Fault, ProviderError
from tests.support.virtual import EMPTY, Findings, Scripted, ask_all, client_for, run, scan


def busy(wait=1):
    return 0.01, ProviderError(Fault.THROTTLED, "429", retry_after=wait)


def test_lower_priorities_go_first_and_equal_ones_in_order_of_arrival():
    provider = Scripted()
    scan(client_for(provider, concurrency=1), list("abcde"), [5, 1, 5, -3, 1])
    assert provider.prompts == list("dbeac")


def test_a_throttled_request_keeps_its_place_and_the_pause_is_shared():
    steps = iter([busy(10)])
    provider = Scripted(lambda _: next(steps, (1, EMPTY)))
    scan(client_for(provider, concurrency=2), list("abcd"))
    assert provider.prompts == list("abacd")
    assert provider.times[2] >= 10


def test_it_grows_back_to_its_first_size_and_no_further():
    def script(_):
        if anyio.current_time() < 3:
            provider.peak = 0
            return busy()
        return 1, EMPTY

    provider = Scripted(script)
    scan(client_for(provider, concurrency=8), ["a"] * 80)
    assert provider.peak == 8


@pytest.mark.parametrize("seconds", [1.5, 10])
def test_four_slots_at_the_provider_are_kept_busy(seconds):
    provider = Scripted(lambda _: busy() if provider.busy >= 4 else (seconds, EMPTY))
    answers, took = scan(client_for(provider, retries=0), ["a"] * 80)
    assert all(isinstance(answer, Findings) for answer in answers)
    assert took <= 1.3 * 80 * seconds / 4


def test_random_429s_do_not_collapse_it():
    dice = random.Random(0)
    provider = Scripted(lambda _: busy() if dice.random() < 0.3 else (dice.uniform(5, 15), EMPTY))
    answers, took = scan(client_for(provider), ["a"] * 200)
    assert all(isinstance(answer, Findings) for answer in answers)
    assert took <= 2.5 * 200 * 10 / 32


def test_cancelled_requests_leave_their_slots_and_their_turn_to_others():
    steps = iter([busy(10)])
    provider = Scripted(lambda _: next(steps, (100, EMPTY)))
    client = client_for(provider, concurrency=1)

    async def give_up(prompt, seconds):
        with anyio.move_on_after(seconds):
            await ask_all(client, [prompt])

    async def whole():
        async with client, anyio.create_task_group() as group:
            group.start_soon(give_up, "in the pause", 5)
            group.start_soon(give_up, "in flight", 20)
            await anyio.sleep(1)
            return await ask_all(client, ["patient"])

    assert run(whole) == [Findings(findings=[])]
    assert [round(time) for time in provider.times] == [0, 10, 20]
