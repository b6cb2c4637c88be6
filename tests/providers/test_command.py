import json
import os

import pytest

from brunt.errors import BruntError
from brunt.providers.base import Attempt, Fault, ProviderError, ProviderOptions, Request
from brunt.providers.programs.command import CommandProvider
from tests.support.processes import write_program

pytestmark = pytest.mark.anyio
REQUEST = Request("Review.", "1+|naïve = 1", {"type": "object"})


def provider(command):
    return CommandProvider(ProviderOptions({"PATH": os.environ["PATH"], "BRUNT_COMMAND": command}))


async def test_the_request_arrives_as_json():
    reply = await provider("cat").complete(REQUEST, Attempt())
    assert json.loads(reply.text) == {k: vars(REQUEST)[k] for k in ("system", "prompt", "schema")}


async def test_words_are_split_as_a_shell_would_but_nothing_is_expanded():
    reply = await provider("""printf '%s|' "a b" $PATH ';' *""").complete(REQUEST, Attempt())
    assert reply.text == "a b|$PATH|;|*|"


async def test_a_relative_path_is_run_when_the_user_spells_it_out(tmp_path, monkeypatch):
    write_program(tmp_path / "review", "echo answer")
    monkeypatch.chdir(tmp_path)
    assert (await provider("./review").complete(REQUEST, Attempt())).text == "answer\n"
    with pytest.raises(BruntError, match="not on PATH"):
        provider("review")


async def test_a_failing_program_is_retried_even_if_it_printed_an_answer():
    with pytest.raises(ProviderError, match="status 3: out of memory") as caught:
        await provider("sh -c 'echo {}; echo out of memory >&2; exit 3'").complete(
            REQUEST, Attempt()
        )
    assert caught.value.fault is Fault.TRANSIENT


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (" ", "needs BRUNT_COMMAND"),
        ("cat 'open", "No closing quotation"),
        ("no-such-program", "not on PATH"),
        ("/no/such/program", "not an executable file"),
    ],
)
def test_a_command_that_cannot_run_is_refused_before_the_scan(command, cause):
    with pytest.raises(BruntError, match=cause):
        provider(command)


def test_arguments_change_the_destination_without_being_shown():
    first, second = (provider(f"cat --key {key}").destination for key in ("made-up-1", "made-up-2"))
    assert first != second
    assert "made-up" not in first


async def test_credentials_in_a_programs_last_words_are_hidden():
    command = "sh -c 'echo bad key $MY_API_KEY for https://me:pass@example.com >&2; exit 1'"
    env = {"PATH": os.environ["PATH"], "BRUNT_COMMAND": command, "MY_API_KEY": "made-up-key"}
    with pytest.raises(ProviderError) as caught:
        await CommandProvider(ProviderOptions(env)).complete(REQUEST, Attempt())
    assert str(caught.value).endswith("bad key [hidden] for https://[hidden]@example.com")


async def test_the_program_is_told_the_model():
    env = {"PATH": os.environ["PATH"], "BRUNT_COMMAND": "printenv BRUNT_MODEL"}
    reply = await CommandProvider(ProviderOptions(env, "large")).complete(REQUEST, Attempt())
    assert reply.text == "large\n"
