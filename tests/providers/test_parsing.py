import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from brunt.providers.base import Fault, ProviderError
from brunt.providers.parsing import parse_answer
from tests.support.virtual import EMPTY, REQUEST, Findings, request

BUG = '{"findings": ["use ```x``` and </think> here"]}'


def findings(text, asked=REQUEST):
    return parse_answer(text, asked, Findings).findings


def refusal(text, asked=REQUEST):
    with pytest.raises(ProviderError) as caught:
        findings(text, asked)
    assert caught.value.fault is Fault.MALFORMED
    return str(caught.value)


@pytest.mark.parametrize(
    "text",
    [
        BUG,
        f"\ufeff \r\n{BUG}\r\n",
        f"```json\n{BUG}\n```",
        f"```json {BUG}```",
        f"Here it is:\r\n```JSON\r\n{BUG}\r\n```\r\nHope that helps.",
        f"Here it is:\n\n{json.dumps(json.loads(BUG), indent=2)}\nDone.",
        f"<think>\n{EMPTY}\n</think>{BUG}",
        f"Hm.\n{EMPTY}\n</think>\n\n{BUG}",
        f'The settings are\n{{"debug": true}}\nand the code\n{{"a": b}}\nso:\n{BUG}',
        f"Maybe {EMPTY}, or not.</think>{BUG}",
        f"Hm.\n{EMPTY}\nOr not. </think>\nSo:\n{BUG}",
        json.dumps(json.loads(BUG)["findings"]),
        f"{BUG}\nOnce more:\n{BUG}",
    ],
)
def test_an_answer_is_found_where_it_stands_alone(text):
    assert findings(text) == ["use ```x``` and </think> here"]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "It seems fine.",
        "It is\n[]",
        "null",
        '{"result": "ok"}',
        '{"findings": ["a", "b',
        '{"findings": ["a",]}',
        "{'findings': []}",
        '{"findings": ["bug"], "findings": []}',
        f"I would say {EMPTY} here.",
        f"{EMPTY} is what I would say if it were fine.",
        f"<think>\n{EMPTY}\n",
        f"<think>\n{EMPTY}\n</think>",
        f"{EMPTY}\nNo, wait:\n{BUG}",
        f'{EMPTY}\nNo, wait:\n{{"findings": ["a", "b',
        f'{EMPTY}\nNo, wait:\n{{"findings": [1]}}',
        f'{{"example":\n{EMPTY}\n, "findings": ["a',
        pytest.param("[" * 100_000, id="deep"),
        pytest.param('{"a":' * 100_000, id="deep objects"),
        pytest.param('{"a" x\n' * 100_000, id="many broken"),
        pytest.param("x" + "\n" * 100_000 + "x", id="blank lines"),
        pytest.param('{"findings": [' + "9" * 10_000 + "]}", id="huge number"),
    ],
)
def test_anything_doubtful_is_malformed(text):
    assert len(refusal(text)) < 250


@pytest.mark.parametrize("code", [f"1+|# {EMPTY}", '1+|{\n2+|  "findings": [\n3 |]}'])
def test_an_echo_of_json_in_the_prompt_is_no_verdict(code):
    asked = request(code)
    refusal(code, asked)
    refusal(f"The file says:\n{EMPTY}", asked)
    assert findings(f"The file says:\n{EMPTY}\nBut:\n{BUG}", asked)


@pytest.mark.parametrize("text", [EMPTY, f"```json\n{EMPTY}\n```"])
def test_a_file_that_holds_an_empty_answer_can_still_be_found_clean(text):
    assert findings(text, request(f"1+|EMPTY = '{EMPTY}'")) == []


def test_an_example_in_the_instructions_is_a_verdict_unless_they_are_echoed():
    asked = replace(REQUEST, system=f"If all is well, answer\n{EMPTY}\nand no more.")
    assert findings(f"All is well.\n{EMPTY}", asked) == []
    refusal(f"{asked.system}\n{asked.prompt}", asked)


def test_the_reason_names_the_field_and_shows_no_control_character():
    assert "findings.0" in refusal('{"findings": [1]}')
    assert "\x1b" not in refusal("\x1b[2J")


@pytest.mark.parametrize("text", ['{"findings": ["a\\ud800"]}', '{"findings": ["a\ud800"]}'])
def test_a_lone_surrogate_is_replaced(text):
    assert findings(text) == ["a?"]


@given(st.lists(st.text()), st.sampled_from(["{}", "So:\n```json\n{}\n```", "<think></think>{}"]))
def test_any_strings_survive_any_wrapping(strings, wrapping):
    assert findings(wrapping.format(json.dumps({"findings": strings}))) == strings
