"""A model API on loopback that costs time and tokens, and fails on demand. It reviews nothing.

    python -m benchmarks.standin [--port 8080] [--speedup 1] [--slots 50] [--fault KIND --rate 0.3]

It speaks Anthropic Messages and OpenAI chat completions, streamed or not, and Ollama's /api/chat.
It answers with the emptiest value that fits the request's JSON schema, unless the `answer` hook
gives one. Use it for time, cost and faults, never for review quality. Totals are at GET /stats.

Cost model: a token is 4 characters. A prefix of 1,024 tokens or more that an earlier request has
been read through is cached, and the rest is new. A reply is 20% of the new tokens, 2,000 at the
most. A request takes 1 s + new / 5,000 per s + reply / 60 per s, and `billed_tokens` counts a
cached token as a tenth. A request beyond `slots` at once gets 429 with retry-after, one beyond
`context` tokens gets 400, and a model other than `model` (sim-1) gets 404. A stream's events come
at once, unless the `deliver` hook spaces them out. There are no OpenAI tool calls.
"""

import argparse
import contextlib
import json
import random
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import accumulate
from typing import Any

MODEL = "sim-1"
STATUS_FAULTS = {
    "401": "authentication_error",
    "404": "not_found_error",
    "429": "rate_limit_error",
    "500": "api_error",
    "529": "overloaded_error",
}
BODY_FAULTS = ("prose", "empty", "truncated", "refusal", "wrong-shape", "error-in-200", "reset")
FAULTS = (*STATUS_FAULTS, *BODY_FAULTS)
TOTALS = (
    "requests",
    "answered",
    "input_tokens",
    "billed_tokens",
    "output_tokens",
    "peak",
    "limited",
)


