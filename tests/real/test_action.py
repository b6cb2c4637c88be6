import base64
import json
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.action import ACTION, ROOT, Runner
from tests.support.github import REPOSITORY, TOKEN, FakeGitHub
from tests.support.repo import Repo
from tests.support.tools import TOOLS, tool

pytestmark = pytest.mark.real

GOOD = "def total(price, tax):\n    return price + tax\n"
BAD = GOOD.replace("+", "-")
EXAMPLES = sorted((ROOT / "examples").glob("*.yml"))


@pytest.fixture
def github(repo):
    repo.change({"a.py": GOOD}, {"a.py": BAD})
    with FakeGitHub(repo) as running:
        running.add_pull("change")
        yield running


@pytest.fixture
def runner(github, model, tmp_path, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    model.flag("price - tax")
    runner = Runner(tmp_path / "runner", github)
    runner.venv = sys.prefix
    return runner


@pytest.fixture
def on_pull_request(repo, github, runner, tmp_path_factory):
    """Runs the action as after a plain actions/checkout: the merge commit alone."""

    def run(event=None, fork=REPOSITORY, **inputs):
        repo.git("switch", "-q", "--detach", "master")
        repo.git("merge", "-q", "--no-ff", "change")
        repo.git("update-ref", "refs/pull/1/merge", "HEAD")
        repo.git("switch", "-q", "change")
        clone = Repo.create(tmp_path_factory.mktemp("job") / "work")
        clone.git("remote", "add", "origin", repo.path.as_uri())
        clone.git("fetch", "-q", "--depth=1", "origin", "refs/pull/1/merge")
        clone.git("switch", "-q", "--detach", "FETCH_HEAD")
        pull = github.pull(1)
        pull["head"]["repo"] = {"full_name": fork}
        event = {"action": "synchronize", "pull_request": pull, **(event or {})}
        job = runner.run(clone.path, "pull_request", event, **{"anthropic_api_key": "x", **inputs})
        assert clone.git("status", "--porcelain", "--ignored") == ""
        assert TOKEN not in job.log + job.summary + (clone.path / ".git/config").read_text()
        return job

    return run


def test_it_installs_itself_and_imports_nothing_from_the_checkout(
    repo, github, runner, on_pull_request, monkeypatch
):
    shadows = ("brunt.py", "pip.py", "venv.py", "click.py", "sitecustomize.py", "setup.py")
    repo.git("switch", "-q", "master")
    repo.commit(dict.fromkeys(shadows, "raise SystemExit('the checkout ran')\n"))
    repo.commit({"a.py": f"import os\nimport re\n{GOOD}"})
    repo.git("switch", "-q", "change")
    repo.commit({"a.py": GOOD + BAD.replace("total", "net")})
    monkeypatch.setenv("PYTHONPATH", ".")
    runner.venv = None
    job = on_pull_request(upload="true")
    assert (job.failed, job.outputs["exit-code"]) == (True, "1"), job.log
    assert [each["line"] for each in github.review_comments] == [4]
    assert [each["ref"] for each in github.uploads] == ["refs/pull/1/head"]
    assert "brunt FAILED" in job.summary


def test_the_next_push_pays_only_for_what_changed(repo, github, model, on_pull_request):
    on_pull_request()
    paid = len(model.prompts)
    repo.commit({"logo.png": b"\x89PNG\0"})
    job = on_pull_request()
    assert json.loads(Path(job.outputs["json"]).read_text())["usage"]["cached_answers"] > 0
    assert len(model.prompts) - paid < paid
    assert (len(github.reviews), len(github.comments)) == (1, 1)


def test_the_label_trusts_one_commit(repo, github, on_pull_request):
    repo.commit({"a.py": BAD.replace("- tax", "- tax  # brunt: ignore tax is a refund")})
    github.permissions["ann"] = "write"
    by_ann = {"sender": {"login": "ann"}}
    assert on_pull_request().failed
    job = on_pull_request({"action": "labeled", "label": {"name": "brunt:trust"}, **by_ann})
    assert not job.failed, job.log
    repo.commit({"b.py": "x = 1\n"})
    assert on_pull_request(by_ann).failed


def test_a_fork_without_a_key_fails_and_says_why(github, on_pull_request):
    github.read_only = True
    job = on_pull_request(fork="ann/shop", anthropic_api_key="", upload="true")
    assert (job.failed, job.outputs["exit-code"], github.uploads) == (True, "3", [])
    assert "No model is available" in job.summary


def test_a_forks_token_does_not_fail_a_clean_scan(github, on_pull_request):
    github.read_only = True
    job = on_pull_request(fork="ann/shop", provider="rules", upload="true")
    assert not job.failed, job.log
    assert "brunt PASSED" in job.summary


def test_inputs_stay_data(on_pull_request):
    job = on_pull_request(args="--vectors\n$(touch${IFS}x)*")
    assert (job.failed, job.outputs["exit-code"]) == (True, "2")
    assert "no vector '$(touch${ifs}x)*'" in job.log
    assert "nothing was reviewed" in job.summary
    assert "true or false" in on_pull_request(comment="yes").log


def test_an_audit_goes_to_its_branch(repo, github, runner):
    inputs = {"command": "audit", "upload": "true", "fail_on": "never", "anthropic_api_key": "x"}
    job = runner.run(repo.path, "schedule", {"ref": "refs/heads/change"}, **inputs)
    assert not job.failed, job.log
    assert [(each["ref"], each["state"]) for each in github.alerts] == [
        ("refs/heads/change", "open")
    ]


@pytest.mark.parametrize("is_github", [True, False])
def test_a_fetch_offers_the_token_only_to_github(repo, github, runner, monkeypatch, is_github):
    offered = []

    def ask_for_a_password(method, target, headers, body):
        offered.append(headers.get("authorization"))
        return 401, {}, {"www-authenticate": 'Basic realm="git"'}

    monkeypatch.setenv("GIT_TERMINAL_PROMPT", "0")
    with FakeGitHub(repo) as origin:
        origin.answer = ask_for_a_password
        runner.server_url = origin.url if is_github else github.url
        repo.git("remote", "add", "origin", f"{origin.url}/{REPOSITORY}")
        pull = github.pull(1) | {"head": {"sha": "f" * 40}}
        assert runner.run(repo.path, "pull_request_target", {"pull_request": pull}).failed
    login = "Basic " + base64.b64encode(f"x-access-token:{TOKEN}".encode()).decode()
    assert set(offered) == ({None, login} if is_github else {None})


def test_actionlint_passes_the_examples_and_the_actions_steps(repo):
    """It reads only an action's interface, so the steps go to it as a workflow's too."""
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}
    workflows = {
        "steps.yml": yaml.dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"a": job}})
    }
    for example in EXAMPLES:
        text = workflows[example.name] = example.read_text()
        workflows[f"local-{example.name}"] = text.replace(f"OWNER/brunt@{'0' * 40}", "./")
    repo.write({f".github/workflows/{name}": text for name, text in workflows.items()})
    repo.write({"action.yml": (ROOT / "action.yml").read_text()})
    shellcheck = TOOLS / "shellcheck" / "bin" / "shellcheck"
    assert shellcheck.exists(), "Install it with: .ci/install-github-tools"
    command = [tool("actionlint"), "-shellcheck", shellcheck]
    done = subprocess.run(command, cwd=repo.path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_zizmor_passes_the_examples_and_the_action():
    zizmor = Path(sys.executable).with_name("zizmor")
    command = [zizmor, "--offline", "--strict-collection", "--persona=pedantic"]
    done = subprocess.run(
        [*command, ROOT / "action.yml", *EXAMPLES], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("name", ["issue_comment", "workflow_run", "workflow_dispatch", "schedule"])
def test_other_events_review_their_pull_request_or_fail(repo, github, runner, tmp_path, name):
    """The default branch alone is checked out, and the head is on no branch, as a fork's is."""
    head = github.pull(1)["head"]["sha"]
    repo.git("update-ref", "refs/pull/1/head", head)
    repo.git("switch", "-q", "master")
    repo.git("config", "transfer.hideRefs", "refs/heads/change")
    repo.git("clone", "-q", "--depth=1", repo.path.as_uri(), str(tmp_path / "work"))
    event = {"repository": {"default_branch": "master"}} | {
        "issue_comment": {"issue": {"number": 1, "pull_request": {"url": "pulls/1"}}},
        "workflow_run": {"workflow_run": {"head_sha": head, "pull_requests": []}},
    }.get(name, {})
    args = "--pr-comment --pr-number 1" if name == "workflow_dispatch" else ""
    job = runner.run(tmp_path / "work", name, event, args=args, anthropic_api_key="x")
    assert job.outputs["exit-code"] == ("2" if name == "schedule" else "1"), job.log
    assert len(github.review_comments) == (name in ("issue_comment", "workflow_dispatch"))
