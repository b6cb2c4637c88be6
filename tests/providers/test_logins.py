"""Signing with a token that must be fetched and renewed. tests/real has the clouds' libraries."""

import itertools

import anyio
import pytest

from brunt.providers.apis.logins import CloudLogin
from brunt.providers.base import Fault
from tests.support.scripted_api import ScriptedApi, completion, error, provider_at
from tests.support.virtual import Findings, ask_all, client_for


class ScriptedLogin(CloudLogin):
    cloud, extra, module, remedy = "Cloud", "none", "json", "log in again"

    def __init__(self, endpoint, tokens):
        super().__init__(endpoint, "renew the login")
        self.tokens, self.fetches = tokens, 0

    def headers(self, request):
        self.fetches += 1
        if isinstance(token := next(self.tokens), Exception):
            raise token
        return self._bearer(token)

    def may_pass(self, error):
        return isinstance(error, ConnectionError)


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr("brunt.providers.retry.FIRST_WAIT", 0.001)


def ask(tokens, script, requests):
    """The outcomes, the Authorization headers that the server saw, and the count of fetches."""

    async def whole(provider):
        async with client_for(provider) as client:
            return await ask_all(client, ["x"] * requests)

    with ScriptedApi(script) as api:
        provider = provider_at("openai", api.url, {"OPENAI_API_KEY": ""})
        login = ScriptedLogin(provider.endpoint, iter(tokens))
        provider.login = lambda: login
        outcomes = anyio.run(whole, provider)
    return outcomes, sorted(seen.headers["authorization"] for seen in api.seen), login.fetches


def test_each_request_and_each_retry_carries_the_token_of_its_moment():
    says = iter([error(500), completion(), completion()])
    outcomes, sent, _ = ask(["t1", "t2", "t3"], lambda _: next(says), 2)
    assert outcomes == [Findings(findings=[])] * 2
    assert sent == ["Bearer t1", "Bearer t2", "Bearer t3"]


def test_a_token_service_that_is_out_of_reach_is_tried_again():
    outcomes, sent, _ = ask([ConnectionError("down"), "t1"], completion(), 1)
    assert (outcomes, sent) == ([Findings(findings=[])], ["Bearer t1"])


def test_a_login_that_cannot_be_renewed_is_tried_once_and_sends_nothing():
    failures, sent, fetches = ask(itertools.repeat(ValueError("expired")), completion(), 5)
    assert {str(each) for each in failures} == {"cannot log in to Cloud (expired); log in again"}
    assert (sent, fetches) == ([], 1)


def test_a_rejected_token_is_hidden_and_the_remedy_is_the_logins():
    (failure,), sent, _ = ask(["t1"], error(401, "bad t1"), 1)
    assert (failure.fault, len(sent)) == (Fault.FATAL, 1)
    assert str(failure).endswith("(bad [hidden]); renew the login")
