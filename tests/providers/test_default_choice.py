"""The default choice and its cap, with a script for `claude`. tests/real has the real programs."""

import json
import shlex

import pytest

from tests.forges.teams import OnGitHub
from tests.support.github import FakeGitHub
from tests.support.processes import write_program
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


ENDED_LOGINS = [
    {"api_error_status": 401, "result": "Failed to authenticate. API Error: 401"},
    {"api_error_status": 403, "result": "OAuth token revoked · Please run /login"},
    {"result": "Failed to authenticate: OAuth session expired and could not be refreshed"},
]


@pytest.fixture
def claude_is_refused(claude_says, model, monkeypatch, tmp_path):
    """`claude` says that it is logged in, and fails each request. OpenAI's key works."""
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.setenv("OPENAI_API_KEY", "made-up")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{model.url}/v1")

    def install(error=ENDED_LOGINS[0], method="claude.ai"):
        claude_says({})
        status = shlex.quote(json.dumps({"loggedIn": True, "authMethod": method}))
        result = shlex.quote(json.dumps({"type": "result", "is_error": True} | error))
        script = f'case "$*" in *status) echo {status};; *) echo {result}; exit 1;; esac'
        write_program(tmp_path / "claude", script)

    return install


@pytest.mark.parametrize("error", ENDED_LOGINS)
def test_an_ended_login_does_not_win_over_a_key(error, claude_is_refused, model, scan, brunt):
    claude_is_refused(error)
    run = scan()
    assert (run.exit_code, run.report["scan"]["provider"]) == (0, "openai")
    assert f"uses openai at {model.url}/v1" in " ".join(run.stderr.split())
    assert "claude auth login" in run.report["notes"][0]
    run = brunt("doctor")
    assert (run.exit_code, "claude auth login" in run.stdout) == (0, True)
    assert "warn claude-cli: scans go on with openai" in run.stdout


@pytest.mark.parametrize(
    ("method", "flags"),
    [("claude.ai", ["--provider", "claude-cli"]), ("third_party", []), ("api_key_helper", [])],
)
def test_a_named_provider_or_a_companys_route_is_never_replaced(
    method, flags, claude_is_refused, model, scan
):
    claude_is_refused(method=method)
    assert (scan(*flags).exit_code, model.bodies) == (2, [])


def test_an_ended_login_with_no_other_provider_is_final(claude_is_refused, scan, monkeypatch):
    claude_is_refused(ENDED_LOGINS[2])
    monkeypatch.delenv("OPENAI_API_KEY")
    monkeypatch.delenv("OPENAI_BASE_URL")
    run = scan()
    assert (run.exit_code, run.report["usage"]["retries"]) == (2, 0)
    assert "claude auth login" in run.reasons["app.py"]


def test_a_login_that_ends_during_a_scan_does_not_start_the_cap_afresh(
    claude_is_refused, model, scan, tmp_path, monkeypatch
):
    monkeypatch.setenv("BRUNT_PRICE", "1/1")
    claude_is_refused()
    usage = {"claude-sonnet-5-6": {"inputTokens": 9, "outputTokens": 9, "costBasis": "list"}}
    asks = {"lookups": [{"kind": "read", "path": "README"}], "findings": []}
    paid = {"type": "result", "structured_output": asks, "modelUsage": usage, "total_cost_usd": 0.5}
    answer_once = f"mkdir {tmp_path}/paid && echo {shlex.quote(json.dumps(paid))} && exit;"
    program = tmp_path / "claude"
    program.write_text(program.read_text().replace(";; *)", f";; *) {answer_once}"))
    run = scan("--no-canary", "--concurrency", "1", "--max-cost", "1")
    assert (run.exit_code, run.report["usage"]["cost_usd"], model.bodies) == (2, 0.5, [])
    assert "claude auth login" in run.reasons["app.py"]


def test_the_next_provider_remembers_its_findings_on_a_pull_request(
    claude_is_refused, repo, model, brunt, monkeypatch, tmp_path
):
    claude_is_refused()
    model.flag("number = 2")
    with FakeGitHub(repo) as github:
        team = OnGitHub(github, brunt, monkeypatch, tmp_path)
        assert team.run().exit_code == 1
        model.forget_flags()
        repo.commit({"app.py": "number = 3\n"})
        run = team.run()
    assert (run.exit_code, len(run.report["fixed"])) == (0, 1), run.report["stages"]
