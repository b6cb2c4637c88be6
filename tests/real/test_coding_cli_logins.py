"""Which login the real coding CLIs use, what caps it, and which of their errors are final."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.standin import MODEL, Simulator
from tests.support import cli_api
from tests.support.cli_api import CliApi
from tests.support.processes import write_program
from tests.support.providers import CLI_MODELS, with_real_cli
from tests.support.tools import tool

pytestmark = pytest.mark.real
every_cli = pytest.mark.parametrize("name", CLI_MODELS)
SUBSCRIPTION = {
    ".claude/.credentials.json": {
        "claudeAiOauth": {
            "accessToken": "made-up",
            "expiresAt": 2**42,
            "scopes": ["user:inference"],
        }
    }
}
BRUNT = os.environ.get("BRUNT_TEST_COMMAND") or Path(sys.executable).with_name("brunt")
KEYRING = {".codex/config.toml": 'cli_auth_credentials_store = "keyring"'}
FIVE_RUNS = ("--no-canary", "--runs", "5", "--concurrency", "1")


@pytest.fixture(autouse=True)
def change(repo):
    repo.change({"README": "x\n"}, {"app.py": "def double(number):\n    return number * 2\n"})


@pytest.fixture
def api():
    with CliApi() as api:
        yield api


@pytest.fixture
def dear_answers(monkeypatch):
    """Each costs over $5."""
    monkeypatch.setattr(cli_api, "OUTPUT_TOKENS", 600_000)


@pytest.fixture
def doctor(brunt, monkeypatch):
    def run(env, *arguments):
        for name, value in env.items():
            monkeypatch.setenv(name, value)
        return brunt("doctor", *arguments)

    return run


def write_home(files):
    for name, content in files.items():
        (Path.home() / name).parent.mkdir(exist_ok=True)
        (Path.home() / name).write_text(
            content if isinstance(content, str) else json.dumps(content)
        )


def only(env, *names):
    return {name: env[name] for name in ("PATH", *names)}


def codex_with_its_login(api, folder):
    """OPENAI_BASE_URL never gets a stored login, so a wrapper points the real program here."""
    server = f'name="s",base_url="{api.url}",requires_openai_auth=true'
    flags = f"-c model_provider=s -c 'model_providers.s={{{server}}}'"
    write_program(folder / "bin" / "codex", f'exec {tool("codex")} "$@" {flags}')
    return {"PATH": f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}"}


def assert_capped(status, report):
    assert (status, report["status"]) == (3, "incomplete")
    assert 1 <= report["usage"]["requests"] <= 2
    assert "$10 cost cap" in json.dumps(report)


@every_cli
def test_a_key_has_the_default_cap(name, api, scan, doctor, dear_answers):
    env = with_real_cli(name, api)
    assert_capped(*scan(env, "--provider", name, *FIVE_RUNS))
    assert "cost cap $10" in doctor(env, "--provider", name).stdout


@pytest.mark.parametrize(
    "files",
    [
        {".claude.json": {"primaryApiKey": "made-up"}},
        SUBSCRIPTION | {".claude/settings.json": {"apiKeyHelper": "echo made-up"}},
        SUBSCRIPTION | {".claude/settings.json": {"env": {"ANTHROPIC_AUTH_TOKEN": "made-up"}}},
    ],
)
def test_so_has_a_key_that_only_claude_knows(files, api, scan, dear_answers):
    write_home(files)
    env = only(with_real_cli("claude-cli", api), "ANTHROPIC_BASE_URL")
    assert_capped(*scan(env, *FIVE_RUNS))


def test_so_has_a_key_that_only_codex_knows(api, scan, dear_answers, tmp_path):
    write_home({".codex/auth.json": {"OPENAI_API_KEY": "made-up-in-a-file"}})
    env = codex_with_its_login(api, tmp_path)
    assert_capped(*scan(env, "--provider", "codex-cli", *FIVE_RUNS))


def test_a_subscription_wins_over_another_key_and_has_no_cap(api, scan, dear_answers):
    write_home(SUBSCRIPTION)
    env = only(with_real_cli("claude-cli", api), "ANTHROPIC_BASE_URL", "OPENAI_BASE_URL")
    status, report = scan(env | {"OPENAI_API_KEY": "made-up"}, *FIVE_RUNS)
    assert (status, report["usage"]["cost_usd"] > 20) == (0, True)


@pytest.mark.parametrize(("settings", "model"), [({}, "sonnet"), ({"model": "opus"}, "opus")])
def test_a_key_is_spent_on_opus_only_by_choice(settings, model, api, scan):
    write_home({".claude/settings.json": settings})
    assert scan(with_real_cli("claude-cli", api), "--no-canary")[0] == 0
    assert {model in body["model"] for body in api.bodies} == {True}


def test_a_logged_out_claude_does_not_win_over_a_key(api, scan, doctor):
    with Simulator(1e6) as openai:
        env = only(with_real_cli("claude-cli", api), "ANTHROPIC_BASE_URL") | {
            "OPENAI_API_KEY": "made-up",
            "OPENAI_BASE_URL": f"{openai.url}/v1",
            "BRUNT_MODEL": MODEL,
        }
        status, report = scan(env, "--no-canary")
        assert (status, report["status"], bool(openai.bodies)) == (0, "complete", True)
        run = doctor(env)
    assert run.exit_code == 0
    assert "warn claude-cli: not used by scans: claude has no login" in run.stdout
    assert "log in with `claude auth login`" in run.stdout


@pytest.mark.parametrize("expires", [1000, 2**42])
def test_an_expired_or_rejected_login_does_not_win_over_a_key(expires, scan, doctor):
    login = {"accessToken": "made-up", "expiresAt": expires, "scopes": ["user:inference"]}
    write_home({".claude/.credentials.json": {"claudeAiOauth": login}})
    with CliApi("401") as api, Simulator(1e6) as openai:
        env = only(with_real_cli("claude-cli", api), "ANTHROPIC_BASE_URL") | {
            "OPENAI_API_KEY": "made-up",
            "OPENAI_BASE_URL": f"{openai.url}/v1",
            "BRUNT_MODEL": MODEL,
        }
        status, report = scan(env, "--no-canary")
        assert (status, report["scan"]["provider"], bool(api.bodies)) == (0, "openai", True)
        assert "warn claude-cli: scans go on with openai" in doctor(env).stdout


def test_claude_writes_nothing_to_the_prompt_cache(api, scan):
    status, report = scan(with_real_cli("claude-cli", api), "--no-canary")
    assert (status, len(api.bodies)) == (0, report["usage"]["requests"])
    assert "cache_control" not in json.dumps(api.bodies)


def test_a_logged_out_claude_alone_is_told_to_log_in(api, scan, doctor, capfd):
    env = only(with_real_cli("claude-cli", api), "ANTHROPIC_BASE_URL")
    assert scan(env, "--no-canary")[0] == 2
    assert "claude auth login" in " ".join(capfd.readouterr().err.split())
    assert "FAIL claude-cli: claude has no login" in doctor(env).stdout


@pytest.mark.parametrize(
    ("name", "effort", "sent"),
    [
        ("claude-cli", "hihg", 0),
        ("claude-cli", "max", 1),
        ("codex-cli", "hihg", 1),
        ("gemini-cli", "hihg", 1),
    ],
)
def test_a_bad_effort_stops_the_scan(name, effort, sent, scan, doctor, capfd):
    arguments = ("--provider", name, "--effort", effort)
    with CliApi("effort") as api:
        env = with_real_cli(name, api)
        status, report = scan(env, *arguments, *FIVE_RUNS)
        assert (status, report["usage"]["requests"] if report else 0) == (2, sent)
        run = doctor(env, *arguments)
    assert "set --effort to" in " ".join(capfd.readouterr().err.split())
    assert (run.exit_code, "set --effort to" in run.stdout) == (2, True)


def test_geminis_ended_google_login_is_not_retried(api, scan, doctor, monkeypatch):
    reason = "This client is no longer supported for Gemini Code Assist for individuals."
    tiers = {"ineligibleTiers": [{"reasonCode": "UNSUPPORTED_CLIENT", "reasonMessage": reason}]}
    monkeypatch.setattr(cli_api, "http_error", lambda *_: (200, tiers))
    write_home(
        {".gemini/settings.json": {"security": {"auth": {"selectedType": "oauth-personal"}}}}
    )
    env = only(with_real_cli("gemini-cli", api)) | {
        "CODE_ASSIST_ENDPOINT": api.url,
        "GOOGLE_GENAI_USE_GCA": "true",
        "GOOGLE_CLOUD_ACCESS_TOKEN": "made-up",
    }
    status, report = scan(env, "--provider", "gemini-cli", *FIVE_RUNS)
    assert (status, report["usage"]["requests"]) == (2, 1)
    said = doctor(env, "--provider", "gemini-cli").stdout
    assert "no longer supported" in said
    assert "set GEMINI_API_KEY" in said


def test_codex_keeps_a_login_that_is_in_the_keyring(api, repo, tmp_path):
    write_home(KEYRING)
    script = """
        printf made-up | gnome-keyring-daemon --foreground --unlock --components=secrets >&2 &
        trap "kill $!" EXIT
        until dbus-send --session --print-reply --dest=org.freedesktop.DBus / \\
          org.freedesktop.DBus.ListNames | grep -q freedesktop.secrets; do sleep 0.1; done
        echo made-up-in-the-keyring | "$1" login --with-api-key &&
        "$2" scan master..HEAD --provider codex-cli --no-canary
    """
    command = ["dbus-run-session", "sh", "-c", script, "sh", tool("codex"), BRUNT]
    env = {**os.environ, **codex_with_its_login(api, tmp_path), "XDG_RUNTIME_DIR": str(tmp_path)}
    assert subprocess.run(command, cwd=repo.path, env=env, timeout=600).returncode == 0
    assert not (Path.home() / ".codex/auth.json").exists()
    assert set(api.authorizations) == {"Bearer made-up-in-the-keyring"}


@pytest.mark.parametrize(("files", "cause"), [({}, "not logged in"), (KEYRING, "unlock it")])
def test_codex_without_a_login_sends_nothing(files, cause, api, scan, doctor, tmp_path):
    write_home(files)
    env = codex_with_its_login(api, tmp_path)
    env["DBUS_SESSION_BUS_ADDRESS"] = f"unix:path={tmp_path}/no-bus"
    assert scan(env, "--provider", "codex-cli", "--no-canary")[0] == 2
    said = doctor(env, "--provider", "codex-cli").stdout
    assert cause in said
    assert "codex login" in said
    assert api.bodies == []
