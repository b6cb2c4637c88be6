"""Retries and stopping, in virtual time."""

import anyio
import pytest

from brunt.providers.base import Fault, ProviderError
from brunt.providers.client import RequestFailed
from tests.support.virtual import (
    EMPTY,
    REQUEST,
    Findings,
    Scripted,
    ask_all,
    client_for,
    run,
    scan,
)

NOTHING = Findings(findings=[])


def failing(fault, seconds=0.01, **details):
    return seconds, ProviderError(fault, "the real cause", **details)


def in_turn(*steps):
    steps = iter(steps)
    return Scripted(lambda _: next(steps))


def names(count):
    return [str(number) for number in range(count)]


def test_the_provider_is_opened_once_and_only_when_needed():
    idle, used = Scripted(), Scripted()
    scan(client_for(idle), [])
    scan(client_for(used), names(5))
    assert (idle.opened, idle.closed, used.opened, used.closed) == (0, 0, 1, 1)


def test_a_provider_that_cannot_open_is_tried_once_and_is_fatal():
    class Broken(Scripted):
        async def open(self):
            await super().open()
            raise ProviderError(Fault.FATAL, "no such model file")

    provider = Broken()
    client = client_for(provider)
    failures, _ = scan(client, names(40))
    assert {str(failure) for failure in failures} == {"no such model file"}
    assert (provider.opened, client.fatal, client.spend.requests) == (1, True, 0)


def test_waits_double_up_to_eight_seconds_and_the_real_cause_is_reported():
    provider = Scripted(lambda _: failing(Fault.TRANSIENT, 0))
    client = client_for(provider, retries=7)
    (failure,), _ = scan(client, ["a"])
    assert (str(failure), failure.fault) == ("the real cause (8 attempts)", Fault.TRANSIENT)
    for index, longest in enumerate([0.5, 1, 2, 4, 8, 8, 8]):
        assert 0.75 * longest <= provider.times[index + 1] - provider.times[index] < longest + 0.01
    assert (client.spend.requests, client.spend.retries) == (8, 7)


@pytest.mark.parametrize("fault", [Fault.THROTTLED, Fault.TRANSIENT])
def test_retry_after_is_honoured(fault):
    provider = in_turn(failing(fault, retry_after=30), (1, EMPTY))
    assert scan(client_for(provider), ["a"])[0] == [NOTHING]
    assert provider.times[1] == pytest.approx(30, abs=0.1)


def test_no_slot_is_held_while_backing_off():
    provider = in_turn(failing(Fault.TRANSIENT, retry_after=30), (1, EMPTY), (1, EMPTY))
    scan(client_for(provider, concurrency=1), ["a", "b"])
    assert provider.prompts == ["a", "b", "a"]
    assert provider.times[1] < 1


def test_a_malformed_answer_is_asked_for_again_at_once_with_one_note():
    provider = in_turn((1, "Looks fine."), (1, "Really."), (1, EMPTY))
    answers, seconds = scan(client_for(provider), ["a"])
    assert (answers, round(seconds, 1)) == ([NOTHING], 3)
    first, second, third = provider.prompts
    assert (first, second) == ("a", third)
    assert second.startswith("a\n\nYour last answer")
    assert '"findings"' in second
    assert "Looks fine" not in second


@pytest.mark.parametrize(
    ("fault", "splittable", "sent"),
    [
        (Fault.CUT_OFF, True, 1),
        (Fault.CUT_OFF, False, 3),
        (Fault.TOO_LONG, True, 1),
        (Fault.TOO_LONG, False, 1),
        (Fault.REFUSED, False, 1),
        (Fault.THROTTLED, False, 3),
        (Fault.TIMEOUT, False, 3),
    ],
)
def test_each_fault_gets_its_number_of_attempts(fault, splittable, sent):
    client = client_for(Scripted(lambda _: failing(fault)), retries=2)
    (failure,), _ = scan(client, ["a"], splittable=splittable)
    assert (failure.fault, client.spend.requests, client.stopped) == (fault, sent, None)


