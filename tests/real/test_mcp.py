"""`brunt mcp` with the SDK's own client, in process and over stdio."""

import json
import os
import re
import shlex
import subprocess
import sys
import time
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from tests.support.proving import BASE, FIRST_TEST, TOTAL_TEST, Author, shop, state_of, unit_test
from tests.support.scanning import COMMAND
from tests.support.tools import tool

pytestmark = [pytest.mark.real, pytest.mark.anyio]
TOTAL = "sum(prices) + count"


@pytest.fixture
def author(repo, model, monkeypatch):
    shop(repo)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    return Author(model)


@asynccontextmanager
async def connect(repo, sandboxed=False, **options):
    # The default run collects this file too, and has no SDK.
    from mcp import Client

    from brunt.mcp_server import create_server

    async with Client(create_server({"repo": repo.path, **options}, sandboxed=sandboxed)) as client:
        yield client


async def call(client, name, **arguments):
    result = await client.call_tool(name, arguments)
    return result.is_error, result.content[0].text


@contextmanager
def stdio_server(repo, *command):
    """Spoken to line by line, as the SDK's client hides what these tests look at."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, cwd=repo.path, text=True, **pipes) as server:
        try:
            client = {"name": "test", "version": "1"}
            hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
            ask(server, 1, "initialize", hello)
            send(server, method="notifications/initialized")
            yield server
        finally:
            server.kill()


def send(server, **message):
    print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)


def ask(server, id_, method, params):
    send(server, id=id_, method=method, params=params)
    return next(each for each in map(json.loads, server.stdout) if each.get("id") == id_)["result"]


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def ids_in(text):
    return re.findall(r"^  id: (\S+)$", text, re.MULTILINE)


async def test_scan_explain_and_verify_over_stdio(repo, author):
    from mcp import Client, StdioServerParameters

    author.finds(TOTAL, TOTAL_TEST)
    author.finds("prices[0]", FIRST_TEST)
    arguments = [*COMMAND[1:], "mcp", "--repo", str(repo.path), "--unsafe-no-sandbox"]
    server = StdioServerParameters(command=COMMAND[0], args=arguments, env=dict(os.environ))
    before, steps = state_of(repo.path), []

    async def on_progress(done, total, message):
        steps.append((done, total))

    async with Client(server) as client:
        scanned = await client.call_tool("scan", {}, progress_callback=on_progress)
        first, _ = ids_in(scanned.content[0].text)
        _, explained = await call(client, "explain_finding", id=first)
        reviews = len(author.model.asked("review"))
        failed, verified = await call(client, "verify_finding", id=first)

    assert not scanned.is_error
    assert scanned.content[0].text.startswith("FAILED: 2 findings")
    assert (1, 1) in steps
    assert any(TOTAL in line["text"] for line in json.loads(explained)["excerpt"])
    assert (failed, verified[:7]) == (False, "PROVEN:")
    assert (len(author.asked("test")), len(author.model.asked("review"))) == (1, reviews)
    assert state_of(repo.path) == before


async def test_new_files_are_reviewed_and_the_agent_chooses_only_the_change(repo, author):
    repo.write({"new.py": "NEW_NAME = 1\n"})
    async with connect(repo) as client:
        tools = (await client.list_tools()).tools
        failed, text = await call(client, "scan")

    assert (failed, text[:19]) == (False, "PASSED: no findings")
    assert "NEW_NAME" in author.model.received
    assert {each.name: set(each.input_schema["properties"]) for each in tools} == {
        "scan": {"range", "staged", "scope", "intent"},
        "explain_finding": {"id"},
        "verify_finding": {"id"},
    }


@pytest.mark.parametrize("fault", ["asleep", "no key", "no money", "no such range"])
async def test_an_incomplete_scan_is_an_error(repo, author, monkeypatch, fault):
    author.model.awake = lambda prompt: fault != "asleep"
    options = {}
    if fault == "no key":
        for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "BRUNT_MODEL"):
            monkeypatch.delenv(name)
    if fault == "no money":
        monkeypatch.setenv("BRUNT_PRICE", "3,15")
        options["max_cost"] = 0.000001
    async with connect(repo, **options) as client:
        failed, text = await call(client, "scan", range="gone..HEAD" * (fault == "no such range"))

    assert failed
    assert re.search("UNTRUSTED|INCOMPLETE|NOT STARTED", text.splitlines()[0])
    assert not re.search("PASSED|no findings", text)


async def test_a_finding_that_is_unproven_unknown_or_gone(repo, author):
    author.finds(TOTAL, unit_test("self.assertEqual(shop.total([2], 2), 4)"))
    async with connect(repo, canaries=0) as client:
        (found,) = ids_in((await call(client, "scan"))[1])
        _, unproven = await call(client, "verify_finding", id=found)
        unknown = await call(client, "explain_finding", id="other")
        repo.write({"shop.py": BASE + "MORE = 1\n"})
        gone = await call(client, "verify_finding", id=found)

    assert unproven.startswith("UNPROVEN")
    assert "does not show that the finding is wrong" in unproven
    assert (unknown[0], "Call scan" in unknown[1]) == (True, True)
    assert (gone[0], gone[1][:12]) == (True, "NOT VERIFIED")


async def test_tests_run_in_the_sandbox_by_default(repo, author, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}{os.pathsep}{tool('bwrap').parent}")
    mark = tmp_path / "ran"
    body = f"import os\nos.system('touch {mark}')\nself.assertEqual(shop.total([2, 3], 2), 10)"
    author.finds(TOTAL, unit_test(body))
    async with connect(repo, sandboxed=True, canaries=0) as client:
        (found,) = ids_in((await call(client, "scan"))[1])
        _, text = await call(client, "verify_finding", id=found)

    assert text.startswith("PROVEN"), text
    assert not mark.exists()


def test_only_the_protocol_reaches_stdout(repo, author):
    noisy = (
        "import os, brunt.api as api, brunt.cli as cli\n"
        "scan = api.scan_async\n"
        "noise = lambda: (print('noise'), os.system('echo noise'))\n"
        "api.scan_async = lambda *a, **o: noise() and scan(*a, **o)\n"
        "cli.main(['mcp'])"
    )
    with stdio_server(repo, COMMAND[0], "-c", noisy) as server:
        answer = ask(server, 2, "tools/call", {"name": "scan", "arguments": {}})
        rest, errors = server.communicate()

    assert answer["content"][0]["text"].startswith("PASSED")
    assert (rest, errors.count("noise"), server.returncode) == ("", 2, 0)


@pytest.mark.parametrize("ending", ["cancelled", "disconnected", "terminated"])
@pytest.mark.parametrize("busy", ["reviewer", "test"])
def test_a_call_that_the_client_gives_up_ends_what_it_started(
    repo, author, tmp_path, monkeypatch, ending, busy
):
    pid_file = tmp_path / "pid"
    wait = f"import os, time; open({str(pid_file)!r}, 'w').write(str(os.getpid())); time.sleep(600)"
    author.finds(TOTAL, unit_test(f"{wait}\nself.assertEqual(shop.total([2, 3], 2), 10)"))
    if busy == "reviewer":
        monkeypatch.setenv("BRUNT_PROVIDER", "command")
        monkeypatch.setenv("BRUNT_COMMAND", shlex.join([sys.executable, "-c", wait]))
    with stdio_server(repo, *COMMAND, "mcp", "--unsafe-no-sandbox") as server:
        call = {"name": "scan", "arguments": {}}
        if busy == "test":
            (found,) = ids_in(ask(server, 2, "tools/call", call)["content"][0]["text"])
            call = {"name": "verify_finding", "arguments": {"id": found}}
        send(server, id=3, method="tools/call", params=call)
        wait_until(lambda: pid_file.exists() and pid_file.read_text())
        started = psutil.Process(server.pid).children(recursive=True)
        if ending == "cancelled":
            send(server, method="notifications/cancelled", params={"requestId": 3})
        elif ending == "disconnected":
            server.stdin.close()
        else:
            server.terminate()
        try:
            assert psutil.wait_procs(started, timeout=60)[1] == []
            if ending == "cancelled":
                assert ask(server, 4, "tools/list", {})["tools"]
                wait_until(lambda: not psutil.Process(server.pid).children())
            else:
                server.wait(60)
        finally:
            for process in started:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
