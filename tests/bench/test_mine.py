import json
import subprocess

import pytest

from brunt.repo.git import Git

GOOD = "def total(items):\n    # Adds them up.\n    return sum(items)\n"
LAST = "def last(items):\n    check(items, 'it must not be empty')\n    return items[len(items)]\n"
BUGGY = f"{GOOD}\n\n{LAST}"
FIXED = BUGGY.replace("len(items)]", "len(items) - 1]")


@pytest.fixture
def culprit(repo):
    repo.commit({"app.py": GOOD})
    repo.commit({"app.py": BUGGY}, "Add last")
    return repo.git("rev-parse", "HEAD").strip()


def mined(brunt, *args):
    return [json.loads(line) for line in brunt("bench", "mine", *args).stdout.splitlines()]


def test_a_fix_labels_the_lines_as_they_stood_in_the_change_that_wrote_them(brunt, repo, culprit):
    def shifted(text):
        return "import os\n\n\n" + text.replace("    ", "\t")

    repo.git("config", "blame.ignoreRevsFile", "missing")
    repo.commit({"app.py": shifted(BUGGY)}, "Use tabs")
    repo.commit({"app.py": None, "näive app.py": shifted(BUGGY)}, "New name")
    fix = {"näive app.py": shifted(FIXED), "tests/test_app.py": "x = 1\n", "CHANGES.md": "Fixed\n"}
    repo.commit(fix, "Fix crash in last")
    (case,) = mined(brunt)
    assert (case["head"], case["base"]) == (culprit, repo.git("rev-parse", f"{culprit}^").strip())
    summary = {"vector": "correctness", "summary": "Fix crash in last"}
    assert case["bugs"] == [{"path": "app.py", "lines": [8, 8], **summary}]


@pytest.mark.parametrize(
    ("files", "subject", "reason"),
    [
        ({"app.py": FIXED}, "Add a prefix to the fixture", "looked at 0"),
        ({"app.py": FIXED}, "Fix lint warnings", "style or upkeep"),
        ({"app.py": BUGGY.replace("Adds", "Sums")}, "Fix it", "comments"),
        ({"app.py": BUGGY.replace("must not be", "cannot be")}, "Fix it", "wording"),
        ({"app.py": BUGGY + "    extra()\n"}, "Fix it", "mainly adds"),
        ({"app.py": FIXED, "other.py": "x = 1\n"}, "Fix it", "several code files"),
        ({"app.py": FIXED.replace("sum(", "max(")}, "Fix it", "several changes"),
        ({"app.py": BUGGY.replace("sum(", "max(")}, "Fix it", "first commit"),
        ({"app.py": FIXED + "x = 1\n" * 30}, "Fix it", "too large"),
    ],
)
def test_a_doubtful_fix_is_left_out_with_its_reason(brunt, repo, culprit, files, subject, reason):
    repo.commit(files, subject)
    run = brunt("bench", "mine")
    assert (run.exit_code, run.stdout, reason in run.stderr) == (0, "", True)


def test_a_change_that_only_touched_the_faulty_line_is_not_blamed(brunt, repo, culprit):
    repo.commit({"app.py": BUGGY.replace("return items[", "return 2 * items[")}, "Double it")
    repo.commit({"app.py": FIXED.replace("return items[", "return 2 * items[")}, "Fix last")
    assert "looks older" in brunt("bench", "mine").stderr


def test_a_change_that_only_moved_the_faulty_line_is_not_blamed(brunt, repo):
    repo.commit({"README.md": "Hello\n"})
    repo.commit({"app.py": f"n = 1\n{GOOD}"})
    repo.commit({"app.py": f"{GOOD}n = 1\n"})
    repo.commit({"app.py": f"{GOOD}n = 0\n"}, "Fix the count")
    assert "looks older" in brunt("bench", "mine").stderr


def test_a_submodule_with_a_name_like_code_is_passed_over(brunt, repo, culprit):
    for digit in "12":
        repo.git("update-index", "--add", "--cacheinfo", f"160000,{digit * 40},build.sh")
        repo.git("commit", "-qm", "Fix the build")
    assert brunt("bench", "mine").exit_code == 0


def test_mining_into_a_file_keeps_its_lines_and_gives_cases_that_run(brunt, repo, culprit, model):
    repo.commit({"app.py": FIXED}, "Fix an XSS")
    own = json.dumps({"id": "own", "repo": "..", "base": "HEAD~1", "head": "HEAD"})
    repo.write({"data/cases.jsonl": own})
    for _ in range(2):
        brunt("bench", "mine", "-o", "data/cases.jsonl")
    first, second = (repo.path / "data/cases.jsonl").read_text().splitlines()
    assert (first, json.loads(second)["repo"]) == (own, "..")
    assert json.loads(second)["bugs"][0]["vector"] == "security"
    model.flag("items[len(items)]")
    options = ("--runs", 1, "--no-canary", "--format", "json")
    report = brunt("bench", "run", "--cases", "data/cases.jsonl", *options).report
    assert report["variants"][0]["scores"]["recall"] == 1


def test_only_blame_takes_a_process_for_each_fix(brunt, repo, culprit, monkeypatch):
    for number in range(8):
        repo.commit({f"m{number}.py": f"size = {number} + 1\n"}, "Add a module")
        repo.commit({f"m{number}.py": f"size = {number} - 1\n"}, "Fix the size")
    started, start = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda c, **k: started.append(c) or start(c, **k))
    assert len(mined(brunt)) == 8
    assert sum("blame" in command for command in started) == 8 >= len(started) - 8 - 2
    assert [case["bugs"][0]["path"] for case in mined(brunt, "--limit", 1)] == ["m7.py"]


def test_git_settings_from_the_environment_still_apply(repo):
    given = {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "our.own", "GIT_CONFIG_VALUE_0": "kept"}
    git = Git(repo.path, given).with_settings({"core.quotePath": "false"})
    assert [git.line("config", key) for key in ("our.own", "core.quotePath")] == ["kept", "false"]