def test_a_stalled_attempt_times_out():
    (failure,), _ = scan(client_for(Scripted(lambda _: (1e6, EMPTY)), timeout=5, retries=1), ["a"])
    assert failure.fault is Fault.TIMEOUT
    assert "in 5 s" in str(failure)


def test_a_429_costs_no_attempt_while_others_are_in_flight():
    provider = Scripted(lambda _: failing(Fault.THROTTLED) if provider.busy else (5, EMPTY))
    assert scan(client_for(provider, retries=0), names(20))[0] == [NOTHING] * 20


def test_a_fatal_fault_cancels_what_is_in_flight_and_fails_the_rest():
    provider = Scripted(lambda prompt: failing(Fault.FATAL) if prompt == "2" else (100, EMPTY))
    client = client_for(provider, concurrency=4)
    failures, seconds = scan(client, names(10))
    assert {(str(f), f.fault) for f in failures} == {("the real cause", Fault.FATAL)}
    assert (client.fatal, len(provider.prompts), provider.busy) == (True, 4, 0)
    assert seconds < 1


def test_stop_fails_the_flying_the_waiting_and_the_later():
    steps = {"retrying": failing(Fault.TRANSIENT, retry_after=100)}
    client = client_for(Scripted(lambda prompt: steps.get(prompt, (10, EMPTY))), concurrency=1)

    async def stop_soon():
        await anyio.sleep(1)
        client.stop("untrusted")

    async def whole():
        async with client, anyio.create_task_group() as group:
            group.start_soon(stop_soon)
            outcomes = await ask_all(client, ["retrying", "flying", "waiting"])
            with pytest.raises(RequestFailed, match="untrusted"):
                await client.ask(REQUEST, Findings)
            return outcomes, anyio.current_time()

    (retrying, flying, waiting), seconds = run(whole)
    assert {str(retrying), str(flying), str(waiting)} == {"untrusted"}
    assert (client.stopped, client.fatal, client.spend.requests) == ("untrusted", False, 2)
    assert seconds < 2


@pytest.mark.parametrize(
    ("fault", "seconds"), [(Fault.THROTTLED, 0.01), (Fault.TRANSIENT, 0.01), (Fault.TRANSIENT, 20)]
)
def test_two_minutes_of_failures_stop_the_scan_with_the_real_cause(fault, seconds):
    client = client_for(Scripted(lambda _: failing(fault, seconds)), retries=99)
    failures, took = scan(client, names(50))
    assert all("the real cause" in str(failure) for failure in failures)
    assert "nothing has succeeded for 120 s" in client.stopped
    assert not client.fatal
    assert 120 <= took < 170


def test_a_slow_healthy_request_keeps_the_scan_alive_beside_failures():
    def script(prompt):
        is_down = prompt == "flaky" and anyio.current_time() < 250
        return failing(Fault.TRANSIENT) if is_down else (280, EMPTY)

    client = client_for(Scripted(script), retries=99)
    assert scan(client, ["slow", "flaky"])[0] == [NOTHING] * 2


def test_a_model_that_needs_five_minutes_may_fail_now_and_then():
    provider = in_turn(failing(Fault.TRANSIENT, 300), (300, "Hm."), (300, "Hm."), (300, EMPTY))
    assert scan(client_for(provider, timeout=900), ["a"])[0] == [NOTHING]


def test_a_retry_after_of_an_hour_stops_the_scan_at_once():
    client = client_for(Scripted(lambda _: failing(Fault.THROTTLED, retry_after=3600)))
    failures, seconds = scan(client, names(40))
    assert all("3,600 s: the real cause" in str(failure) for failure in failures)
    assert seconds < 1


def test_a_useless_model_is_stopped_after_64_answers():
    client = client_for(Scripted(lambda _: (1, "Looks fine.")), concurrency=1)
    scan(client, names(50))
    assert client.spend.requests == 64
    assert "Looks fine." in client.stopped


def test_unusable_answers_among_good_ones_do_not_stop_the_scan():
    provider = Scripted(lambda prompt: (1, EMPTY if "Your last answer" in prompt else "Hm."))
    assert scan(client_for(provider, concurrency=4), names(100))[0] == [NOTHING] * 100
