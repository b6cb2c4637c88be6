"""llama.cpp with a tiny model. It cannot review code: these tests are about plumbing only."""

import hashlib
import json
import re
import subprocess
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest

from brunt.providers.base import Attempt, Fault, ProviderError, Request
from tests.support.providers import REQUEST, SCHEMA, opened
from tests.support.tools import tiny_model, tool

pytestmark = pytest.mark.real
CHANGE = {"app.py": "def double(number):\n    return number * 2\n"}


@pytest.fixture
def llama_server(worker_id):
    # Below the ports that the system hands out, so that no other test can take it meanwhile.
    port = 20_000 + int(worker_id.removeprefix("gw").replace("master", "0"))
    flags = (
        f"--host 127.0.0.1 --port {port} -c 8192 -t 1 -np 1 --cache-ram 0 --temp 0 --log-disable"
    )
    command = [tool("llama-server"), "-m", tiny_model(), *flags.split()]
    with subprocess.Popen(command, env={"OMP_WAIT_POLICY": "PASSIVE"}) as server:
        try:
            while not is_healthy(port):
                assert server.poll() is None
                time.sleep(0.1)
            yield {"OPENAI_BASE_URL": f"http://127.0.0.1:{port}/v1"}
        finally:
            server.kill()


def is_healthy(port):
    with suppress(httpx.TransportError):
        return httpx.get(f"http://127.0.0.1:{port}/health").is_success
    return False


class Hub(BaseHTTPRequestHandler):
    """Just enough of Hugging Face to offer the tiny model as test/tiny, in Q8_0."""

    def log_message(self, *_):
        pass

    def do_HEAD(self):
        status, body = 404, b"{}"
        if self.path.startswith("/api/models/test/tiny/tree/main"):
            listing = [{"type": "file", "path": "tiny-Q8_0.gguf", "size": 1, "oid": "0" * 40}]
            status, body = 200, json.dumps(listing).encode()
        elif self.path == "/test/tiny/resolve/main/tiny-Q8_0.gguf":
            status, body = 200, tiny_model().read_bytes()
        self.send_response(status)
        self.send_header("content-length", str(len(body)))
        self.send_header("etag", hashlib.sha256(body).hexdigest())
        self.send_header("x-repo-commit", "0" * 40)
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())


@pytest.fixture
def hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        server.env = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}"}
        yield server
        server.shutdown()


def test_local_finishes_a_scan_and_the_tiny_model_is_not_trusted(repo, scan):
    repo.change({"README": "x\n"}, CHANGE)
    limits = ["--max-tokens", "4096", "--retries", "0", "--canaries", "1", "--no-cache"]
    for _ in range(8):  # it quotes lines at random, and so may catch a canary by luck
        status, report = scan({}, "--provider", "local", "--model", str(tiny_model()), *limits)
        if report["canaries"]["verdict"] == "untrusted":
            break
    assert (status, report["status"]) == (3, "untrusted")
    assert report["usage"]["output_tokens"] > 0
    assert not report["usage"]["cost_usd"]


def test_openai_scans_through_llama_server(llama_server, repo, scan):
    repo.change({"README": "x\n"}, CHANGE)
    limits = ["--no-canary", "--max-tokens", "40", "--retries", "0"]
    status, report = scan(llama_server, "--provider", "openai", "--model", "tiny", *limits)
    [file] = report["files"]
    # Nothing makes this model end its answer. Either outcome must be told truly.
    if file["state"] == "failed":
        assert (status, "cut off" in file["reason"]) == (3, True)
    else:
        assert (report["status"], file["state"]) == ("complete", "reviewed")
    assert report["usage"]["input_tokens"] > 0


@pytest.mark.anyio
async def test_llama_server_holds_to_the_schema_and_reports_overflow(llama_server):
    schema = SCHEMA | {"properties": {"findings": {"enum": ["none", "some"]}}}
    async with opened("openai", llama_server, "tiny") as provider:
        reply = await provider.complete(Request(REQUEST.system, REQUEST.prompt, schema), Attempt())
        with pytest.raises(ProviderError) as caught:
            await provider.complete(Request(REQUEST.system, "word " * 9000, schema), Attempt())
    assert json.loads(reply.text)["findings"] in ("none", "some")
    assert caught.value.fault is Fault.TOO_LONG


@pytest.mark.anyio
async def test_a_hub_model_is_downloaded_with_progress_and_then_needs_no_network(hub, capfd):
    env = hub.env | {"TQDM_POSITION": "-1"}  # the hub's client then shows progress in a pipe too
    async with opened("local", env, "test/tiny:q8_0"):
        assert re.search(r"(?s)Downloading test/tiny.*100%", capfd.readouterr().err)
    hub.shutdown()
    hub.server_close()
    async with opened("local", env, "test/tiny:q8_0") as provider:
        assert "findings" in json.loads((await provider.complete(REQUEST, Attempt())).text)


@pytest.mark.parametrize(
    ("model", "words"),
    [("test/tiny", "no Q4_K_M.*It has tiny-Q8_0.gguf"), ("test/other", "could not download")],
)
@pytest.mark.anyio
async def test_a_model_that_the_hub_lacks_is_named(model, words, hub):
    with pytest.raises(ProviderError, match=words):
        async with opened("local", hub.env, model):
            pass


@pytest.mark.anyio
async def test_a_cut_off_model_file_is_named(tmp_path):
    (tmp_path / "cut.gguf").write_bytes(tiny_model().read_bytes()[:5_000_000])
    with pytest.raises(ProviderError, match=r"could not load .*cut\.gguf"):
        async with opened("local", {}, str(tmp_path / "cut.gguf")):
            pass
