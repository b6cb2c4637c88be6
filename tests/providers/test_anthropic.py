import json

import pytest

from brunt.providers.base import Fault, Tokens
from tests.support.scripted_api import KEY, Say, ScriptedApi, attempt, error, outcome, provider_at
from tests.support.virtual import EMPTY, REQUEST

USAGE = {"input_tokens": 10, "cache_read_input_tokens": 100, "cache_creation_input_tokens": None}
START = {"type": "message_start", "message": {"model": "m", "usage": USAGE}}
END = {
    "type": "message_delta",
    "delta": {"stop_reason": "end_turn"},
    "usage": {"input_tokens": None, "output_tokens": 5},
}


def message(stop="end_turn", **fields):
    content = [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": EMPTY}]
    return Say({"content": content, "stop_reason": stop, "usage": USAGE, **fields})


def stream(*events):
    text = "".join(f"data: {json.dumps(event, ensure_ascii=False)}\r\n\r\n" for event in events)
    return Say(text, headers={"content-type": "text/event-stream"})


def delta(**fields):
    return {"type": "content_block_delta", "delta": fields}


@pytest.mark.parametrize("tail", ["", "/", "/v1"])
def test_the_request_has_a_system_block_and_no_sampling_parameters(tail):
    with ScriptedApi(message()) as api:
        assert attempt(provider_at("anthropic", api.url + tail, effort="low")).text == EMPTY
    (seen,) = api.seen
    assert (seen.path, seen.headers["x-api-key"]) == ("/v1/messages", KEY)
    assert seen.headers["anthropic-version"] == "2026-10-21"
    assert seen.body == {
        "model": "sim-1",
        "max_tokens": 16_384,
        "stream": True,
        "system": [{"type": "text", "text": REQUEST.system}],
        "messages": [{"role": "user", "content": REQUEST.prompt}],
        "output_config": {
            "format": {"type": "json_schema", "schema": REQUEST.schema},
            "effort": "low",
        },
    }


def test_a_stream_is_joined_without_thoughts_or_unknown_events():
    pieces = [delta(thinking="Hm."), {"type": "new"}, delta(text="a\u2028"), delta(text="b")]
    reply = outcome("anthropic", stream(START, *pieces, END, {"type": "message_stop"}))
    assert (reply.text, reply.bill.model) == ("a\u2028b", "m")
    assert reply.bill.tokens == Tokens(input=110, output=5, cache_read=100)


def test_an_error_event_after_a_200_is_a_failure_with_its_bill():
    overloaded = {"type": "error", "error": {"type": "overloaded_error"}}
    failure = outcome("anthropic", stream(START, delta(text=EMPTY), overloaded))
    assert (failure.fault, failure.bill.tokens.input) == (Fault.THROTTLED, 110)


def spend_limit(code):
    return error(429, type="rate_limit_error", details={"error_code": code})


@pytest.mark.parametrize(
    ("say", "fault", "words"),
    [
        (stream(START, delta(text=EMPTY), END), Fault.TRANSIENT, "broke off"),
        (message("max_tokens"), Fault.CUT_OFF, "--max-tokens"),
        (message("model_context_window_exceeded"), Fault.CUT_OFF, "context"),
        (message("schema_enforcement_failed"), Fault.MALFORMED, "schema_enforcement_failed"),
        (message("pause_turn"), Fault.MALFORMED, "pause_turn"),
        (message("refusal", stop_details={"category": "cyber"}), Fault.REFUSED, "cyber"),
        (error(400, "You have reached your specified API usage limits"), Fault.FATAL, "limit"),
        (error(400, "Your credit balance is too low"), Fault.FATAL, "add credit"),
        (error(400, "prompt is too long: 9 tokens > 8 maximum"), Fault.TOO_LONG, "too long"),
        (error(400, "max_tokens: 16384 > 8192, the maximum"), Fault.FATAL, "--max-tokens"),
        (error(400, "output_config.effort: not supported"), Fault.FATAL, "effort"),
        (error(402, type="billing_error"), Fault.FATAL, "credit"),
        (error(403, type="permission_error"), Fault.FATAL, "ANTHROPIC_API_KEY"),
        (error(404, "model: sim-1"), Fault.FATAL, "--model"),
        (Say("<html>Too large</html>", 413), Fault.TOO_LONG, "413"),
        (spend_limit("enforced_spend_limit_reached"), Fault.FATAL, "spend limit"),
        (spend_limit("linked_organization_spend_limit_reached"), Fault.FATAL, "spend limit"),
        (spend_limit("ramp_limit_exceeded"), Fault.THROTTLED, "ramp"),
        (error(408), Fault.TRANSIENT, "408"),
        (error(504, type="timeout_error"), Fault.TRANSIENT, "timeout"),
        (error(500, headers={"x-should-retry": "false"}), Fault.REFUSED, "500"),
        (error(400, headers={"x-should-retry": "true"}), Fault.TRANSIENT, "400"),
    ],
)
def test_each_failure_is_told_apart(say, fault, words):
    failure = outcome("anthropic", say)
    assert failure.fault is fault
    assert words in str(failure)


def test_a_gateway_without_structured_output_gets_the_schema_in_words():
    rejection = error(400, "output_config: Extra inputs are not permitted")
    with ScriptedApi(lambda body: rejection if "output_config" in body else message()) as api:
        assert attempt(provider_at("anthropic", api.url)).text == EMPTY
    assert '"findings"' in api.seen[1].body["system"][0]["text"]
