import pytest

from brunt.providers.base import Bill, Fault, Reply, Tokens
from tests.support.scripted_api import (
    Say,
    ScriptedApi,
    attempt,
    completion,
    error,
    outcome,
    provider_at,
)
from tests.support.virtual import EMPTY, REQUEST, request

BOTH_LIMITS = {"max_tokens", "max_completion_tokens"}
RETRY_INFO = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "34s"}
VLLM_OVERFLOW = (
    "This model's maximum context length is {} tokens. However, you requested 40000 tokens "
    "(23616 in the messages, 16384 in the completion)."
)


def gemini(status, message, detail):
    return Say([{"error": {"code": status, "message": message, "details": [detail]}}], status)


@pytest.mark.parametrize(
    ("base", "extras"),
    [
        ("https://api.openai.com", {"max_completion_tokens", "store"}),
        ("https://ours.openai.azure.com/openai", {"max_completion_tokens"}),
        ("https://openrouter.ai/api", {"max_tokens", "provider"}),
        ("https://generativelanguage.googleapis.com", {"max_tokens"}),
        ("http://127.0.0.1:8000", BOTH_LIMITS),
    ],
)
def test_each_host_gets_only_the_fields_that_it_takes(base, extras):
    body = provider_at("openai", base).body(REQUEST, frozenset())  # built, never sent
    assert (
        body.keys() == {"model", "messages", "response_format", "stream", "stream_options"} | extras
    )
    wanted = {"name": "answer", "strict": True, "schema": REQUEST.schema}
    assert body["response_format"] == {"type": "json_schema", "json_schema": wanted}


def test_a_server_needs_no_key():
    with ScriptedApi(completion()) as api:
        attempt(provider_at("openai", api.url, {"OPENAI_API_KEY": ""}, effort="low"))
    assert "authorization" not in api.seen[0].headers
    assert api.seen[0].body["reasoning_effort"] == "low"


@pytest.mark.parametrize(
    ("say", "fault", "words"),
    [
        (error(429, type="insufficient_quota"), Fault.FATAL, "credit"),
        (error(429, code="credit_balance_exhausted"), Fault.FATAL, "credit"),
        (error(429, code="project_spend_limit_exceeded"), Fault.FATAL, "spend limit"),
        (error(429, code="organization_usage_limit_exceeded"), Fault.FATAL, "spend limit"),
        (error(429, code="slow_down"), Fault.THROTTLED, "slow_down"),
        (error(429, "Request too large for m"), Fault.TOO_LONG, "rate limit"),
        (error(503, code="server_is_overloaded"), Fault.TRANSIENT, "overloaded"),
        (error(400, code="context_length_exceeded"), Fault.TOO_LONG, "context"),
        (error(400, "max_tokens is too large: 16384"), Fault.FATAL, "--max-tokens"),
        (error(400, "Unsupported value", param="reasoning_effort"), Fault.FATAL, "--effort"),
        (completion(finish="length"), Fault.CUT_OFF, "--max-tokens"),
        (completion(finish="content_filter"), Fault.REFUSED, "content_filter"),
        (completion(finish="tool_calls"), Fault.MALFORMED, "tool_calls"),
        (completion(None, refusal="I cannot."), Fault.REFUSED, "I cannot."),
        (Say({"choices": []}), Fault.TRANSIENT, "no whole answer"),
        (Say("<html>Sign in</html>"), Fault.TRANSIENT, "Sign in"),
        # vLLM and llama.cpp
        (Say({"message": VLLM_OVERFLOW.format(32768)}, 400), Fault.TOO_LONG, "32768"),
        (Say({"message": VLLM_OVERFLOW.format(8192)}, 400), Fault.FATAL, "--max-tokens"),
        (error(400, type="exceed_context_size_error", code=400), Fault.TOO_LONG, "context"),
        (error(500, "Context size has been exceeded."), Fault.TOO_LONG, "context"),
        # LM Studio
        (Say({"error": "Unexpected endpoint or method."}), Fault.FATAL, "ends in /v1"),
        (Say({"error": "Model crashed"}, 400), Fault.REFUSED, "Model crashed"),
        # OpenRouter
        (error(200, "Provider down", code=502), Fault.TRANSIENT, "Provider down"),
        (error(200, "Slow down", code=429), Fault.THROTTLED, "Slow down"),
        (completion(finish="error"), Fault.TRANSIENT, "no whole answer"),
        (error(402, "No credit"), Fault.FATAL, "add credit"),
        (error(402, "In flight", {"retry-after": "2"}), Fault.THROTTLED, "In flight"),
        (error(403, "m requires moderation; your input was flagged"), Fault.REFUSED, "flagged"),
        (error(400, "m is not a valid model ID"), Fault.FATAL, "--model"),
        # Gemini and Azure
        (gemini(400, "Bad", {"reason": "API_KEY_INVALID"}), Fault.FATAL, "OPENAI_API_KEY"),
        (gemini(429, "You exceeded your current quota", RETRY_INFO), Fault.THROTTLED, "quota"),
        (error(400, "Filtered", code="content_filter"), Fault.REFUSED, "Filtered"),
    ],
)
def test_each_failure_is_told_apart_after_one_request(say, fault, words):
    with ScriptedApi(say) as api:
        failure = attempt(provider_at("openai", api.url))
    assert (failure.fault, len(api.seen)) == (fault, 1)
    assert words in str(failure)


