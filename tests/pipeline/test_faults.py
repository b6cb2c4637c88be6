"""Whatever goes wrong at the provider, a scan completes or says why it did not."""

import itertools

import pytest

from benchmarks.answer_key import shown_lines
from benchmarks.standin import FAULTS
from brunt.providers import retry
from tests.support.scanning import job_of

CAUSES = {
    "401": "API_KEY",
    "404": "--model",
    "429": "429",
    "500": "500",
    "529": "529",
    "prose": "JSON",
    "empty": "empty",
    "truncated": "cut off",
    "refusal": "refus|filter",
    "wrong-shape": "findings",
    "error-in-200": "overloaded",
    "reset": "connection",
}
FINAL = ("401", "404", "refusal")


def module(name, lines):
    return "".join(f"{name}_{n} = max({n}, 'text to fill the line')\n" for n in range(lines))


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(retry, "FIRST_WAIT", 0.001)
    monkeypatch.setattr(retry, "LONGEST_WAIT", 0.001)


@pytest.fixture(params=["anthropic", "openai"])
def api_scan(request, model, scan, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{model.url}/v1")
    return lambda *args: scan("--provider", request.param, "--no-canary", *args)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_lasting_fault_never_passes_and_is_named(repo, model, api_scan, fault):
    repo.change({}, {"a.py": module("a", 2), "b.py": module("b", 1)})
    model.fault = lambda prompt: fault
    run = api_scan("--retries", "1")
    assert run.exit_code == (2 if fault in ("401", "404") else 3)
    assert run.states == {"a.py": "failed", "b.py": "failed"}
    for text in (run.reasons["a.py"], run.stderr):
        assert any(cause in text for cause in CAUSES[fault].split("|")), text


@pytest.mark.parametrize("fault", [None, *(each for each in FAULTS if each not in FINAL)])
def test_a_passing_fault_loses_nothing(repo, model, api_scan, fault):
    repo.change({}, {f"{name}.py": module(name, 80) for name in "abcdef"})
    turns = itertools.count()
    model.fault = lambda prompt: fault if next(turns) % 3 == 1 else None
    model.flag("f_79 =", severity="low")
    run = api_scan()
    assert (run.exit_code, set(run.states.values())) == (0, {"reviewed"})
    assert run.places == [("f.py", 80)]
    assert (run.report["usage"]["requests"] > 3) == bool(fault)


def test_a_file_over_the_context_is_split_and_its_last_line_is_reviewed(repo, model, scan):
    repo.change({}, {"big.py": module("big", 400), "small.py": "x = 1\n"})
    model.context = 3000
    model.flag("big_399 =")
    run = scan()
    assert (run.exit_code, run.places) == (1, [("big.py", 400)])
    sent = len(model.bodies)
    assert scan().places == run.places
    assert len(model.bodies) == sent


def test_a_refusal_fails_one_file_and_not_its_neighbours(repo, model, scan):
    repo.change({}, {"a.py": "a = 1\n", "b.py": "exploit = 1\n", "c.py": "c = 1\n"})
    model.fault = lambda prompt: "refusal" if "exploit =" in prompt else None
    run = scan()
    assert run.exit_code == 3
    assert run.states == {"a.py": "reviewed", "b.py": "failed", "c.py": "reviewed"}
    assert run.report["canaries"]["verdict"] == "trusted"


def test_a_file_of_which_only_a_part_was_answered_is_not_reviewed(repo, model, scan):
    repo.change({}, {"big.py": module("big", 4000)})
    model.fault = lambda prompt: "500" if "big_3999 =" in prompt else None
    model.flag("big_0 =")
    run = scan("--retries", "0")
    assert (run.exit_code, run.states, run.places) == (3, {"big.py": "failed"}, [("big.py", 1)])


@pytest.mark.parametrize("job", ["verdicts", "description"])
@pytest.mark.parametrize("fault", ["refusal", "500", "prose"])
def test_a_failed_summary_leaves_the_scan_complete(repo, model, scan, job, fault):
    repo.change({}, {"a.py": "input()\n"})
    model.flag("input()")
    model.fault = lambda prompt: fault if job_of(prompt) == job else None
    run = scan("--retries", "0")
    assert (run.exit_code, run.places, run.states) == (1, [("a.py", 1)], {"a.py": "reviewed"})
    assert ("all findings stand" in run.stderr) == (job == "verdicts")


def test_usage_is_what_the_provider_counted(repo, model, scan):
    repo.change({}, {"a.py": module("a", 50)})
    model.model = "claude-sonnet-5-6"
    usage = scan("--model", model.model).report["usage"]
    for key in ("requests", "input_tokens", "output_tokens"):
        assert usage[key] == model.totals[key]
    expected = (usage["input_tokens"] * 2 + usage["output_tokens"] * 10) / 1e6
    assert usage["cost_usd"] == pytest.approx(expected)


def test_a_cap_holds_the_riskiest_file_goes_first_and_a_rerun_pays_for_the_rest(repo, model, scan):
    files = {f"m{n:02}.py": module("m", 20) for n in range(40)}
    repo.change({}, files | {"z_auth.py": "check_password(session)\n"})
    model.model = "claude-sonnet-5-6"
    options = ("--model", model.model, "--no-canary", "--max-tokens", "500", "--concurrency", "1")
    run = scan(*options, "--max-cost", "0.06")
    assert (run.exit_code, run.states["z_auth.py"]) == (3, "reviewed")
    assert run.report["usage"]["cost_usd"] <= 0.06
    assert run.report["usage"]["cap_reached"]
    left = {path for path, state in run.states.items() if state == "failed"}
    assert all("--max-cost" in run.reasons[path] for path in left)
    model.prompts.clear()
    assert scan(*options).exit_code == 0
    assert {line.path for line in shown_lines("\n".join(model.asked("review")))} == left


def test_without_a_model_the_rules_run_and_the_scan_is_incomplete(repo, scan, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "")
    repo.change({}, {"a.py": "def f(text):\n    return eval(text)\n"})
    run = scan()
    assert (run.exit_code, run.places, run.states) == (3, [("a.py", 2)], {"a.py": "failed"})
    assert "--provider rules" in run.stderr
    assert scan("--provider", "rules").exit_code == 1
    assert scan("--provider", "anthropic").exit_code == 2


def test_an_attempt_whose_bill_never_came_is_counted_apart(repo, model, scan):
    repo.change({}, {"a.py": "x = 1\n"})
    model.model = "claude-sonnet-5-6"
    faults = ["reset"]
    model.fault = lambda prompt: faults.pop() if faults else None
    usage = scan("--model", model.model, "--no-canary").report["usage"]
    assert usage["cost_usd"] < 0.01 < 16_384 * 10 / 1e6 < usage["unbilled_usd"]
