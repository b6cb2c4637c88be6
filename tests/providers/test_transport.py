"""Streams, silence, optional features and the prompt cache, mostly through the command."""

import json
import threading
import time

import anyio
import pytest

from benchmarks.standin import strings
from brunt.providers.apis.openai import OpenAIProvider
from brunt.providers.apis.prompt_cache import PromptCache
from brunt.providers.base import Fault, Reply
from tests.support import virtual
from tests.support.gateway import IdleCuttingGateway
from tests.support.scanning import job_of
from tests.support.scripted_api import KEY, Say, outcome
from tests.support.virtual import EMPTY, REQUEST

every_api = pytest.mark.parametrize("name", ["anthropic", "openai", "ollama"])
PRICED = [("anthropic", "claude-sonnet-5-6"), ("openai", "gpt-6.2-sol")]
SEARCH = {"kind": "search", "text": "total", "path": "", "line": 0}


@pytest.fixture
def scan_with(repo, model, scan, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{model.url}/v1")
    monkeypatch.setenv("OLLAMA_HOST", model.url)
    repo.change({}, {"a.py": "total = 1 / 0\n"})
    model.flag("1 / 0")
    always = ["--no-canary", "--retries", 0, "--concurrency", 1]
    return lambda name, *flags: scan("--provider", name, "--model", model.model, *always, *flags)


def found_the_bug(run):
    return (run.states, run.places) == ({"a.py": "reviewed"}, [("a.py", 1)])


@every_api
@pytest.mark.parametrize("streams", [True, False])
def test_a_server_may_always_or_never_stream(name, streams, model, scan_with):
    model.streams = streams
    run = scan_with(name)
    assert found_the_bug(run)
    assert run.report["usage"]["output_tokens"] == model.totals["output_tokens"]


@every_api
def test_a_steady_answer_outlasts_the_timeout_and_leaves_no_connection_idle(name, model, scan_with):
    def slowly(events):
        for event in events:
            time.sleep(0.15 if len(model.bodies) == 1 else 0)
            yield event

    model.deliver = slowly
    assert found_the_bug(scan_with(name, "--timeout", 2))
    assert all(body["stream"] for body in model.bodies)


@pytest.mark.parametrize(("name", "model_name"), PRICED)
@pytest.mark.parametrize("ending", ["closed", "reset", "silent"])
def test_an_answer_that_breaks_off_is_counted(name, model_name, ending, model, scan_with):
    over = threading.Event()

    def half(events):
        yield from events[:10]
        if ending == "reset":
            raise ConnectionError
        if ending == "silent":
            over.wait()

    model.model, model.deliver = model_name, half
    run = scan_with(name, "--timeout", 1 if ending == "silent" else 60)
    over.set()
    usage = run.report["usage"]
    assert (run.exit_code, run.states) == (3, {"a.py": "failed"})
    assert ("--timeout" if ending == "silent" else "broke") in run.reasons["a.py"]
    assert usage["input_tokens"] > 500
    assert usage["output_tokens"] > 10
    assert 0 < usage["cost_usd"] < usage["unbilled_usd"]


@every_api
def test_a_whole_answer_survives_a_connection_that_then_breaks(name, model, scan_with):
    def then_reset(events):
        yield from "".join(events)  # a character at a time
        raise ConnectionError

    model.deliver = then_reset
    assert found_the_bug(scan_with(name))


def chunk(text, finish=None):
    choice = {"delta": {"content": text}, "finish_reason": finish}
    return f"data: {json.dumps({'choices': [choice]})}"


@pytest.mark.parametrize(
    ("event", "gap", "outcome_at"),
    [(chunk(" "), 1, 330), (chunk(" "), 301, 300), (": ping", 1, 330), (": ping", 100, 3000)],
)
def test_silence_is_limited_and_keep_alives_do_not_last_for_ever(event, gap, outcome_at):
    async def chunks():
        for _ in range(330):
            await anyio.sleep(gap)
            yield f"{event}\n\n".encode()

    class Slow(virtual.Scripted):
        async def complete(self, request, attempt):
            await OpenAIProvider.stream(1000).read(chunks(), attempt, ok=True)
            return Reply(EMPTY)

    (answer,), seconds = virtual.scan(virtual.client_for(Slow(), retries=0), ["x"])
    assert round(seconds) == outcome_at
    assert getattr(answer, "fault", None) is (None if gap == 1 else Fault.TIMEOUT)


def test_a_mislabelled_stream_with_an_open_end_is_read_and_scrubbed():
    events = [": hello", chunk(KEY[:9]), chunk(KEY[9:]), chunk("!", "stop")]
    assert outcome("openai", Say("\r\n\r\n".join(events))).text == "[hidden]!"


def test_an_error_in_a_stream_is_a_failure_with_a_bill():
    error = json.dumps({"error": {"message": "Provider down", "code": 502}})
    failure = outcome("openai", Say(f"{chunk('x' * 40)}\n\ndata: {error}\n\n"))
    assert (failure.fault, failure.bill.tokens.output) == (Fault.TRANSIENT, 10)
    assert "Provider down" in str(failure)


@every_api
@pytest.mark.parametrize(
    "words",
    [
        "System role not supported",
        "Unsupported value: 'messages[0].role' does not support 'system' with this model.",
        "Developer instruction is not enabled for models/gemma-3-27b-it",
        "Conversation roles must alternate user/assistant/user/assistant/...",
    ],
)
def test_a_server_without_the_system_role_gets_it_from_the_user(name, words, model, scan_with):
    model.reject = lambda body: ("system" in body or len(body["messages"]) > 1) and words
    assert found_the_bug(scan_with(name))
    rejected, plainer, *_ = model.bodies
    assert len(model.bodies) == len(model.prompts) + 1
    before = strings([rejected.get("system"), rejected["messages"]])
    assert strings(plainer["messages"]).split() == before.split()
    assert plainer.keys() == rejected.keys() - {"system"}


@pytest.mark.parametrize(
    ("name", "model_name", "feature", "words"),
    [
        (*PRICED[1], '"stream_options"', "Unrecognized request argument supplied: stream_options"),
        (*PRICED[1], '"stream_options"', "Extra inputs are not permitted"),
        (*PRICED[1], '"stream": true', "Your organization must be verified to stream this model."),
        (*PRICED[1], '"prompt_cache_', "Unknown parameter: 'prompt_cache_options'."),
        (*PRICED[1], '"response_format"', "response_format is not supported with streaming"),
        (*PRICED[0], '"cache_control"', "system.0.cache_control: Extra inputs are not permitted"),
        (*PRICED[0], '"stream": true', "Streaming is not supported"),
    ],
)
def test_a_scan_goes_on_without_a_rejected_feature(
    name, model_name, feature, words, model, scan_with
):
    model.model, model.schemaless_answer = model_name, EMPTY
    model.reject = lambda body: feature in json.dumps(body) and words
    assert scan_with(name).states == {"a.py": "reviewed"}
    assert feature in model.received
    assert len(model.bodies) == len(model.prompts) + 1 or words.startswith("Extra")


def marked_prefixes(body):
    """Where the request has the cache read or written."""
    text, prefixes = "", set()
    for content in [body.get("system", ""), *(each["content"] for each in body["messages"])]:
        for block in content if isinstance(content, list) else [{"text": content}]:
            text += block["text"]
            if block.keys() & {"cache_control", "prompt_cache_breakpoint"}:
                prefixes.add(text)
    return prefixes


@pytest.mark.parametrize(("name", "model_name"), PRICED)
@pytest.mark.parametrize("rounds", [0, 1, 2])
def test_each_cache_entry_is_read_by_a_later_turn(name, model_name, rounds, model, scan_with):
    asks = {"lookups": [SEARCH], "findings": []}
    model.model = model_name

    def answer(prompt, _):  # it asks once more than it may
        wants_more = rounds and len(model.asked("review")) <= rounds + 1
        return asks if wants_more and job_of(prompt) == "review" else None

    model.answer = answer
    assert found_the_bug(scan_with(name, "--lookups", rounds))
    marks = [marked_prefixes(body) for body in model.bodies if "Work out what" in str(body)]
    assert sum(map(bool, map(marked_prefixes, model.bodies))) == sum(map(bool, marks))
    for at, prefixes in enumerate(marks):
        written = prefixes.difference(*marks[:at])
        assert written <= set().union(*marks[at + 1 :])
        assert bool(written) == (at < rounds)
    if name == "openai":
        assert all(body["prompt_cache_options"] == {"mode": "explicit"} for body in model.bodies)


def test_a_system_prompt_is_cached_once_it_recurs():
    cache = PromptCache()
    assert "mark" not in cache.blocks(REQUEST, "Review.", {"mark": 1})[0][0]
    cache.note_answer(virtual.request("another"), EMPTY)
    assert "mark" in cache.blocks(REQUEST, "Review.", {"mark": 1})[0][0]


def test_the_closing_line_shows_the_cached_share(model, scan_with):
    def with_cached(events):
        start = json.loads(events[0].partition("data:")[2])
        usage = start["message"]["usage"]
        usage["cache_read_input_tokens"] = 3 * usage["input_tokens"]
        return [f"data: {json.dumps(start)}\n\n", *events[1:]]

    model.deliver = with_cached
    assert "tokens in (75% cached)" in scan_with("anthropic", "--format", "text").stdout


def test_turns_are_not_marked_while_the_model_asks_for_no_look_ups(model, scan_with):
    def marks_of_first_turns():
        model.bodies.clear()
        scan_with("anthropic", "--runs", 6, "--no-cache")
        reviews = [body for body in model.bodies if "Work out what" in str(body)]
        return ["cache_control" in str(body["messages"]) for body in reviews]

    assert marks_of_first_turns() == [True] * 3 + [False] * 3
    model.lookups = [SEARCH]
    assert marks_of_first_turns() == [True] * 12


def test_a_server_without_token_counts_is_priced_from_the_text(model, scan_with, brunt):
    model.model = "gpt-6.2-sol"
    model.reject = lambda body: "stream_options" in body and "Unknown parameter: stream_options"
    run = scan_with("openai", "--runs", 9, "--max-cost", 0.5)  # three worst cases pass this cap
    usage = run.report["usage"]
    assert found_the_bug(run)
    assert usage["input_tokens"] == pytest.approx(model.totals["input_tokens"], rel=0.5)
    assert (usage["cost_usd"] > 0, usage["unbilled_usd"]) == (True, 0)
    assert "estimated from the text" in " ".join(run.report["notes"])
    said = brunt("doctor", "--provider", "openai", "--model", model.model).stdout
    assert "without stream_options" in said
    assert "estimated from the text" in said


def test_an_uncounted_answer_that_is_cut_off_is_priced_at_the_limit():
    failure = outcome("openai", Say(chunk("", "length")), max_tokens=1000)
    assert (failure.fault, failure.bill.tokens.output) == (Fault.CUT_OFF, 1000)


@every_api
def test_a_slow_answer_passes_a_gateway_that_cuts_idle_connections(
    name, model, scan_with, monkeypatch
):
    def slowly(events):  # 2.5 s for the first answer, as 75 s is to a gateway's 60
        for event in events:
            time.sleep(2.5 / len(events) if len(model.bodies) == 1 else 0)
            yield event

    model.deliver = slowly
    with IdleCuttingGateway(model.url, idle_seconds=2) as gateway:
        for variable in ("ANTHROPIC_BASE_URL", "OLLAMA_HOST", "OPENAI_BASE_URL"):
            monkeypatch.setenv(variable, gateway.url + "/v1" * variable.startswith("OPENAI"))
        assert found_the_bug(scan_with(name))


def test_a_gateway_that_cuts_a_silent_answer_is_named(model, brunt, monkeypatch):
    over = threading.Event()
    model.awake = lambda prompt: over.wait()
    with IdleCuttingGateway(model.url, idle_seconds=0.2) as gateway:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", gateway.url)
        run = brunt("doctor")
    over.set()
    assert (run.exit_code, "raise its idle timeout" in run.stdout) == (2, True)


def test_an_error_inside_a_streamed_choice_is_judged_by_its_code():
    choice = {"delta": {"content": "{}"}, "error": {"message": "Slow down", "code": 429}}
    failure = outcome("openai", Say(f"data: {json.dumps({'choices': [choice]})}\n\ndata: [DONE]"))
    assert (failure.fault, "Slow down" in str(failure)) == (Fault.THROTTLED, True)
