"""--trace, and paths that work from the current folder."""

import json
import os

import pytest

import brunt
from tests.support.scanning import run_brunt

LIBRARY = "DB_PASSWORD = 'Zq8xWv71newpw'\n\n\ndef find_user(name):\n    return None\n"


@pytest.fixture(autouse=True)
def change(repo):
    repo.change({"lib/store.py": LIBRARY}, {"src/app.py": "def greet():\n    return faulty()\n"})


def texts(folder, pattern="*.txt"):
    return [path.read_text("utf-8") for path in sorted(folder.glob(f"*/{pattern}"))]


def test_it_holds_each_request_look_up_and_answer_and_no_secret(repo, model, scan):
    model.flag("faulty")
    model.lookups = [{"kind": "read", "text": "", "path": "lib/store.py", "line": 1}]
    sent = scan("--trace", "why").report["usage"]["requests"]
    folder = repo.path / "why"
    assert len(texts(folder, "*-request.txt")) == len(texts(folder, "*-answer.txt")) == sent
    assert any(json.loads(each).get("lookups") for each in texts(folder, "*-answer.txt"))
    everything = "".join(texts(folder))
    assert all(line in everything for each in model.asked("review") for line in each.split("\n"))
    assert "What this turn adds to 000" in everything
    assert "def find_user" in everything
    assert "Zq8xWv71newpw" not in everything
    assert os.environ["ANTHROPIC_API_KEY"] not in everything


def test_it_overwrites_nothing_and_stays_out_of_git(repo, model, scan):
    scan("--trace", "src")
    first = texts(repo.path / "src")
    assert "The trace lacks" in scan("--trace", "src").stderr
    assert first
    assert set(first) <= set(texts(repo.path / "src"))
    assert not repo.git("status", "--porcelain")


@pytest.mark.parametrize("name", ["src/app.py", "src/app.py/below", "link", "link/below"])
def test_a_file_or_a_link_is_refused_before_anything_is_sent(repo, model, scan, name):
    (repo.path / "link").symlink_to(repo.path / "lib")
    assert scan("--trace", name).exit_code == 2
    assert not model.asked("review")


def test_python_callers_can_trace_too(repo, model):
    brunt.scan("master..HEAD", repo=repo.path, trace="why")
    assert texts(repo.path / "why", "*-review-answer.txt")


def test_a_failed_attempt_is_kept_with_its_answer_masked(repo, scan, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "made-up-0123456789")
    monkeypatch.setenv("BRUNT_COMMAND", "echo no JSON made-up-0123456789")
    assert scan("--provider", "command", "--retries", 0, "--trace", "why").exit_code != 0
    assert texts(repo.path / "why", "*-failure.txt")
    assert "no JSON" in texts(repo.path / "why", "*-answer.txt")[0]
    assert "made-up-0123456789" not in "".join(texts(repo.path / "why"))


@pytest.mark.parametrize(("folder", "path"), [("src", "app.py"), ("lib", "../src/app.py")])
def test_text_gives_paths_from_the_current_folder(repo, model, folder, path):
    model.flag("faulty")
    result = run_brunt(repo.path / folder, "scan", "master..HEAD", "-o", "report.json")
    assert f"\n{path}:2: " in f"\n{result.stdout}"
    report = json.loads((repo.path / folder / "report.json").read_text())
    assert report["findings"][0]["path"] == "src/app.py"
