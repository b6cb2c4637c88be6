"""What a model that answers badly can cost, and what is read of an odd answer."""

import json
import threading

import pytest

from benchmarks import standin
from benchmarks.answer_key import claim, planted_bugs, real_lines
from brunt.cli import progress
from tests.support.scanning import job_of


def module(name, lines):
    return "".join(f"{name}_{n} = max({n}, 'text to fill the line')\n" for n in range(lines))


def failed(run):
    return {path for path, state in run.states.items() if state != "reviewed"}


def spoil(model, fault, is_spoiled):
    """Gives the list of the reviews that drew the fault."""
    spoiled = []

    def choose(prompt):
        if job_of(prompt) == "review" and is_spoiled(prompt):
            spoiled.append(prompt)
            return fault
        return None

    model.fault = choose
    return spoiled


@pytest.mark.parametrize("fault", ["truncated", "prose"])
@pytest.mark.parametrize(
    ("bad", "lines"), [((0,), 20), ((11,), 1), ((4,), 600), ((1, 7), 20), ((0, 1, 6), 20)]
)
def test_files_that_draw_bad_answers_fail_alone(repo, model, scan, fault, bad, lines):
    files = {f"m{n:02}.py": module(f"m{n}", 20) for n in range(12)}
    babbling = {f"m{n:02}.py": module("babble", lines) for n in bad}
    repo.change({}, files | babbling)
    model.flag("m9_0 =")
    spoiled = spoil(model, fault, lambda prompt: "babble_" in prompt)
    run = scan()
    assert (run.exit_code, failed(run), run.places) == (3, set(babbling), [("m09.py", 1)])
    assert len(spoiled) <= 8
    model.prompts.clear()
    assert scan().states == run.states
    assert all("babble_" in prompt for prompt in model.asked("review"))
    assert len(model.asked("review")) <= 8


@pytest.mark.parametrize("fault", ["truncated", "prose"])
@pytest.mark.parametrize("files", [1, 12])
def test_a_pack_that_is_never_answered_costs_eight_requests(repo, model, scan, fault, files):
    repo.change({}, {f"m{n}.py": module("m", 60) for n in range(files)})
    spoiled = spoil(model, fault, lambda prompt: True)
    for _ in range(2):
        spoiled.clear()
        assert (len(failed(scan())), len(spoiled)) == (files, 8)


@pytest.mark.parametrize("context", [4500, 200_000])
def test_a_pack_that_is_only_too_long_is_split_until_it_fits(repo, model, scan, context):
    repo.change({}, {"a.py": module("a", 700), "b.py": module("b", 500), "c.py": "c = 1\n"})
    model.context = context
    spoiled = spoil(model, "truncated", lambda prompt: prompt.count("to fill the line") > 70)
    model.flag("b_499 =")
    run = scan()
    assert (failed(run), run.places) == (set(), [("b.py", 500)])
    assert len(spoiled) > 8
    sent = len(model.bodies)
    assert (scan().places, len(model.bodies)) == (run.places, sent)


def test_the_parts_of_a_long_file_share_one_limit_in_every_scan(repo, model, scan):
    repo.change({}, {"a.py": module("babble", 900), "b.py": "b = 1\n"})
    model.context = 4500
    spoiled = spoil(model, "truncated", lambda prompt: "babble_" in prompt)
    for _ in range(2):
        spoiled.clear()
        assert (failed(scan()), len(spoiled)) == ({"a.py"}, 8)


@pytest.mark.parametrize("provider", ["anthropic", "openai", "ollama"])
def test_one_file_of_twelve_that_always_runs_to_the_limit(repo, model, scan, monkeypatch, provider):
    files = {f"m{n:02}.py": module(f"m{n}", 40) for n in range(12)}
    repo.change({}, files | {"m05.py": module("babble", 40)})
    monkeypatch.setenv("OPENAI_API_KEY", "made-up")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{model.url}/v1")
    monkeypatch.setenv("OLLAMA_HOST", model.url)
    model.fault = lambda prompt: "truncated" if "babble_" in prompt else None
    run = scan("--provider", provider)
    assert (run.exit_code, failed(run)) == (3, {"m05.py"})
    assert "cut off" in run.reasons["m05.py"]
    assert sum("babble_" in prompt for prompt in model.asked("review")) <= 8
    assert len(model.asked("description")) <= 2


@pytest.mark.parametrize("status", ["501", "505"])
def test_a_status_that_cannot_pass_is_not_retried(repo, model, scan, monkeypatch, status):
    repo.change({}, {"a.py": "x = 1\n"})
    monkeypatch.setitem(standin.STATUS_FAULTS, status, "api_error")
    monkeypatch.setattr(standin, "FAULTS", (status,))
    model.fault = lambda prompt: status
    run = scan("--no-canary")
    assert (run.exit_code, run.report["usage"]["retries"]) == (3, 0)
    assert status in run.reasons["a.py"]


