"""What every provider owes the client. The real CLIs take the same tests as their recordings."""

import json
import sys
from contextlib import asynccontextmanager
from dataclasses import replace

import anyio
import pytest
from pydantic import BaseModel

from benchmarks.standin import Simulator, emptiest
from brunt.providers.base import Attempt, Fault, ProviderError, Tokens
from brunt.providers.choose import PROVIDERS
from brunt.providers.parsing import parse_answer
from brunt.providers.programs.local import LocalProvider
from tests.support import cli_api
from tests.support.clouds import CLOUDS, with_key
from tests.support.providers import (
    CLI_MODELS,
    RECORDED,
    REQUEST,
    opened,
    over_http,
    over_real_cli,
    over_recording,
    over_script,
    with_real_cli,
)
from tests.support.tools import require_loopback_only, tiny_model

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
    reply = await provider.complete(request, Attempt())
    return parse_answer(reply.text, request, Answer), reply.bill


@asynccontextmanager
async def over_tiny_model(name, fault, folder):
    max_tokens = 2 if fault == "truncated" else 16_384
    async with opened(name, {}, str(tiny_model()), max_tokens=max_tokens) as provider:
        if fault in ("too-long", "stall"):
            padding = "word " * (9000 if fault == "too-long" else 7000)
            complete = provider.complete
            provider.complete = lambda sent, attempt: complete(
                replace(sent, prompt=padding), attempt
            )
        yield provider


# A provider, what it is connected to, and the faults that can be brought about there.
SETUPS = [
    ("anthropic", over_http, HTTP_FAULTS),
    ("openai", over_http, HTTP_FAULTS),
    *((name, over_http, HTTP_FAULTS) for name in CLOUDS),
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


LOOKUP = {"kind": "read", "text": "", "path": "lib.py", "line": 1}
LOOKED_UP = "known_only_to_the_library"
CLAIM = {"path": "app.py", "line": 1, "quote": "import lib", "severity": "high"}


def turn(prompt):
    """The finding comes only once the looked-up code has arrived beside the change."""
    has_both = LOOKED_UP in prompt and CLAIM["quote"] in prompt
    return {"findings": [CLAIM]} if has_both else {"lookups": [LOOKUP]}


def scripted_answer(prompt, schema):
    return emptiest(schema, schema, turn(prompt))


@pytest.fixture
def talk_http(name):
    with Simulator(1e6, answer=scripted_answer) as api:
        urls = dict.fromkeys(("ANTHROPIC_BASE_URL", "OLLAMA_HOST"), api.url)
        keys = {"ANTHROPIC_API_KEY": "made-up", "BRUNT_MODEL": api.model}
        keys |= with_key(name, api.url) if name in CLOUDS else {}
        yield urls | keys | {"OPENAI_BASE_URL": f"{api.url}/v1"}


@pytest.fixture
def talk_script(tmp_path, pytestconfig):
    (tmp_path / "ask.py").write_text(
        f"import json, sys; sys.path.insert(0, {str(pytestconfig.rootpath)!r})\n"
        "from benchmarks.standin import emptiest\n"
        "asked = json.load(sys.stdin)\n"
        f"known = {turn(LOOKED_UP + CLAIM['quote'])} if {LOOKED_UP!r} in asked['prompt'] "
        f"else {turn('')}\n"
        "print(json.dumps(emptiest(asked['schema'], asked['schema'], known)))\n"
    )
    return {"BRUNT_COMMAND": f"{sys.executable} {tmp_path / 'ask.py'}"}


@pytest.fixture
def talk_cli(name):
    with cli_api.CliApi() as api:
        api.known = lambda body: turn(json.dumps(body))
        yield with_real_cli(name, api) | {"BRUNT_MODEL": CLI_MODELS[name]}


@pytest.fixture
def talk_llama(monkeypatch):
    """The tiny model cannot choose a look-up, so its grammar allows only the scripted answer."""
    require_loopback_only()
    complete = LocalProvider.complete

    def held(provider, request, attempt):
        only = {"const": scripted_answer(request.prompt, request.schema)}
        return complete(provider, replace(request, schema=only), attempt)

    monkeypatch.setattr(LocalProvider, "complete", held)
    return {"BRUNT_MODEL": str(tiny_model())}


TALKS = {
    **dict.fromkeys(("anthropic", "openai", "ollama", *CLOUDS), "talk_http"),
    **dict.fromkeys(CLI_MODELS, "talk_cli"),
    "command": "talk_script",
    "local": "talk_llama",
}


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.real] * (name in (*CLI_MODELS, "local")))
        for name in PROVIDERS
    ],
)
def test_a_conversation_with_a_look_up_ends_in_a_finding(name, repo, scan, request, monkeypatch):
    repo.change({"lib.py": f"{LOOKED_UP} = 0\n"}, {"app.py": f"{CLAIM['quote']}\n"})
    for variable, value in request.getfixturevalue(TALKS[name]).items():
        monkeypatch.setenv(variable, value)
    run = scan("--provider", name, "--no-canary", "--retries", 0)
    assert (run.states, run.places) == ({"app.py": "reviewed"}, [("app.py", 1)])
    assert run.report["files_read"] == ["lib.py"]
