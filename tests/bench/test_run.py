import json
import os
import random
import signal
import subprocess
import threading

import pytest

from brunt.bench.store import RunStore
from tests.support.benching import source, write_cases
from tests.support.scanning import COMMAND, job_of

PRICED = "claude-sonnet-5-6"


@pytest.fixture
def bench(brunt, model):
    return lambda *args: brunt("bench", "run", "--format", "json", *args)


@pytest.fixture
def change(repo):
    repo.change({"README.md": "Hello\n"}, {"bug.py": source("bug")})
    return ("master..HEAD", "--no-canary")


@pytest.fixture
def priced(model, monkeypatch):
    model.model = PRICED
    monkeypatch.setenv("BRUNT_MODEL", PRICED)


def on_review(model, number, act):
    """Calls `act` when that review request arrives."""

    def fault(prompt):
        if job_of(prompt) == "review" and len(model.asked("review")) == number:
            act()

    model.fault = fault


def spent(model):
    return (model.totals["input_tokens"] * 2 + model.totals["output_tokens"] * 10) / 1e6


def test_cases_are_scored_and_stored_out_of_gits_sight(bench, repo, model):
    model.flag("faulty_bug0")
    model.flag("faulty_clean0", severity="low")
    run = bench("--cases", write_cases(repo, buggy=2, clean=1), "--runs", 1)
    scores = run.report["variants"][0]["scores"]
    assert run.exit_code == 0
    assert [scores[key] for key in ("recall", "precision", "f1", "false_alarms")] == [0.5] * 3 + [1]
    assert scores["canary_recall"] == 1
    assert (repo.path / ".brunt/runs" / run.report["id"] / "run.json").exists()
    assert repo.git("status", "--porcelain") == ""


def test_repeats_are_fresh_samples_that_no_cache_or_baseline_touches(bench, brunt, change, model):
    model.flag("faulty")
    brunt("baseline", *change)
    rng, hits = random.Random(1), []
    model.awake = lambda p: job_of(p) == "review" and (hits.append(rng.random() < 0.5) or hits[-1])
    report = bench(*change, "--runs", 6).report
    assert len(hits) == 6 > sum(hits) > 0
    assert report["cases"][0]["findings"][0]["hit_rate"]["anthropic"] == round(sum(hits) / 6, 6)


def test_pack_tokens_sets_the_size_of_a_scans_packs(bench, repo, model):
    code = "".join(f"value_{n} = compute({n})\n" for n in range(100))
    repo.change({"README.md": "Hello\n"}, {f"{name}.py": code for name in "abc"})
    options = ("master..HEAD", "--no-canary", "--runs", 1)
    assert bench(*options).exit_code == 0
    assert len(model.asked("review")) == 1
    assert bench(*options, "--pack-tokens", 1000).exit_code == 0
    assert len(model.asked("review")) >= 1 + 3


def test_a_failed_scan_is_counted_as_failed_and_not_as_a_miss(bench, repo, model):
    model.flag("faulty")
    model.fault = lambda p: "refusal" if "faulty_bug1" in p and job_of(p) == "review" else None
    run = bench("--cases", write_cases(repo, buggy=2), "--runs", 1, "--no-canary")
    result = run.report["variants"][0]
    assert (run.exit_code, run.report["status"]) == (3, "incomplete")
    assert (result["scans"]["failed"], result["scores"]["recall"]) == (1, 1)
    assert result["scores"]["completed"] == 0.5
    assert run.report["cases"][1]["outcomes"] == {"anthropic": ["failed"]}


def test_an_untrusted_scan_is_no_success(brunt, change, model):
    model.awake = lambda prompt: False
    run = brunt("bench", "run", "master..HEAD", "--runs", 1)
    assert run.exit_code == 3
    assert "0 of 1 scan complete, 1 UNTRUSTED" in run.stdout


def test_a_bad_key_stops_at_once_and_the_run_goes_on_once_it_is_mended(bench, change, model):
    model.fault = lambda prompt: "401"
    first = bench(*change)
    assert first.exit_code == 2
    assert first.report["variants"][0]["scans"].items() >= {"failed": 1, "pending": 2}.items()
    model.fault = lambda prompt: None
    second = bench(*change)
    assert (second.exit_code, second.report["id"]) == (0, first.report["id"])