def test_https_to_a_plain_server_is_not_retried(repo, model, scan, monkeypatch):
    repo.change({}, {"a.py": "x = 1\n"})
    monkeypatch.setenv("ANTHROPIC_BASE_URL", model.url.replace("http:", "https:"))
    run = scan()
    assert (run.exit_code, run.report["usage"]["retries"]) == (2, 0)
    assert "http://" in run.reasons["a.py"]


def test_a_part_counts_only_with_its_own_canary(repo, model, scan):
    repo.change({}, {"a.py": "babble = 1\n", "b.py": "hush = 1\n", "c.py": "c = 1\n"})
    spoil(model, "truncated", lambda prompt: "babble" in prompt)
    model.awake = lambda prompt: "hush" not in prompt
    assert failed(scan()) >= {"a.py", "b.py"}


def test_a_summary_pass_that_never_ends_is_given_up(repo, model, scan):
    repo.change({}, {f"m{n}.py": "input()\n" for n in range(12)})
    model.flag("input()")
    model.fault = lambda prompt: "truncated" if job_of(prompt) == "verdicts" else None
    assert len(scan().findings) == 12
    assert len(model.asked("verdicts")) <= 8


def test_an_untrusted_reviewer_is_not_waited_for(repo, model, scan):
    repo.change({}, {"a.py": "x = 1\n"})
    arrived, over, answered = threading.Event(), threading.Event(), []

    def answer(prompt, schema):
        if job_of(prompt) == "description":
            arrived.set()
            over.wait(30)
            answered.append(prompt)
        arrived.wait(30)

    model.answer, model.awake = answer, lambda prompt: False
    run = scan()
    assert (run.report["status"], arrived.is_set(), answered) == ("untrusted", True, [])
    over.set()


def test_a_long_wait_prints_lines_in_a_pipe(repo, model, scan, monkeypatch):
    repo.change({}, {"a.py": "x = 1\n"})
    printed, say = threading.Event(), progress.say
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", 0.01)
    monkeypatch.setattr(progress, "say", lambda line: (say(line), "0/1" in line and printed.set()))
    model.awake = lambda prompt: printed.wait(30)
    run = scan()
    assert run.exit_code == 0
    assert " s: 0/1 files" in run.stderr


@pytest.fixture
def answer_with(repo, model):
    """The reviewer finds a bug on line 1, and one on line 4 with the fields that `odd` gives."""
    repo.change({}, {"a.py": "first = 1\n\n\nsecond = 2\n"})
    usual = model.text_for

    def arrange(odd=dict, wrap=lambda findings: json.dumps({"findings": findings})):
        def text_for(prompt, schema):
            if job_of(prompt) != "review":
                return usual(prompt, schema)
            lines = {line.text: line for line in real_lines(prompt, repo.path)}
            second = claim(lines["second = 2"], kind="other", title="Another") | odd()
            return wrap([claim(lines["first = 1"]), second, *planted_bugs(prompt, repo.path)])

        model.text_for = text_for

    return arrange


@pytest.mark.parametrize(
    "odd",
    [
        {"line": "1-2"},
        {"line": [4, 5]},
        {"line": None},
        {"severity": "info"},
        {"severity": "Major"},
        {"quote": ["second = 2"], "kind": None, "vector": None},
        {"related": "a.py:1"},
    ],
)
def test_an_odd_item_is_read_where_its_meaning_is_plain(model, scan, answer_with, odd):
    answer_with(lambda: odd)
    run = scan()
    assert (run.exit_code, sorted(run.places)) == (1, [("a.py", 1), ("a.py", 4)])
    [second] = [each for each in run.findings if each["line"] == 4]
    assert second["severity"] == ("low" if odd.get("severity") == "info" else "high")
    assert len(model.asked("review")) == 1


@pytest.mark.parametrize(
    "form",
    [
        "LIST",
        "I found these:\n```json\nLIST\n```",
        'Perhaps {"findings": []}. No.</think>{"findings": LIST}',
        'Perhaps\n{"findings": []}\nNo.</think>\n\nLIST',
    ],
)
def test_an_answer_is_read_as_a_bare_list_and_after_reasoning(model, scan, answer_with, form):
    answer_with(wrap=lambda findings: form.replace("LIST", json.dumps(findings, indent=1)))
    run = scan()
    assert (run.exit_code, len(run.findings), len(model.asked("review"))) == (1, 2, 1)


def test_an_item_that_stays_unreadable_fails_the_file_and_loses_no_other(scan, answer_with):
    answer_with(lambda: {"severity": "purple"})
    run = scan()
    assert (run.exit_code, run.states, run.places) == (3, {"a.py": "failed"}, [("a.py", 1)])
    assert "findings.1.severity" in run.reasons["a.py"]


def test_a_finding_beside_an_unreadable_item_outlives_the_next_answer(model, scan, answer_with):
    def is_first():
        return len(model.asked("review")) == 1

    answer_with(
        lambda: {"severity": "purple"} if is_first() else {},
        lambda findings: json.dumps(findings if is_first() else findings[1:]),
    )
    for run in (scan(), scan()):
        assert (run.exit_code, sorted(run.places)) == (1, [("a.py", 1), ("a.py", 4)])