def reply_tokens(new: int) -> int:
    return min(new // 5, 2000)


def seconds_to_read(new: int) -> float:
    return 1 + new / 5000


def seconds_for(new: int) -> float:
    """The whole time of a request with this many tokens that are not cached."""
    return seconds_to_read(new) + reply_tokens(new) / 60


def emptiest(schema: dict, root: dict, known: dict | None = None) -> Any:
    """The least value that fits `schema`, using `known` for the properties that it names."""
    if "$ref" in schema:
        _, section, name = schema["$ref"].split("/")
        return emptiest(root[section][name], root, known)
    if "anyOf" in schema:
        return emptiest(schema["anyOf"][0], root, known)
    if "enum" in schema or "const" in schema:
        return schema.get("enum", [schema.get("const")])[0]
    kind = schema.get("type", "object")
    kind = kind[0] if isinstance(kind, list) else kind
    if kind != "object":
        least = {"array": [], "string": "text", "integer": 1, "number": 1, "boolean": False}
        return least.get(kind)
    value = {}
    for name, part in schema.get("properties", {}).items():
        if name not in (known or {}):
            value[name] = emptiest(part, root)
        elif name == "findings":
            value[name] = [emptiest(part["items"], root, item) for item in known[name]]
        else:
            value[name] = known[name]
    return value


def strings(value: Any) -> str:
    """The text of messages and their blocks, as the model reads it."""
    if isinstance(value, dict):
        return strings(value.get("text") or value.get("content"))
    if isinstance(value, list):
        are_blocks = all(isinstance(part, dict) and "text" in part for part in value)
        return ("" if are_blocks else "\n").join(filter(None, map(strings, value)))
    return value if isinstance(value, str) else ""


def pieces(text: str) -> list[str]:
    """The text in about 16 parts."""
    size = len(text) // 16 + 1
    return [text[at : at + size] for at in range(0, len(text), size)]


def schema_of(body: dict) -> tuple[dict | None, str | None]:
    """The JSON schema that the request asks for, and the tool's name if it came as a tool."""
    for holder in (
        (body.get("output_config") or {}).get("format"),
        (body.get("response_format") or {}).get("json_schema"),
    ):
        if holder and "schema" in holder:
            return holder["schema"], None
    if isinstance(body.get("format"), dict):
        return body["format"], None
    for tool in body.get("tools") or []:
        if "input_schema" in tool:
            return tool["input_schema"], tool["name"]
    return None, None


class PrefixCache:
    """The starts of the prompts that were read, in steps of 128 tokens."""

    def __init__(self) -> None:
        self._held: set[int] = set()

    def add(self, prompt: str) -> None:
        self._held.update(self._starts(prompt))

    def tokens_held(self, prompt: str) -> int:
        tokens = 128 * sum(start in self._held for start in self._starts(prompt))
        return tokens if tokens >= 1024 else 0

    def _starts(self, prompt: str) -> list[int]:
        steps = (prompt[at : at + 512] for at in range(0, len(prompt) - 511, 512))
        return list(accumulate(steps, lambda before, step: hash((before, step)), initial=0))[1:]


@dataclass
class Simulator:
    speedup: float = 1
    slots: int = 50
    context: int = 200_000
    fault: Callable[[str], str | None] = lambda prompt: None
    findings: Callable[[str], list[dict]] = lambda prompt: []
    schemaless_answer: str = "[]"
    port: int = 0
    model: str = MODEL
    answer: Callable[[str, dict | None], dict | None] = lambda prompt, schema: None
    reject: Callable[[dict], str | None] = lambda body: None  # the message of a 400
    streams: bool | None = None  # always, never, or as the request asks
    deliver: Callable[[list[str]], Iterable[str]] = lambda events: ["".join(events)]
    prompts: list[str] = field(default_factory=list)
    bodies: list[dict] = field(default_factory=list)  # of every POST, rejected ones too
    headers: list[dict[str, str]] = field(default_factory=list)  # names in lower case
    cache: PrefixCache = field(default_factory=PrefixCache)
    totals: dict = field(default_factory=lambda: dict.fromkeys(TOTALS, 0))

    def __enter__(self) -> "Simulator":
        self.lock, self.busy = threading.Lock(), 0
        ThreadingHTTPServer.request_queue_size = 512
        self.server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        self.server.simulator = self
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.server.shutdown()
        self.server.server_close()

    def admit(self, prompt: str) -> str | None:
        """Count a request and choose its fault. Unless it is turned away, it takes a slot."""
        with self.lock:
            self.prompts.append(prompt)
            self.totals["requests"] += 1
            fault = self.fault(prompt)
            if fault and fault not in FAULTS:
                raise ValueError(f"unknown fault {fault!r}")
            if self.busy >= self.slots:
                fault = "429"
                self.totals["limited"] += 1
            if fault not in STATUS_FAULTS:
                self.busy += 1
                self.totals["peak"] = max(self.totals["peak"], self.busy)
        return fault

    def text_for(self, prompt: str, schema: dict | None) -> str:
        answer = self.answer(prompt, schema)
        if answer is None and schema:
            answer = emptiest(schema, schema, {"findings": self.findings(prompt)})
        return self.schemaless_answer if answer is None else json.dumps(answer)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_: object) -> None:
        pass

    def send(self, status: int, body: Any, kind: str = "application/json") -> None:
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(data)))
        if status == 429:
            self.send_header("retry-after", "1")
            self.send_header("retry-after-ms", str(round(1000 / self.server.simulator.speedup)))
        self.end_headers()
        self.wfile.write(data)

    def stream(self, events: list[str], kind: str = "text/event-stream") -> None:
        self.send_response(200)
        self.send_header("content-type", kind)
        self.send_header("transfer-encoding", "chunked")
        self.end_headers()
        for data in map(str.encode, self.server.simulator.deliver(events)):
            self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))
        self.wfile.write(b"0\r\n\r\n")

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):
            super().handle()

    def refuse(self, status: int, kind: str, message: str = "", code: str | None = None) -> None:
        error = {"type": kind, "message": message or kind, "code": code}
        plain = self.path.endswith("/api/chat")
        self.send(
            status, {"error": error["message"]} if plain else {"type": "error", "error": error}
        )

    def do_GET(self) -> None:
        name = self.server.simulator.model
        model = {"id": name, "type": "model", "object": "model"}
        path = self.path.split("?")[0]
        if path == "/stats":
            self.send(200, self.server.simulator.totals)
        elif path.endswith("/models"):
            self.send(200, {"object": "list", "data": [model], "has_more": False})
        elif path.endswith(f"/models/{name}"):
            self.send(200, model)
        else:
            self.refuse(404, "not_found_error")

    def do_POST(self) -> None:
        sim = self.server.simulator
        size = int(self.headers["content-length"])
        data = self.rfile.read(size)
        if len(data) < size:  # the client gave up
            return None
        body = json.loads(data)
        if self.path.endswith(":streamRawPredict"):  # Vertex names the model in the path
            body["model"] = self.path.rpartition("/")[2].removesuffix(":streamRawPredict")
        with sim.lock:
            sim.bodies.append(body)
            sim.headers.append({name.lower(): value for name, value in self.headers.items()})
        prompt = strings([body.get("system"), body.get("messages")])
        schema, tool = schema_of(body)
        used = (len(prompt) + len(json.dumps(schema) if schema else "")) // 4
        reply = self.dialect()
        if not reply:
            return self.refuse(404, "not_found_error", f"path: {self.path}")
        if body.get("model") != sim.model:
            return self.refuse(404, "not_found_error", f"model: {body.get('model')}")
        if used > sim.context:
            why = f"prompt is too long: {used} tokens > {sim.context} maximum"
            return self.refuse(400, "invalid_request_error", why, "context_length_exceeded")
        if why := sim.reject(body):
            return self.refuse(400, "invalid_request_error", why)
        if sim.streams is not None:
            body = body | {"stream": sim.streams}
        fault = sim.admit(prompt)
        if fault in STATUS_FAULTS:
            return self.refuse(int(fault), STATUS_FAULTS[fault])
        new = used - sim.cache.tokens_held(prompt)
        made, reading = reply_tokens(new), seconds_to_read(new)
        time.sleep(reading / sim.speedup)
        sim.cache.add(prompt)
        time.sleep((seconds_for(new) - reading) / sim.speedup)
        with sim.lock:
            sim.busy -= 1
            sim.totals["answered"] += 1
            sim.totals["input_tokens"] += used
            sim.totals["billed_tokens"] += new + (used - new) // 10
            sim.totals["output_tokens"] += made
        if fault == "reset":
            self.close_connection = True
            return None
        if fault == "error-in-200":
            return self.refuse(200, "overloaded_error")
        text = sim.text_for(prompt, schema)
        if fault:
            tool = None
            text = {
                "prose": "I looked at the change and it seems fine.",
                "truncated": '{"findings": [{"path": "a',
                "wrong-shape": '{"result": "ok"}',
            }.get(fault, "")
        return reply(body, text, tool, fault, used, made)

    def dialect(self) -> Callable | None:
        path = self.path.split("?")[0]
        known = {
            "/v1/messages": self.anthropic,
            ":streamRawPredict": self.anthropic,
            "/v1/chat/completions": self.openai,
            "/api/chat": self.ollama,
        }
        return next((reply for end, reply in known.items() if path.endswith(end)), None)

    def ollama(self, body: dict, text: str, _: str, fault: str, used: int, made: int) -> None:
        # Ollama has no signal for a refusal: that fault is an empty answer.
        message = {"role": "assistant", "content": text}
        end = {"done": True, "done_reason": "length" if fault == "truncated" else "stop"}
        usage = {"prompt_eval_count": used, "eval_count": made}
        head = {"model": body["model"], "message": message}
        if not body.get("stream", True):
            return self.send(200, head | end | usage)
        lines = [head | {"message": {"content": piece}, "done": False} for piece in pieces(text)]
        lines.append(head | {"message": {"content": ""}} | end | usage)
        return self.stream([f"{json.dumps(line)}\n" for line in lines], "application/x-ndjson")

    def anthropic(self, body: dict, text: str, tool: str, fault: str, used: int, made: int) -> None:
        stop = {"truncated": "max_tokens", "refusal": "refusal"}.get(fault, "end_turn")
        block, blank = {"type": "text", "text": text}, {"text": ""}
        deltas = [{"type": "text_delta", "text": piece} for piece in pieces(text)]
        if tool:
            block = {"type": "tool_use", "id": "toolu_1", "name": tool, "input": json.loads(text)}
            stop, blank = "tool_use", {"input": {}}
            deltas = [{"type": "input_json_delta", "partial_json": text}]
        usage = {"input_tokens": used, "output_tokens": made}
        head = {"id": "msg_1", "type": "message", "role": "assistant", "model": body["model"]}
        if not body.get("stream"):
            return self.send(200, head | {"content": [block], "stop_reason": stop, "usage": usage})
        start = head | {"content": [], "stop_reason": None, "usage": usage | {"output_tokens": 1}}
        events = [
            {"type": "message_start", "message": start},
            {"type": "content_block_start", "index": 0, "content_block": block | blank},
            *({"type": "content_block_delta", "index": 0, "delta": delta} for delta in deltas),
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
            {"type": "message_stop"},
        ]
        return self.stream([f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events])

    def openai(self, body: dict, text: str, _: str, fault: str, used: int, made: int) -> None:
        stop = {"truncated": "length", "refusal": "content_filter"}.get(fault, "stop")
        message = {"role": "assistant", "content": text}
        usage = {"prompt_tokens": used, "completion_tokens": made, "total_tokens": used + made}
        head = {"id": "chatcmpl-1", "created": 0, "model": body["model"]}
        if not body.get("stream"):
            choice = {"index": 0, "message": message, "finish_reason": stop}
            whole = {"object": "chat.completion", "choices": [choice], "usage": usage}
            return self.send(200, head | whole)
        head["object"] = "chat.completion.chunk"
        deltas = [message | {"content": ""}, *({"content": piece} for piece in pieces(text))]
        choices = [{"index": 0, "delta": delta, "finish_reason": None} for delta in deltas]
        choices.append({"index": 0, "delta": {}, "finish_reason": stop})
        chunks = [head | {"choices": [choice]} for choice in choices]
        if body.get("stream_options", {}).get("include_usage"):
            chunks.append(head | {"choices": [], "usage": usage})
        return self.stream([f"data: {data}\n\n" for data in [*map(json.dumps, chunks), "[DONE]"]])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__.replace("%", "%%"))
    parser.add_argument("--port", type=int, default=8080)
    parser.add_argument("--speedup", type=float, default=1)
    parser.add_argument("--slots", type=int, default=50)
    parser.add_argument("--model", default=MODEL)
    parser.add_argument("--fault", choices=FAULTS)
    parser.add_argument("--rate", type=float, default=1)
    args, dice = parser.parse_args(), random.Random(0)
    with Simulator(
        speedup=args.speedup,
        slots=args.slots,
        model=args.model,
        fault=lambda _: args.fault if dice.random() < args.rate else None,
        port=args.port,
    ) as running:
        print(running.url, flush=True)
        threading.Event().wait()
