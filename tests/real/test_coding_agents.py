"""The real Claude Code and Codex, with the plugin and with `brunt mcp`. All models are scripted."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from tests.support.cli_api import CliApi
from tests.support.scripted_api import Say, ScriptedApi
from tests.support.tools import tool

pytestmark = pytest.mark.real
ROOT = Path(__file__).parents[2]
BUG = "def total(price, tax):\n    return price - tax\n"
FIXED = BUG.replace("-", "+")
COMMIT = "git add . && git -c user.name=Test -c user.email=test@example.com commit -m Work"
FINDING = "orders.py:2: high: Tax is subtracted"


@pytest.fixture
def run(repo, monkeypatch):
    repo.commit({"README": "x\n"})
    folders = [Path(sys.executable).parent, tool("claude").parent, os.environ["PATH"]]
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, folders)))
    monkeypatch.setenv("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
    monkeypatch.setenv("MCP_TIMEOUT", "300000")  # a busy machine starts `brunt mcp` slowly

    def run(*command, cwd=repo.path):
        done = subprocess.run(
            command, cwd=cwd, input="", capture_output=True, text=True, timeout=600
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


@pytest.fixture
def reviewer(run, repo, model, monkeypatch):
    """Gives brunt the stand-in reviewer, and leaves Anthropic's variables to the agent."""
    repo.commit({"brunt.config.yaml": f"provider: openai\nmodel: {model.model}\n"})
    monkeypatch.setenv("OPENAI_BASE_URL", f"{model.url}/v1")
    model.flag("price - tax", title="Tax is subtracted")


def agent(steps, events, then="true"):
    """Takes one of `steps` a request: code to write to orders.py, None to finish, or a function
    from the request to an MCP tool's name and arguments."""

    def script(body):
        step = steps.pop(0) if body.get("tools") or "input" in body else None
        if isinstance(step, str):
            step = f"printf %s {shlex.quote(step)} > orders.py && {then}"
        elif step:
            step = step(json.dumps(body))
        lines = [
            f"event: {each['type']}\ndata: {json.dumps(each)}\n\n"
            for each in events(step, f"call_{len(steps)}")
        ]
        return Say("".join(lines), headers={"content-type": "text/event-stream"})

    return ScriptedApi(script)


