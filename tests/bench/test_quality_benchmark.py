"""The one command that fetches, scans and scores. The stand-in's answers are scripted."""

import json

from benchmarks import quality


def test_it_scores_recall_precision_and_stops(repo, model, tmp_path, capfd):
    repo.change({}, {"a.sh": "faulty(1)\nharmless(2)\n"})
    base, head = repo.git("rev-parse", "master", "HEAD").split()
    bug = {"path": "a.sh", "lines": [1, 1], "what": "It fails.", "blocks": True}
    bugs = [bug | {"fixed_later": True}, bug | {"fixed_later": False}]
    case = {"id": "one", "repo": "repo", "base": base, "head": head, "bugs": bugs}
    (tmp_path / "cases.jsonl").write_text(json.dumps(case))
    model.flag("faulty")
    model.flag("harmless", severity="low")
    judgements = [
        {"finding": 1, "known": 1, "verdict": "real"},
        {"finding": 2, "known": 0, "verdict": "false"},
    ]
    model.answer = lambda prompt, _: {"judgements": judgements} if "You score" in prompt else None
    options = {
        "--provider": "anthropic",
        "--model": model.model,
        "--cases": tmp_path / "cases.jsonl",
        "--folder": tmp_path / "work",
        "--source": tmp_path / "{repo}",
    }
    assert quality.main([str(word) for pair in options.items() for word in pair]) == 0
    assert capfd.readouterr().out.endswith(
        "later fixed 1 of 1, defects 1 of 2, serious 1 of 2, right 1 of 2, stops 1 of 1, "
        "wrong stops 0 of 0, incomplete 0; precision 50%, F1 50.0\n"
    )


def test_the_case_list_is_the_one_that_the_figures_describe():
    cases = list(map(json.loads, quality.CASES.read_bytes().splitlines()))
    bugs = [bug for case in cases for bug in case["bugs"]]
    to_stop = [case for case in cases if any(bug["blocks"] for bug in case["bugs"])]
    fixed = [bug for bug in bugs if bug["fixed_later"]]
    assert [len(each) for each in (cases, bugs, fixed, to_stop)] == [34, 83, 24, 21]


def test_the_regressions_become_cases_that_bench_accepts(repo, brunt, tmp_path):
    repo.change({}, {"a.py": "faulty(1)\n"})
    base, head = repo.git("rev-parse", "master", "HEAD").split()
    bug = {"path": "a.py", "lines": [1, 1], "what": "It fails."}
    case = {"id": "one", "repo": "repo", "base": base, "head": head, "bugs": [bug]}
    (tmp_path / "regressions.jsonl").write_text(json.dumps(case))
    options = {
        "--cases": tmp_path / "regressions.jsonl",
        "--folder": tmp_path / "work",
        "--source": tmp_path / "{repo}",
        "--bench-cases": (file := tmp_path / "cases.jsonl"),
    }
    assert quality.main([str(word) for pair in options.items() for word in pair]) == 0
    run = brunt("bench", "run", "--cases", file, "--provider", "rules", "--format=json", "--runs=1")
    assert run.report["cases"][0]["bugs"][0]["title"] == "It fails."
