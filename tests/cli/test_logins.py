"""The default choice and its cap, with a script for `claude`. tests/real has the real programs."""

import json

import pytest

from tests.support.providers import replaying


@pytest.fixture
def claude_says(repo, monkeypatch, tmp_path):
    repo.change({"README": "x\n"}, {"app.py": "number = 2\n"})

    def install(status):
        monkeypatch.setenv("PATH", replaying("claude-cli", tmp_path, json.dumps(status))["PATH"])

    return install


def test_a_logged_out_claude_does_not_win_over_a_key(claude_says, model, scan):
    claude_says({"loggedIn": False, "authMethod": "none"})
    run = scan()
    assert (run.exit_code, bool(model.bodies)) == (0, True)


@pytest.mark.parametrize("method", ["api_key", "oauth_token", "third_party", "new_kind", ""])
def test_any_login_but_a_subscription_has_the_default_cap(method, claude_says, scan, monkeypatch):
    claude_says({"loggedIn": True, "authMethod": method})
    monkeypatch.setenv("BRUNT_PRICE", "1000/1000")
    run = scan("--no-canary")
    assert run.report["usage"]["requests"] == 0
    assert "$10 cost cap" in run.stdout