def claude_events(command, id_):
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}
    if command:
        name, arguments = "Bash", {"command": command}
        if isinstance(command, tuple):
            name, arguments = f"mcp__brunt__{command[0]}", command[1]
        block = {"type": "tool_use", "id": id_, "name": name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{id_}", "role": "assistant", "content": [], "model": "scripted"}
    end = {"stop_reason": "tool_use" if command else "end_turn"}
    return [
        {"type": "message_start", "message": message | {"type": "message", "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": end, "usage": usage},
        {"type": "message_stop"},
    ]


def codex_events(command, id_):
    content = [{"type": "output_text", "text": "Done."}]
    item = {"type": "message", "id": f"msg_{id_}", "role": "assistant", "content": content}
    if command:
        call = {"name": "exec_command", "arguments": json.dumps({"cmd": command})}
        if isinstance(command, tuple):
            call = {"namespace": "mcp__brunt", "name": command[0]}
            call["arguments"] = json.dumps(command[1])
        item = {"type": "function_call", "call_id": id_} | call
    return [
        {"type": "response.created", "response": {"id": id_}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": id_}},
    ]


def run_claude(run, monkeypatch, api):
    run("claude", "plugin", "marketplace", "add", "./", cwd=ROOT)
    run("claude", "plugin", "install", "brunt@brunt")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", api.url)
    flags = ["--allowedTools=Bash", "--permission-mode=default", "--output-format=stream-json"]
    return run("claude", "-p", "Write total().", "--verbose", *flags)


def run_codex(run, api, *flags):
    return run(
        *("codex", "exec", "--sandbox=danger-full-access", *flags),
        *("-c", 'model_provider="scripted"', "--model=scripted"),
        *("-c", f'model_providers.scripted={{name="scripted",base_url="{api.url}/v1"}}'),
        "Write total().",
    )


@pytest.mark.parametrize("then", ["true", COMMIT], ids=["uncommitted", "committed"])
def test_claude_is_stopped_by_its_bug_fixes_it_and_finishes(then, run, reviewer, repo, monkeypatch):
    with agent([BUG, None, FIXED, None], claude_events, then) as api:
        printed = run_claude(run, monkeypatch, api)
    asked = [json.dumps(each.body) for each in api.seen if each.body.get("tools")]
    assert [FINDING in each for each in asked] == [False, False, True, True]
    assert "brunt:review" in asked[0]
    assert (repo.path / "orders.py").read_text() == FIXED
    assert "PASSED: no findings, 1 fixed" in printed


def test_claude_that_never_fixes_its_bug_still_finishes(run, reviewer, monkeypatch):
    steps = [step for number in range(4) for step in (f"{BUG}\n\nTRIES = {number}\n", None)]
    with agent(steps, claude_events) as api:
        printed = run_claude(run, monkeypatch, api)
    assert not steps
    assert "Still open" in printed


def test_claude_as_agent_and_reviewer_scans_once(run, repo, monkeypatch):
    repo.commit({"brunt.config.yaml": "provider: claude-cli\ncanaries: 0\n"})
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up")
    with CliApi() as reviews, agent([FIXED, None], claude_events) as api:
        as_agent = api.script

        def either(body):
            if len(body.get("tools", [])) != 1:
                return as_agent(body)
            answer = httpx.post(reviews.url, json=body)
            return Say(answer.text, headers={"content-type": "text/event-stream"})

        api.script = either
        printed = run_claude(run, monkeypatch, api)
    assert "PASSED: no findings" in printed
    assert sum("You review a code change" in json.dumps(each) for each in reviews.bodies) == 1


def test_codex_is_stopped_by_its_bug_fixes_it_and_finishes(run, reviewer, repo):
    run("codex", "plugin", "marketplace", "add", "./", cwd=ROOT)
    run("codex", "plugin", "add", "brunt@brunt")
    with agent([BUG, None, FIXED, None], codex_events, COMMIT) as api:
        run_codex(run, api, "--dangerously-bypass-hook-trust")
    asked = [json.dumps(each.body) for each in api.seen]
    assert [FINDING in each for each in asked] == [False, False, True, True]
    assert "brunt:review" in asked[0]
    assert (repo.path / "orders.py").read_text() == FIXED


@pytest.mark.parametrize("folder", [ROOT, ROOT / "plugin"])
def test_the_manifests_are_valid(run, folder):
    assert "Validation passed" in run("claude", "plugin", "validate", folder)


def scan(request):
    return "scan", {"intent": "Add the tax to the price."}


def explain(request):
    return "explain_finding", {"id": re.search(r"id: ([0-9a-f]{8})", request)[1]}


@pytest.mark.parametrize("cli", ["claude", "codex"])
def test_an_agent_scans_over_mcp_reads_its_finding_and_fixes_it(
    cli, run, reviewer, model, monkeypatch
):
    """Set up as docs/mcp.md says."""
    steps = [BUG, scan, explain, FIXED, scan, None]
    with agent(steps, claude_events if cli == "claude" else codex_events) as api:
        if cli == "claude":
            run("claude", "mcp", "add", "brunt", "--", "brunt", "mcp")
            monkeypatch.setenv("ANTHROPIC_BASE_URL", api.url)
            flags = ["--allowedTools=Bash,mcp__brunt", "--permission-mode=default"]
            run("claude", "-p", "Write total().", *flags)
        else:
            (Path.home() / ".codex").mkdir()
            (Path.home() / ".codex/config.toml").write_text(codex_settings("OPENAI_BASE_URL"))
            run_codex(run, api)
    asked = [json.dumps(each.body) for each in api.seen if each.body.get("tools")]
    assert "FAILED: 1 finding" in asked[2]
    assert FINDING in asked[2]
    assert ["on_removed_code" in each for each in asked[2:4]] == [False, True]
    assert "PASSED: no findings, 1 fixed" in asked[5]
    assert "Add the tax to the price." in model.received


def codex_settings(variable):
    (block,) = re.findall(r"```toml\n(.*?)```", (ROOT / "docs/mcp.md").read_text(), re.DOTALL)
    more = 'default_tools_approval_mode = "approve"\nstartup_timeout_sec = 300\n'
    return block.replace("ANTHROPIC_API_KEY", variable) + more
