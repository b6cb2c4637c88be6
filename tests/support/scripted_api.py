"""An HTTP server on loopback that answers from a script, to play a vendor's quirks or a proxy."""

import contextlib
import json
import socket
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import anyio

from brunt.errors import BruntError
from brunt.providers.base import Attempt, Fault, ProviderError, ProviderOptions
from brunt.providers.choose import create_provider
from tests.support.virtual import EMPTY, REQUEST

KEY = "made-up-key-0123456789"


@dataclass
class Say:
    body: Any
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Seen:
    path: str
    headers: dict
    body: Any


class ScriptedApi:
    """`script` is a Say, or a function from a request's JSON to one."""

    def __init__(self, script=None, tls=None):
        self.seen = []
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self.server.api, self.script = self, script
        if tls:
            self.server.socket = tls.wrap_socket(self.server.socket, server_side=True)
        self.address = f"127.0.0.1:{self.server.server_port}"
        self.url = f"{'https' if tls else 'http'}://{self.address}"

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=(0.002,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        with contextlib.suppress(OSError):
            super().handle()

    def note(self, body):
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.api.seen.append(Seen(self.path, headers, body))

    def say(self, say):
        data = (say.body if isinstance(say.body, str) else json.dumps(say.body)).encode()
        self.send_response(say.status)
        for name, value in ({"content-length": len(data)} | say.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def do_POST(self):
        size = int(self.headers["content-length"])
        if len(data := self.rfile.read(size)) < size:  # the client gave up
            return
        body = json.loads(data)
        self.note(body)
        script = self.server.api.script
        self.say(script(body) if callable(script) else script)

    def do_CONNECT(self):
        """As a proxy: refuse by the script, or with none, tunnel to that port on loopback."""
        self.note(None)
        self.close_connection = True
        if self.server.api.script:
            self.say(self.server.api.script)
            return
        with socket.create_connection(("127.0.0.1", int(self.path.split(":")[1]))) as far:
            self.say(Say(""))
            threading.Thread(target=_relay, args=(far, self.connection), daemon=True).start()
            _relay(self.connection, far)


def _relay(source, sink):
    with contextlib.suppress(OSError):
        while data := source.recv(65536):
            sink.sendall(data)


def provider_at(name, url, env=None, **options):
    base = {"ANTHROPIC_BASE_URL": url, "OPENAI_BASE_URL": f"{url}/v1", "OLLAMA_HOST": url}
    keys = dict.fromkeys(("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OLLAMA_API_KEY"), KEY)
    settings = ProviderOptions(base | keys | (env or {}), **{"model": "sim-1"} | options)
    return create_provider(name, settings)


def attempt(provider, request=REQUEST):
    """One attempt's Reply or ProviderError."""

    async def once():
        try:
            await provider.open()
            return await provider.complete(request, Attempt())
        except ProviderError as error:
            return error
        except BruntError as error:  # from `open`; the client stops the scan for it
            return ProviderError(Fault.FATAL, str(error))
        finally:
            await provider.close()

    return anyio.run(once)


def outcome(name, script, request=REQUEST, **options):
    with ScriptedApi(script) as api:
        return attempt(provider_at(name, api.url, **options), request)


def completion(content=EMPTY, finish="stop", usage=None, **message):
    choice = {"message": {"content": content, **message}, "finish_reason": finish}
    return Say({"choices": [choice], "usage": usage})


def error(status, message="", headers=None, **fields):
    return Say({"error": {"message": message, **fields}}, status, headers or {})
