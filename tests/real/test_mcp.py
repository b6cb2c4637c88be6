"""`brunt mcp` with the SDK's own client, in process and over stdio."""

import json
import os
import re
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path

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
        "api.scan_async = lambda **o: (print('noise'), os.system('echo noise'), scan(**o))[2]\n"
        "cli.main(['mcp'])"
    )
    client = {"name": "test", "version": "1"}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "scan", "arguments": {}}},
    ]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([COMMAND[0], "-c", noisy], cwd=repo.path, text=True, **pipes) as server:
        for message in messages:
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
            if "id" in message:
                answer = json.loads(server.stdout.readline())
        rest, errors = server.communicate()

    assert answer["result"]["content"][0]["text"].startswith("PASSED")
    assert (rest, errors.count("noise"), server.returncode) == ("", 2, 0)