def test_the_same_command_resumes_an_interrupted_run_and_then_starts_anew(bench, change, model):
    on_review(model, 2, lambda: os.kill(os.getpid(), signal.SIGINT))
    first = bench(*change)
    scans = first.report["variants"][0]["scans"]
    assert (first.exit_code, scans["failed"], scans["pending"]) == (3, 0, 2)
    second = bench(*change)
    assert (second.exit_code, second.report["id"]) == (0, first.report["id"])
    assert len(model.asked("review")) == 4
    assert bench(*change, "--runs", 1).report["id"] != first.report["id"]


def test_a_killed_run_keeps_its_commits_its_scans_and_its_spending(
    bench, change, repo, model, priced
):
    arrived, killed = threading.Event(), threading.Event()
    on_review(model, 2, lambda: (arrived.set(), killed.wait(60)))
    with subprocess.Popen([*COMMAND, "bench", "run", *change], cwd=repo.path) as process:
        assert arrived.wait(60)
        assert "going on in another process" in bench("--resume").stderr
        process.kill()
    killed.set()
    store = RunStore(repo.path)
    with (store.folder(store.find("last")) / "scans.jsonl").open("a") as log:
        log.write('{"attempt":2,"variant":"anth')
    repo.commit({"later.py": "later = 1\n"})
    assert bench("--resume").exit_code == 0
    run = store.load(store.find("last"))
    assert [each.outcome for each in run.attempts].count("complete") == 3
    assert run.charged_usd > sum(each.cost_usd for each in run.scans)
    assert "later" not in model.received


def test_a_run_does_not_go_on_under_another_set_up(bench, change, repo, model):
    model.fault = lambda prompt: "401"
    bench(*change)
    repo.write({"REVIEW.md": "Mind the locks.\n"})
    run = bench("--resume")
    assert (run.exit_code, "guidelines was none" in run.stderr) == (2, True)


def test_an_estimate_over_the_cap_sends_and_stores_nothing(bench, change, repo, model, priced):
    estimate = bench(*change, "--dry-run").report
    run = bench(*change, "--max-cost", estimate["cost_usd"] * 0.9)
    assert (run.exit_code, estimate["scans"], model.bodies) == (2, 3, [])
    assert not (repo.path / ".brunt").exists()


@pytest.mark.parametrize("jobs", [1, 2])
def test_the_cap_covers_the_whole_run_and_its_resumes(bench, change, model, priced, jobs):
    options = (*change, "--runs", 10, "--max-tokens", 700, "--jobs", jobs, "--lookups", 0)
    # Enough for the estimate, but not for the worst case of the last requests.
    cap = bench(*options, "--dry-run").report["cost_usd"]
    first = bench(*options, "--max-cost", cap)
    scans = first.report["variants"][0]["scans"]
    assert (first.exit_code, scans["failed"], "--max-cost" in first.stderr) == (3, 0, True)
    assert 0 < scans["complete"] < 10
    bench(*options)
    assert 0 < spent(model) <= cap
    last = bench("--resume", "--max-cost", 1)
    assert last.exit_code == 0
    assert last.report["variants"][0]["totals"]["cost_usd"] == pytest.approx(spent(model), abs=1e-5)


def test_scans_side_by_side_each_get_a_share_of_the_cap(bench, change, model, priced):
    assert bench(*change, "--runs", 2, "--jobs", 8, "--max-cost", 1).exit_code == 0


def test_a_cap_that_cannot_be_kept_is_refused(bench, change, model):
    run = bench(*change, "--max-cost", 5)
    assert (run.exit_code, "cannot be kept" in run.stderr, model.bodies) == (2, True, [])


