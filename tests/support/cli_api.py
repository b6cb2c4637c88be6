"""The three APIs that the coding CLIs speak, on loopback. It reviews nothing."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from benchmarks.standin import emptiest

INPUT_TOKENS, CACHED_TOKENS, OUTPUT_TOKENS = 1000, 400, 50
TEXTS = {"prose": "It seems fine.", "truncated": '{"findings": [{"path": "a', "refusal": ""}
STATUSES = {
    "401": ("authentication_error", "UNAUTHENTICATED"),
    "404": ("not_found_error", "NOT_FOUND"),
    "429": ("rate_limit_error", "RESOURCE_EXHAUSTED"),
    "500": ("api_error", "INTERNAL"),
    "529": ("overloaded_error", "UNAVAILABLE"),
}
ERRORS = {
    ("anthropic", "effort"): (
        400,
        {"message": "This model does not support the effort parameter."},
    ),
    ("responses", "effort"): (400, {"message": "Invalid value.", "param": "reasoning.effort"}),
    ("gemini", "effort"): (400, {"message": "Invalid value at 'thinking_config.thinking_level'."}),
    ("anthropic", "too-long"): (400, {"message": "prompt is too long: 300000 tokens > 200000"}),
    ("anthropic", "spend"): (
        429,
        {
            "type": "rate_limit_error",
            "message": "Monthly limit reached.",
            "details": {"error_code": "enforced_spend_limit_reached"},
        },
    ),
    ("responses", "spend"): (
        429,
        {"type": "insufficient_quota", "code": "insufficient_quota", "message": "No quota."},
    ),
    ("gemini", "401"): (400, {"message": "API key not valid. Please pass a valid API key."}),
    ("gemini", "too-long"): (
        400,
        {"message": "The input token count exceeds the maximum number of tokens allowed (1000)."},
    ),
    ("gemini", "spend"): (
        429,
        {
            "message": "You exceeded your current quota.",
            "status": "RESOURCE_EXHAUSTED",
            "details": [
                {
                    "@type": "type.googleapis.com/google.rpc.QuotaFailure",
                    "violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}],
                }
            ],
        },
    ),
}


class CliApi(ThreadingHTTPServer):
    """Gives the emptiest answer that fits the schema, or `fault`. Keeps every request body."""

    def __init__(self, fault=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.fault = fault
        self.bodies = []
        self.known = lambda body: {}  # fields of the answer
        self.authorizations = []
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    @property
    def env(self):
        return {
            "ANTHROPIC_API_KEY": "made-up",
            "ANTHROPIC_BASE_URL": self.url,
            "CODEX_API_KEY": "made-up",
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "GEMINI_API_KEY": "made-up",
            "GOOGLE_GEMINI_BASE_URL": self.url,
        }


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def send(self, status, kind, text):
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("content-type", kind)
            self.send_header("content-length", str(len(text.encode())))
            self.end_headers()
            self.wfile.write(text.encode())

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.bodies.append(body)
        self.server.authorizations.append(self.headers["authorization"])
        fault = self.server.fault
        api = gemini if "contents" in body else responses if "input" in body else anthropic
        if fault == "stall":
            self.server.closing.wait()
        elif refusal := http_error(api.__name__, fault):
            self.send(refusal[0], "application/json", json.dumps(refusal[1]))
        else:
            events = (
                (f"event: {event['type']}\n" if "type" in event else "")
                + f"data: {json.dumps(event)}\n\n"
                for event in api(body, fault, self.server.known(body))
            )
            self.send(200, "text/event-stream", "".join(events))


def http_error(api, fault):
    if (api, fault) in ERRORS:
        status, error = ERRORS[api, fault]
    elif fault in STATUSES:
        kind, name = STATUSES[fault]
        status, error = int(fault), {"type": kind, "status": name, "message": kind}
    else:
        return None
    if api == "gemini":
        return status, {"error": {"code": status, "status": "INVALID_ARGUMENT"} | error}
    return status, {"type": "error", "error": {"type": "invalid_request_error"} | error}


def answer(schema, fault, known):
    return TEXTS[fault] if fault else json.dumps(emptiest(schema, schema, known))


def anthropic(body, fault, known):
    [tool] = body["tools"]
    text = answer(tool["input_schema"], fault, known)
    block = {"type": "tool_use", "id": "toolu_1", "name": tool["name"], "input": {}}
    delta = {"type": "input_json_delta", "partial_json": text}
    if fault:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": text}
    stop = {"truncated": "max_tokens", "refusal": "refusal", "prose": "end_turn", None: "tool_use"}
    usage = {
        "input_tokens": INPUT_TOKENS - CACHED_TOKENS,
        "cache_read_input_tokens": CACHED_TOKENS,
        "output_tokens": OUTPUT_TOKENS,
    }
    message = {"id": "msg_1", "type": "message", "role": "assistant", "content": []}
    return [
        {"type": "message_start", "message": message | {"model": body["model"], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop[fault]}, "usage": usage},
        {"type": "message_stop"},
    ]


def responses(body, fault, known):
    created = {"type": "response.created", "response": {"id": "resp_1"}}
    if fault == "too-long":
        error = {"code": "context_length_exceeded", "message": "Your input exceeds the window."}
        return [created, {"type": "response.failed", "response": {"id": "resp_1", "error": error}}]
    content = [
        {"type": "output_text", "text": answer(body["text"]["format"]["schema"], fault, known)}
    ]
    item = {"type": "message", "id": "msg_1", "role": "assistant", "content": content}
    usage = {
        "input_tokens": INPUT_TOKENS,
        "input_tokens_details": {"cached_tokens": CACHED_TOKENS},
        "output_tokens": OUTPUT_TOKENS,
        "output_tokens_details": {"reasoning_tokens": 20},
        "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
    }
    end = {"type": "response.completed", "response": {"id": "resp_1", "usage": usage}}
    if reason := {"truncated": "max_output_tokens", "refusal": "content_filter"}.get(fault):
        end["type"] = "response.incomplete"
        end["response"]["incomplete_details"] = {"reason": reason}
    return [created, {"type": "response.output_item.done", "item": item}, end]


def gemini(body, fault, known):
    system = body["systemInstruction"]["parts"][0]["text"]
    schema = json.loads(next(line for line in system.split("\n")[::-1] if line.startswith("{")))
    candidate = {
        "content": {"role": "model", "parts": [{"text": answer(schema, fault, known)}]},
        "finishReason": {"truncated": "MAX_TOKENS", "refusal": "SAFETY"}.get(fault, "STOP"),
    }
    usage = {
        "promptTokenCount": INPUT_TOKENS,
        "cachedContentTokenCount": CACHED_TOKENS,
        "candidatesTokenCount": OUTPUT_TOKENS - 20,
        "thoughtsTokenCount": 20,
        "totalTokenCount": INPUT_TOKENS + OUTPUT_TOKENS,
    }
    return [{"candidates": [candidate], "usageMetadata": usage}]
