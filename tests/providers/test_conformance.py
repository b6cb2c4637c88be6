"""What every provider owes the client. The real CLIs take the same tests as their recordings."""

from contextlib import asynccontextmanager
from dataclasses import replace

import anyio
import pytest
from pydantic import BaseModel

from brunt.providers.base import Fault, ProviderError, Tokens
from brunt.providers.choose import PROVIDERS
from brunt.providers.parsing import parse_answer
from tests.support import cli_api
from tests.support.providers import (
    CLI_MODELS,
    RECORDED,
    REQUEST,
    opened,
    over_http,
    over_real_cli,
    over_recording,
    over_script,
)
from tests.support.tools import tiny_model

pytestmark = pytest.mark.anyio

# Each fault, what the client is to do about it, and words that the message must hold.
FAULTS = {
    "401": (Fault.FATAL, "check the key in"),
    "404": (Fault.FATAL, "--model"),
    "429": (Fault.THROTTLED, "429"),
    "500": (Fault.TRANSIENT, "500|high demand|server is down"),
    "529": (Fault.THROTTLED, "529"),
    "spend": (Fault.FATAL, "add credit|wait for the limit"),
    "no-login": (Fault.FATAL, "log in with"),
    "too-long": (Fault.TOO_LONG, "context"),
    "truncated": (Fault.CUT_OFF, "cut off"),
    "refusal": (Fault.REFUSED, "refused"),
    "prose": (Fault.MALFORMED, "seems fine"),
}
HTTP_FAULTS = FAULTS.keys() - {"spend", "no-login"}


class Answer(BaseModel):
    findings: list[str]


async def ask(provider, request=REQUEST):
    reply = await provider.complete(request)
    return parse_answer(reply.text, request, Answer), reply.bill


@asynccontextmanager
async def over_tiny_model(name, fault, folder):
    max_tokens = 2 if fault == "truncated" else 16_384
    async with opened(name, {}, str(tiny_model()), max_tokens=max_tokens) as provider:
        if fault in ("too-long", "stall"):
            padding = "word " * (9000 if fault == "too-long" else 7000)
            complete = provider.complete
            provider.complete = lambda request: complete(replace(request, prompt=padding))
        yield provider


# A provider, what it is connected to, and the faults that can be brought about there.
SETUPS = [
    ("anthropic", over_http, HTTP_FAULTS),
    ("openai", over_http, HTTP_FAULTS),
    ("ollama", over_http, HTTP_FAULTS - {"refusal"}),
    ("command", over_script, {"500", "prose"}),
    ("local", over_tiny_model, {"too-long", "truncated"}),
    *(
        (name, over, RECORDED[name].keys() - {"ok"})
        for name in CLI_MODELS
        for over in (over_recording, over_real_cli)
    ),
]


def case(name, over, *rest):
    marks = [pytest.mark.real] if over in (over_real_cli, over_tiny_model) else []
    return pytest.param(name, over, *rest, marks=marks)


every_setup = pytest.mark.parametrize(("name", "over"), [case(*setup[:2]) for setup in SETUPS])


def test_every_provider_takes_these_tests():
    assert {name for name, *_ in SETUPS} == set(PROVIDERS)


@every_setup
async def test_an_answer_fits_the_schema_and_states_what_it_used(name, over, tmp_path):
    async with over(name, None, tmp_path) as provider:
        answer, bill = await ask(provider)
    assert name == "local" or answer.findings == []
    if name in CLI_MODELS:
        assert bill.tokens == Tokens(
            cli_api.INPUT_TOKENS, cli_api.OUTPUT_TOKENS, cli_api.CACHED_TOKENS
        )
    elif name != "command":
        assert bill.tokens.input > 0
        assert bill.tokens.output > 0


@pytest.mark.parametrize(
    ("name", "over", "fault"),
    [case(name, over, fault) for name, over, faults in SETUPS for fault in sorted(faults)],
)
async def test_a_fault_is_never_an_answer_and_names_its_cause(name, over, fault, tmp_path):
    expected, words = FAULTS[fault]
    async with over(name, fault, tmp_path) as provider:
        with pytest.raises(ProviderError, match=words) as caught:
            await ask(provider)
    assert caught.value.fault is expected
    assert "made-up" not in str(caught.value)


@every_setup
async def test_a_stalled_request_can_be_cancelled(name, over, tmp_path):
    async with over(name, "stall", tmp_path) as provider:
        with anyio.move_on_after(2 if over is over_real_cli else 0.1) as waited:
            await ask(provider)
    assert waited.cancelled_caught
