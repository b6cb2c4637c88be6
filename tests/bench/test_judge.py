"""Matching findings to known bugs by meaning. The judge's answers are scripted."""

import json

import pytest

from brunt.bench.matching import match
from brunt.bench.records import BugJudgement
from tests.support.benching import case, found, write_cases

IS_JUDGE = "You score a code reviewer"


def item(finding=1, known=1, **fields):
    return {"finding": finding, "known": known, "verdict": "real"} | fields


@pytest.fixture
def cases(repo):
    return write_cases(repo, buggy=1, clean=1)


@pytest.fixture
def bench(brunt, cases, model):
    """Runs with a judge that gives these items."""
    usual = model.answer

    def run(items, *args):
        model.answer = lambda p, s: {"judgements": items} if IS_JUDGE in p else usual(p, s)
        options = ("--runs", 1, "--no-canary", "--retries", 1, "--format", "json")
        return brunt("bench", "run", "--cases", cases, *options, *(args or ["--match", "meaning"]))

    return run


def scores(run):
    return run.report["variants"][0]["scores"]


def test_meaning_decides_and_lines_do_not(bench, model):
    model.flag("harmless")
    assert scores(bench([item()], "--match", "lines"))["recall"] == 0
    assert scores(bench([item()]))["recall"] == 1
    assert sum(IS_JUDGE in prompt for prompt in model.prompts) == 1  # none for the clean case
    model.forget_flags()
    model.flag("faulty")
    assert scores(bench([item(known=0, verdict="false")]))["recall"] == 0


def test_reports_need_no_model_and_name_the_judge_without_its_address(bench, brunt, repo, model):
    model.flag("harmless")
    bench([item()])
    model.bodies.clear()
    brunt("bench", "report", "-o", "out")
    text = (repo.path / "out/summary.json").read_text()
    (variant,) = json.loads(text)["variants"]
    assert (variant["scores"]["recall"], variant["setup"]["judge.model"]) == (1, model.model)
    assert (model.bodies, "127.0.0.1" in text) == ([], False)


@pytest.mark.parametrize(
    "items", [[item(known=2)], [item(also=[-1])], [item(finding=2)], [item(), item(known=0)]]
)
def test_a_failed_judge_gives_no_score_and_a_resume_asks_only_the_judge(bench, model, items):
    model.flag("faulty_bug0")
    first = bench(items)
    assert (first.exit_code, scores(first)["recall"]) == (3, None)
    assert "NOT SCORED: the judge could not match" in first.stderr
    assert "the judge could not match" in str(first.report["variants"][0]["failures"])
    model.prompts.clear()
    second = bench([item()])
    assert (second.exit_code, second.report["id"]) == (0, first.report["id"])
    assert (scores(second)["recall"], second.report["variants"][0]["failures"]) == (1, {})
    assert [IS_JUDGE in prompt for prompt in model.prompts] == [True]


def test_an_empty_answer_is_pointed_out(bench, model):
    model.flag("faulty_bug0")
    run = bench([])
    assert "JUDGE SAID NOTHING" in run.stderr
    assert "JUDGE SAID NOTHING of 1 finding" in str(run.report["notes"])


def test_the_judge_gets_code_and_labels_with_secrets_masked(bench, cases, model, monkeypatch):
    monkeypatch.setenv("OTHER_TOKEN", "a-made-up-token-of-some-length")
    cases.write_text(cases.read_text().replace("Wrong", "Drop a-made-up-token-of-some-length from"))
    model.flag("faulty_bug0")
    bench([item()])
    (request,) = [prompt for prompt in model.prompts if IS_JUDGE in prompt]
    assert ("> Drop " in request, "2+|    a = a.faulty_bug0()" in request) == (True, True)
    assert "of-some-length" not in model.received


def test_the_judge_is_in_the_estimate_and_in_the_charge(bench, brunt, model, monkeypatch):
    monkeypatch.setenv("BRUNT_PRICE", "2/10")
    model.flag("faulty_bug0")
    lines, meaning = (bench([], "--dry-run", "--match", how).report for how in ("lines", "meaning"))
    assert meaning["requests"] == lines["requests"] + 1
    assert meaning["cost_usd"] > lines["cost_usd"]
    assert "on top of the scans" in str(bench([item()]).report["notes"])


def test_a_run_with_a_judge_and_one_without_are_compared_by_lines(bench, brunt, model):
    model.flag("harmless")
    bench([item()], "--label", "lines")
    bench([item()])
    (only,) = brunt("bench", "compare", "lines", "last", "--format", "json").report["comparisons"]
    assert (only["scores"]["recall"]["after"], "by lines" in str(only["notes"])) == (0, True)


def test_the_rules_need_a_named_judge(bench, model):
    assert "--judge PROVIDER" in bench([], "--provider", "rules", "--match", "meaning").stderr
    run = bench([], "--provider", "rules", "--judge", f"anthropic/{model.model}")
    assert run.report["variants"][0]["setup"]["judge.provider"] == "anthropic"


def test_a_bug_without_a_summary_and_a_bare_range_are_refused(bench, brunt, cases, model):
    cases.write_text(cases.read_text().replace("Wrong bug0", ""))
    assert "line 1: a judge cannot match" in bench([]).stderr
    assert "no known bug" in brunt("bench", "run", "HEAD~1..HEAD", "--match", "meaning").stderr
    assert model.bodies == []


def test_one_finding_can_describe_two_bugs_and_a_repeat_earns_nothing():
    findings = [
        found(1, judgement=BugJudgement(bugs=b, verdict="real")) for b in ([0, 1], [2], [2])
    ]
    assert match(case("a", 10, 20, 30, 40).bugs, findings, True) == {0: 0, 1: 0, 2: 1}
