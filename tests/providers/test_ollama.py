import pytest

from brunt.errors import BruntError
from brunt.providers.base import Fault
from tests.support.scripted_api import Say, ScriptedApi, attempt, outcome, provider_at
from tests.support.virtual import EMPTY, REQUEST, request


def chat(**fields):
    return Say({"message": {"content": EMPTY}, "done": True, "done_reason": "stop"} | fields)


@pytest.mark.parametrize(("setting", "context"), [("", 32_768), ("8192", 8192)])
def test_the_request_sets_the_context_and_forbids_cutting(setting, context):
    with ScriptedApi(chat()) as api:
        provider = provider_at("ollama", api.address, {"OLLAMA_CONTEXT_LENGTH": setting})
        assert attempt(provider).text == EMPTY
    path, body = api.seen[0].path, api.seen[0].body
    assert (path, body["format"]) == ("/api/chat", REQUEST.schema)
    assert body["options"] == {"num_ctx": context, "num_predict": 16_384}
    assert body["truncate"] is body["shift"] is False


@pytest.mark.parametrize(
    ("host", "destination"),
    [
        ("", "http://127.0.0.1:11434"),
        (":9", "http://127.0.0.1:9"),
        ("box", "http://box:11434"),
        ("box:9/ollama/", "http://box:9/ollama"),
        ("::1", "http://[::1]:11434"),
        ("https://box/v1", "https://box"),
        ("ollama.com", "https://ollama.com"),
    ],
)
def test_ollama_host_is_read_as_ollama_reads_it(host, destination):
    assert provider_at("ollama", host).destination == destination  # nothing is sent


def test_a_context_that_is_no_number_is_refused():
    with pytest.raises(BruntError, match="OLLAMA_CONTEXT_LENGTH"):
        provider_at("ollama", "", {"OLLAMA_CONTEXT_LENGTH": "32k"})


@pytest.mark.parametrize(
    ("say", "fault"),
    [
        (Say({"error": "the input length exceeds the context length"}, 400), Fault.TOO_LONG),
        (chat(prompt_eval_count=2048), Fault.TOO_LONG),  # an old server cut it in silence
        (Say({"error": "model 'sim-1' not found"}, 404), Fault.FATAL),
        (chat(done_reason="length"), Fault.CUT_OFF),
        (chat(done=False), Fault.TRANSIENT),
    ],
)
def test_overflow_and_unfinished_answers_are_errors(say, fault):
    assert outcome("ollama", say, request("total = a + b\n" * 2000)).fault is fault


def test_a_server_without_structured_output_is_asked_in_words():
    rejection = Say({"error": "invalid format"}, 400)
    with ScriptedApi(lambda body: rejection if "format" in body else chat()) as api:
        assert attempt(provider_at("ollama", api.url)).text == EMPTY
    assert '"findings"' in api.seen[-1].body["messages"][0]["content"]