def test_gemini_gives_its_wait_in_the_body():
    assert outcome("openai", gemini(429, "Quota", RETRY_INFO)).retry_after == 34


@pytest.mark.parametrize(
    ("say", "text"),
    [
        (completion("", reasoning_content=EMPTY), EMPTY),
        (completion(None, reasoning=f"Perhaps\n{EMPTY}\nor not."), ""),
        (completion(EMPTY, reasoning="Hm."), EMPTY),
        (completion([{"type": "thinking", "text": "Hm."}, {"type": "text", "text": EMPTY}]), EMPTY),
    ],
)
def test_the_answer_is_taken_from_where_the_server_put_it(say, text):
    assert outcome("openai", say).text == text


def test_usage_details_are_parts_of_the_totals():
    details = {"cached_tokens": 60, "cache_write_tokens": 30}
    usage = {"prompt_tokens": 100, "completion_tokens": 9, "prompt_tokens_details": details}
    bill = outcome("openai", completion(usage=usage | {"cost": 0.5})).bill
    assert bill == Bill(Tokens(100, 9, 60, 30), cost_usd=0.5)


@pytest.mark.parametrize(
    ("field", "rejection"),
    [
        ("response_format", error(400, "This response_format type is unavailable now")),
        ("response_format", error(400, "Unsupported parameter")),
        ("response_format", error(500, "Failed to parse grammar")),
        ("response_format", error(404, "No endpoints can handle the requested parameters")),
        ("max_tokens", error(400, "'max_tokens' is not supported. Use 'max_completion_tokens'.")),
        ("max_completion_tokens", error(400, "Unknown field: max_completion_tokens")),
        ("max_completion_tokens", Say({"detail": [{"loc": ["max_completion_tokens"]}]}, 422)),
    ],
)
def test_a_rejected_parameter_is_dropped_and_stays_dropped(field, rejection):
    with ScriptedApi(lambda body: rejection if field in body else completion()) as api:
        provider = provider_at("openai", api.url)
        assert [attempt(provider).text for _ in range(2)] == [EMPTY] * 2
    assert [field in seen.body for seen in api.seen] == [True, False, False]
    last = api.seen[-1].body
    assert last.keys() & BOTH_LIMITS
    assert ('"findings"' in last["messages"][0]["content"]) == (field == "response_format")


def test_a_vague_rejection_is_met_with_ever_plainer_requests():
    rejection = error(400, "Unsupported parameter")
    with ScriptedApi(
        lambda body: rejection if "max_completion_tokens" in body else completion()
    ) as api:
        assert attempt(provider_at("openai", api.url)).text == EMPTY
    assert "max_tokens" in api.seen[-1].body


def test_a_fallback_that_does_not_help_is_forgotten_and_a_limit_always_stays():
    with ScriptedApi(error(400, "unsupported: schema, max_completion_tokens, max_tokens")) as api:
        provider = provider_at("openai", api.url)
        assert attempt(provider).fault is Fault.REFUSED
        api.script = completion()
        attempt(provider)
    assert all(seen.body.keys() & BOTH_LIMITS for seen in api.seen)
    assert "response_format" in api.seen[-1].body


def test_a_server_that_ignores_the_schema_gets_it_in_words_from_then_on():
    with ScriptedApi(completion("Looks fine.")) as api:
        provider = provider_at("openai", api.url)
        attempt(provider)
        attempt(provider)
    shown = ['"findings"' in seen.body["messages"][0]["content"] for seen in api.seen]
    assert shown == [False, True]


def test_a_prompt_that_the_server_cut_in_silence_is_too_long():
    say = completion(usage={"prompt_tokens": 2048})
    assert outcome("openai", say, request("total = a + b\n" * 1200)).fault is Fault.TOO_LONG
    assert isinstance(outcome("openai", say, request("total = a + b\n" * 600)), Reply)
    assert isinstance(outcome("openai", say, request((" " * 60 + "a = b\n") * 600)), Reply)
