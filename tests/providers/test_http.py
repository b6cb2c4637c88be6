"""What the three HTTP providers share, over real connections on loopback."""

import random
import ssl
import time
from email.utils import formatdate
from urllib.parse import urlsplit

import anyio
import pytest
import trustme
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.standin import FAULTS, Simulator
from brunt.errors import BruntError
from brunt.network import proxy_for
from brunt.providers import retry
from brunt.providers.base import Fault, ProviderError, Reply
from tests.support.scripted_api import (
    KEY,
    Say,
    ScriptedApi,
    attempt,
    completion,
    error,
    outcome,
    provider_at,
)
from tests.support.virtual import EMPTY, Findings, ask_all, client_for, request

NAMES = ("anthropic", "openai", "ollama")
CAUSES = {
    "prose": "seems fine",
    "empty": "empty",
    "truncated": "cut off",
    "refusal": "refused",
    "wrong-shape": "findings: Field required",
    "error-in-200": "overloaded",
    "reset": "broke",
}


def ask_simulator(name, count, retries, **simulator):
    async def whole(url):
        async with client_for(provider_at(name, url), retries=retries) as client:
            return await ask_all(client, ["x"] * count), client

    with Simulator(speedup=1000, **simulator) as running:
        return *anyio.run(whole, running.url), running


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(retry, "FIRST_WAIT", 0.001)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("fault", FAULTS)
def test_a_lasting_fault_fails_with_its_real_cause(name, fault):
    (failure,), client, _ = ask_simulator(name, 1, 1, fault=lambda _: fault)
    cause = "empty" if (name, fault) == ("ollama", "refusal") else CAUSES.get(fault, fault)
    assert cause in str(failure)
    assert client.fatal == (fault in ("401", "404"))


@pytest.mark.parametrize("name", NAMES)
def test_passing_faults_are_ridden_out(name):
    dice = random.Random(0)
    passing = [fault for fault in FAULTS if fault not in ("401", "404", "refusal")]
    answers, client, _ = ask_simulator(
        name, 40, 9, fault=lambda _: dice.choice(passing) if dice.random() < 0.3 else None
    )
    assert answers == [Findings(findings=[])] * 40
    assert client.spend.retries > 0


@pytest.mark.parametrize("name", NAMES)
def test_usage_is_the_providers_own_count(name):
    answers, client, simulator = ask_simulator(name, 3, 0, answer=lambda *_: {"findings": ["a"]})
    assert answers == [Findings(findings=["a"])] * 3
    tokens, totals = client.spend.tokens, simulator.totals
    assert (tokens.input, tokens.output) == (totals["input_tokens"], totals["output_tokens"])
    assert client.spend.models == ("sim-1",)


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after": "7", "retry-after-ms": "1500"}, 1.5),
        ({"retry-after": "7", "retry-after-ms": "soon"}, 7),
        ({"retry-after": "nan"}, None),
        ({"retry-after": "-1"}, None),
    ],
)
def test_retry_after_is_read_in_either_unit(headers, seconds):
    assert outcome("openai", error(429, headers=headers)).retry_after == seconds


def test_retry_after_may_be_a_date():
    say = error(503, headers={"retry-after": formatdate(time.time() + 1000, usegmt=True)})
    assert 900 < outcome("openai", say).retry_after <= 1000


def test_an_answer_over_the_size_limit_is_refused():
    failure = outcome("openai", completion("x" * 2**21), max_tokens=100)
    assert (failure.fault, "size limit" in str(failure)) == (Fault.REFUSED, True)


def test_a_redirect_is_not_followed():
    with ScriptedApi(completion()) as other:
        failure = outcome("anthropic", Say("", 307, {"location": other.url}))
    assert (failure.fault, other.seen) == (Fault.FATAL, [])


def test_a_server_that_is_down_is_named():
    with ScriptedApi() as api:
        provider = provider_at("ollama", api.url)
    failure = attempt(provider)
    assert (failure.fault, failure.bill) == (Fault.TRANSIENT, None)
    assert api.url in str(failure)
    assert "OLLAMA_HOST" in str(failure)


def test_a_lone_surrogate_in_a_prompt_is_not_sent():
    with ScriptedApi(completion()) as api:
        attempt(provider_at("openai", api.url), request("caf\udce9"))
    assert api.seen[0].body["messages"][1]["content"] == "caf?"


FIELDS = "error message type code details choices content usage prompt_tokens done stop_reason"
JSON = st.recursive(
    st.sampled_from([None, True, -1, 10**30, 1.5, "", "end_turn", "\ud800"]),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(FIELDS.split()), inner),
    max_leaves=8,
)


