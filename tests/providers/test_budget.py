import math
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from brunt.errors import BruntError
from brunt.providers.base import Bill, Fault, ProviderError, Reply, Tokens
from brunt.providers.budget import price
from brunt.providers.programs.claude_cli import ClaudeCliProvider
from tests.support.virtual import EMPTY, Findings, Scripted, client_for, scan

MODEL = "claude-sonnet-5-6"  # 2 USD a million tokens in, 10 out
DIME = Bill(Tokens(output=10_000), MODEL)


def priced(script=lambda _: (1, Reply(EMPTY, DIME))):
    return Scripted(script, model=MODEL, max_tokens=10_000)


def answered(outcomes):
    return [isinstance(outcome, Findings) for outcome in outcomes]


def test_cached_tokens_have_their_own_prices():
    tokens = Tokens(input=100_000, output=1000, cache_read=50_000, cache_write=20_000)
    assert price(priced(), tokens) == pytest.approx(0.06 + 0.01 + 0.005 + 0.05)


def test_an_unknown_model_has_no_price_and_a_local_one_is_free():
    assert price(Scripted(model="sim-1"), DIME.tokens) is None
    assert price(Scripted(), DIME.tokens) is None
    local = priced()
    local.is_free = True
    assert price(local, DIME.tokens) == 0


def test_money_for_two_of_three_goes_to_the_first_two_by_priority():
    client = client_for(priced(), max_cost=0.25)
    outcomes, _ = scan(client, list("abc"), [3, 2, 1])
    assert answered(outcomes) == [False, True, True]
    assert "--max-cost" in str(outcomes[0])
    assert "--max-tokens" in str(outcomes[0])
    assert client.spend.cost_usd == pytest.approx(0.2)


def test_a_request_that_cannot_reserve_waits_for_those_in_flight():
    provider = priced(lambda _: (1, Reply(EMPTY, Bill(Tokens(10, 10)))))
    outcomes, _ = scan(client_for(provider, max_cost=0.15), list("abc"), [3, 1, 2])
    assert all(answered(outcomes))
    assert (provider.peak, provider.prompts) == (1, list("bca"))


def test_failed_attempts_are_billed():
    provider = priced(lambda _: (1, ProviderError(Fault.CUT_OFF, "cut", bill=DIME)))
    client = client_for(provider, max_cost=0.35)
    scan(client, ["a"])
    spend = client.spend
    assert (spend.requests, spend.tokens.output, spend.models) == (3, 30_000, (MODEL,))
    assert spend.cost_usd == pytest.approx(0.3)


def test_a_timeout_counts_against_the_cap_but_not_in_the_cost():
    client = client_for(priced(lambda _: (99, EMPTY)), max_cost=0.25, timeout=1)
    (failure,), _ = scan(client, ["a"])
    assert (client.spend.requests, client.spend.cost_usd) == (2, 0)
    assert "timed out" in str(failure)


def test_answers_without_usage_cannot_slip_past_the_cap():
    client = client_for(priced(lambda _: (1, EMPTY)), max_cost=0.25)
    assert sum(answered(scan(client, list("abcd"))[0])) == 2
    assert client.spend.cost_usd is None


@pytest.mark.parametrize(
    ("metered", "max_cost", "sent"), [(True, None, 99), (False, None, 110), (True, math.inf, 110)]
)
def test_the_default_cap_is_ten_dollars_where_use_is_metered(metered, max_cost, sent):
    provider = priced()
    provider.metered = metered
    assert sum(answered(scan(client_for(provider, max_cost=max_cost), ["a"] * 110)[0])) == sent


def test_a_deployment_name_is_priced_by_the_model_that_answers():
    provider = Scripted(lambda _: (1, Reply(EMPTY, DIME)), model="our-deployment")
    client = client_for(provider)
    scan(client, ["a"])
    assert client.spend.cost_usd == pytest.approx(0.1)


def test_a_cap_without_a_price_is_an_error():
    with pytest.raises(BruntError, match=r"--max-cost.*sim-1"):
        client_for(Scripted(model="sim-1"), max_cost=1)


def test_a_cap_is_kept_by_the_costs_that_claude_code_states():
    provider = Scripted(lambda _: (1, Reply(EMPTY, replace(DIME, cost_usd=0.15))), model="sonnet")
    provider.assumed_model = ClaudeCliProvider.assumed_model
    client = client_for(provider, max_cost=1)
    assert sum(answered(scan(client, ["a"] * 10)[0])) == 6
    assert client.spend.cost_usd == pytest.approx(0.9)


@settings(max_examples=20)
@given(st.floats(0, 1), st.randoms(use_true_random=False))
def test_the_cap_is_never_exceeded(cap, dice):
    charged = []

    def script(prompt):
        tokens = Tokens(len(prompt), dice.randint(1, 10_000), cache_write=len(prompt))
        charged.append(price(provider, tokens))
        return dice.choice([1, 2, 99]), Reply(dice.choice([EMPTY, "Hm."]), Bill(tokens))

    provider = priced(script)
    prompts = ["x" * dice.randint(1, 20_000) for _ in range(8)]
    scan(client_for(provider, max_cost=cap, timeout=5), prompts)
    assert sum(charged) <= cap