def test_todays_settings_and_notes_shape_scans_of_old_commits(bench, repo, model):
    repo.commit({"brunt.config.yaml": "long_gone: 1\n", "REVIEW.md": "Old advice.\n"})
    cases = write_cases(repo)
    config = "variants:\n  one: {}\n  vote: {runs: 3, vectors: [security]}\n"
    repo.write({"brunt.config.yaml": config, ".brunt-notes.md": "- New advice.", "REVIEW.md": None})
    names = ("--variant", "one", "--variant", "vote")
    report = bench("--cases", cases, "--runs", 1, "--no-canary", *names).report
    assert ["New advice" in prompt for prompt in model.asked("review")] == [True] * 4
    assert "Old advice" not in model.received
    changed = report["comparisons"][0]["setup"]
    assert (changed["settings.runs"], "prompts" in changed) == (["1", "3"], True)


def test_a_guideline_behind_a_symlink_is_not_sent(bench, change, repo, model, tmp_path):
    (tmp_path / "private").write_text("private words\n")
    (repo.path / "REVIEW.md").symlink_to(tmp_path / "private")
    assert bench(*change, "--runs", 1).exit_code == 0
    assert "private words" not in model.received


def test_compare_finds_runs_by_label_and_shows_set_up_beside_scores(brunt, bench, repo, model):
    options = ("--cases", write_cases(repo, buggy=3), "--runs", 2, "--no-canary")
    bench(*options, "--label", "before")
    repo.write({"REVIEW.md": "Look closer.\n"})
    model.flag("faulty")
    bench(*options, "--label", "after")
    compared = brunt("bench", "compare", "before", "after", "--format", "json").report
    (only,) = compared["comparisons"]
    assert list(only["setup"]) == ["guidelines"]
    assert only["scores"]["recall"].items() >= {"after": 1, "verdict": "better"}.items()
    assert "is within noise" in brunt("bench", "compare", "last", "after:anthropic").stdout
    listed = brunt("bench", "list", "--format", "json").report["runs"]
    assert [each["label"] for each in listed] == ["after", "before"]


@pytest.mark.parametrize(
    ("args", "words"),
    [
        ((), "Give either a range"),
        (("master",), "Give master..HEAD"),
        (("HEAD..master",), "adds nothing"),
        (("master..HEAD", "--variant", "fast"), "no variant 'fast'"),
        (("master..HEAD", "--max-cost", "nan"), "amount in dollars"),
        (("master..HEAD", "--consensus", "99"), "'runs' cannot be 99"),
        (("--resume",), "no runs"),
        (("--resume", "last", "--runs", "9"), "goes on as it began"),
    ],
)
def test_bad_usage_names_the_remedy(bench, change, model, args, words):
    run = bench(*args)
    assert (run.exit_code, words in run.stderr, model.bodies) == (2, True, [])


@pytest.mark.parametrize(
    ("bug", "words"),
    [({"path": "src/bug0.py"}, "such as 'bug0.py'"), ({"lines": [40, 41]}, "ends at line 9")],
)
def test_a_label_that_nothing_could_match_is_refused_with_its_line(bench, repo, bug, words):
    path = write_cases(repo)
    case = json.loads(path.read_text())
    path.write_text("\n" + json.dumps(case | {"bugs": [case["bugs"][0] | bug]}))
    run = bench("--cases", path)
    assert (run.exit_code, "line 2: " in run.stderr, words in run.stderr) == (2, True, True)


def test_a_label_on_a_skipped_file_is_refused(bench, repo):
    repo.change({}, {"a.py": "x = 1\n", "d.csv": "a,b\n"})
    case = {"id": "a", "repo": ".", "base": "master", "head": "HEAD"}
    repo.write({"cases.jsonl": json.dumps(case | {"bugs": [{"path": "d.csv", "lines": [1, 1]}]})})
    run = bench("--cases", "cases.jsonl")
    assert (run.exit_code, "no scan reviews d.csv (data file)" in run.stderr) == (2, True)


def test_a_label_on_an_empty_file_is_refused(bench, repo):
    repo.change({}, {"a.py": "x = 1\n", "empty.py": ""})
    case = {"id": "a", "repo": ".", "base": "master", "head": "HEAD"}
    repo.write({"cases.jsonl": json.dumps(case | {"bugs": [{"path": "empty.py", "lines": 1}]})})
    run = bench("--cases", "cases.jsonl")
    assert (run.exit_code, "empty.py" in run.stderr) == (2, True)