@settings(max_examples=40)
@given(st.sampled_from(NAMES), st.sampled_from([200, 400]), JSON)
def test_no_body_crashes_a_provider(name, status, body):
    result = outcome(name, Say(body, status))
    assert isinstance(result, ProviderError) or result.text == ""
    assert str(result).encode()


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("padding", [0, 285])
def test_a_key_that_the_server_echoes_is_hidden(name, padding):
    message = str(outcome(name, error(401, f"{'x' * padding} {KEY} is wrong")))
    assert KEY[:7] not in message
    assert f"{name.upper()}_API_KEY" in message


def test_a_key_is_hidden_in_an_answer_but_a_placeholder_is_left_alone():
    assert KEY not in outcome("openai", completion(f"you sent {KEY}")).text
    assert outcome("openai", completion(), env={"OPENAI_API_KEY": "findings"}).text == EMPTY


def test_credentials_in_the_url_are_sent_and_never_shown():
    echo = error(500, "no luck with p@ss, p%40ss, bWU6cEBzcw== or t0ken")
    with ScriptedApi(echo) as api:
        env = {"OPENAI_BASE_URL": f"http://me:p%40ss@{api.address}/v1/?key=t0ken"}
        provider = provider_at("openai", "", env)
        message = str(attempt(provider))
    assert api.seen[0].path == "/v1/chat/completions?key=t0ken"
    assert api.seen[0].headers["authorization"] == "Basic bWU6cEBzcw=="
    assert provider.destination == f"{api.url}/v1"
    assert "no luck with [hidden], [hidden], [hidden] or [hidden]" in message


@pytest.mark.parametrize(
    "url", ["hunter2", "ftp://me:hunter2@h", "http://me:hunter2/x@h", "http://me:1/hunter2@h"]
)
def test_a_bad_url_is_refused_without_being_shown(url):
    with pytest.raises(BruntError, match="ANTHROPIC_BASE_URL") as caught:
        provider_at("anthropic", url)
    assert "hunter2" not in str(caught.value)


def test_white_space_around_a_key_is_dropped():
    with ScriptedApi(completion()) as api:
        attempt(provider_at("openai", api.url, {"OPENAI_API_KEY": f" {KEY}\r\n"}))
    assert api.seen[0].headers["authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize("key", ["hunter2\nmore", "hunter2 more", "hunter2\u200b"])
def test_a_broken_key_is_refused_without_being_shown(key):
    with pytest.raises(BruntError, match="OPENAI_API_KEY") as caught:
        provider_at("openai", "http://127.0.0.1", {"OPENAI_API_KEY": key})
    assert "hunter2" not in str(caught.value)


@pytest.fixture
def private(tmp_path):
    """An HTTPS server under a throwaway CA, and the variable that trusts it."""
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with ScriptedApi(completion(), context) as api:
        yield api, {"SSL_CERT_FILE": str(tmp_path / "ca.pem")}


def test_a_private_ca_works_with_ssl_cert_file_and_is_named_without(private):
    api, trust = private
    assert isinstance(attempt(provider_at("openai", api.url, trust)), Reply)
    for env in ({}, {"SSL_CERT_FILE": "missing.pem"}):
        failure = attempt(provider_at("openai", api.url, env))
        assert (failure.fault, "SSL_CERT_FILE" in str(failure)) == (Fault.FATAL, True)


@pytest.mark.parametrize(("exempt", "tunnels"), [("", 1), ("other, 127.0.0.1", 0), ("*", 0)])
def test_https_goes_through_the_proxy_unless_exempt(private, exempt, tunnels):
    api, trust = private
    with ScriptedApi() as proxy:
        env = trust | {"HTTPS_PROXY": f"me:pw@{proxy.address}", "no_proxy": exempt}
        assert isinstance(attempt(provider_at("openai", api.url, env)), Reply)
    assert [seen.headers["proxy-authorization"] for seen in proxy.seen] == [
        "Basic bWU6cHc="
    ] * tunnels


@pytest.mark.parametrize("form", ["http://me:hunter2@{}", "gopher://me:hunter2@{}", "http://[{}"])
def test_a_proxy_that_refuses_or_is_misspelt_is_named(private, form):
    api, trust = private
    with ScriptedApi(Say("", 407)) as proxy:
        env = trust | {"https_proxy": form.format(proxy.address)}
        failure = attempt(provider_at("openai", api.url, env))
    assert (failure.fault, "HTTPS_PROXY" in str(failure)) == (Fault.FATAL, True)
    assert "hunter2" not in str(failure)


def test_the_process_environment_is_ignored_and_a_local_ollama_skips_the_proxy(monkeypatch):
    with ScriptedApi(completion()) as proxy, ScriptedApi(completion()) as api:
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        attempt(provider_at("openai", api.url))
        attempt(provider_at("ollama", api.url, {"HTTP_PROXY": proxy.url}))
    assert (len(proxy.seen), len(api.seen)) == (0, 2)


def test_code_for_this_machine_goes_to_no_proxy_elsewhere():
    assert (
        proxy_for(urlsplit("http://localhost:8080"), {"HTTP_PROXY": "proxy.invalid:3128"}) is None
    )
