"""The action and the example workflows, run by act."""

import base64
import re

import pytest
import yaml

from tests.support.action import ROOT, Runner
from tests.support.github import REPOSITORY, TOKEN, FakeGitHub

pytestmark = pytest.mark.real

GOOD = "def total(price, tax):\n    return price + tax\n"
BAD = GOOD.replace("+", "-")
TRUST = {"name": "brunt:trust"}
MASTER = "refs/heads/master"


@pytest.fixture
def github(repo):
    repo.change({"a.py": GOOD}, {"a.py": BAD})
    with FakeGitHub(repo) as running:
        running.add_pull("change")
        running.permissions["ann"] = "write"
        yield running


@pytest.fixture
def runner(github, model, tmp_path, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    model.flag("price - tax")
    return Runner(tmp_path / "runner", github)


def merged(repo, ref, how):
    """Puts the change on top of master, under `ref`."""
    repo.git("switch", "-q", "--detach", "master")
    repo.git("merge", "-q", "--no-commit", how, "change")
    repo.commit(message="Merge")
    repo.git("update-ref", ref, "HEAD")
    repo.git("switch", "-q", "change")
    return ref


def hide_branch(repo):
    """As a fork's head is, which only the pull request's own ref holds."""
    repo.git("update-ref", "refs/pull/1/head", "change")
    repo.git("config", "transfer.hideRefs", "refs/heads/change")


def pull_request(github, source=REPOSITORY, labels=(), **fields):
    pull = github.pull(1) | {"labels": list(labels)}
    pull["head"]["repo"] = {"full_name": source}
    event = {"action": "synchronize", "number": 1, "sender": {"login": "ann"}, **fields}
    ref = merged(github.repo, "refs/pull/1/merge", "--no-ff")
    return "pull_request", event | {"pull_request": pull}, ref


def merge_group(github):
    base = github.sha("master")
    ref = merged(github.repo, f"refs/heads/gh-readonly-queue/master/pr-1-{base}", "--squash")
    hide_branch(github.repo)
    group = {"base_sha": base, "head_sha": github.sha(ref), "head_ref": ref}
    return "merge_group", {"action": "checks_requested", "merge_group": group}, ref


def comment(login, body):
    event = {"action": "created", "issue": {"number": 1, "pull_request": {"url": "pulls/1"}}}
    return "issue_comment", event | {"comment": {"body": body, "user": {"login": login}}}, MASTER


def test_the_example_installs_brunt_and_imports_nothing_from_the_checkout(repo, github, runner):
    shadows = ("brunt.py", "pip.py", "venv.py", "click.py", "sitecustomize.py", "setup.py")
    repo.git("switch", "-q", "master")
    repo.commit(dict.fromkeys(shadows, "raise SystemExit('the checkout ran')\n"))
    repo.commit({"a.py": f"import os\nimport re\n{GOOD}"})
    repo.git("switch", "-q", "change")
    repo.commit({"a.py": GOOD + BAD.replace("total", "net")})
    runner.env["PYTHONPATH"] = "."
    runner.install_for_real()
    job = runner.example("pull-request.yml", *pull_request(github))
    assert job.failed
    assert "brunt FAILED" in job.summary, job.log
    assert [each["line"] for each in github.review_comments] == [4]


def test_the_next_push_pays_only_for_what_changed(repo, github, model, runner):
    job = runner.action(*pull_request(github), upload="true")
    assert (job.failed, job.outputs["exit-code"]) == (True, "1"), job.log
    assert [each["ref"] for each in github.uploads] == ["refs/pull/1/head"]
    paid = len(model.prompts)
    repo.commit({"logo.png": b"\x89PNG\0"})
    assert runner.action(*pull_request(github)).report["usage"]["cached_answers"] > 0
    assert len(model.prompts) - paid < paid
    assert (len(github.reviews), len(github.comments)) == (1, 1)


def test_the_label_trusts_one_commit_through_to_the_merge_queue(repo, github, runner):
    def passes(event):
        job = runner.example("pull-request.yml", *event)
        assert ("brunt FAILED" if job.failed else "brunt PASSED") in job.summary, job.log
        return not job.failed

    repo.commit({"a.py": BAD.replace("- tax", "- tax  # brunt: ignore tax is a refund")})
    assert not passes(merge_group(github))
    assert (github.comments, github.reviews) == ([], [])
    assert passes(pull_request(github, labels=[TRUST], action="labeled", label=TRUST))
    assert passes(pull_request(github, labels=[TRUST], action="labeled", label={"name": "bug"}))
    assert passes(merge_group(github))
    repo.commit({"b.py": "x = 1\n"})
    assert not passes(pull_request(github, labels=[TRUST]))


def test_only_the_trust_label_and_the_merge_queue_have_groups_of_their_own(github, runner):
    """act cancels nothing, but it can work out the groups."""
    example = yaml.safe_load((ROOT / "examples" / "pull-request.yml").read_text())
    of_run, of_job = example["concurrency"], example["jobs"]["review"]["concurrency"]
    assert not of_job.get("cancel-in-progress")

    def groups(name, event, ref):
        steps = [{"run": f"echo groups {of_run['group']} {of_job['group']}"}]
        workflow = {"on": name, "jobs": {"a": {"runs-on": "ubuntu-latest", "steps": steps}}}
        log = runner.workflow(yaml.dump(workflow), name, event, ref).log
        return re.search(r"^groups (\S+) (\S+)$", log, re.MULTILINE).groups()

    push, queue = groups(*pull_request(github)), groups(*merge_group(github))
    trust = groups(*pull_request(github, action="labeled", label=TRUST))
    assert groups(*pull_request(github, action="labeled", label={"name": "bug"})) == push
    assert trust[1] == push[1]
    assert len({*push, *queue, *trust}) == 5


def test_the_merge_queue_fetches_what_a_shallow_checkout_lacks(github, runner):
    job = runner.action(*merge_group(github))
    assert job.outputs["exit-code"] == "1", job.log


@pytest.mark.parametrize(
    ("actor", "source", "remedy"),
    [
        ("bob", "bob/shop", "from a branch of this repository"),
        ("dependabot[bot]", REPOSITORY, "Secrets and variables > Dependabot"),
    ],
)
def test_a_run_without_secrets_fails_with_its_remedy(github, runner, actor, source, remedy):
    github.read_only, runner.actor, runner.secrets = True, actor, {}
    job = runner.example("pull-request.yml", *pull_request(github, source))
    assert job.failed
    assert "No model is available" in job.summary, job.log
    assert remedy in job.summary
    assert job.summary.count("secrets") == 1


def test_dependabot_is_reviewed_with_its_own_secret(github, runner):
    runner.actor = "dependabot[bot]"
    job = runner.example("pull-request.yml", *pull_request(github))
    assert len(github.review_comments) == 1, job.log
    assert "Dependabot" not in job.summary


def test_a_forks_token_does_not_fail_a_clean_scan(github, runner):
    github.read_only, runner.secrets = True, {}
    job = runner.action(*pull_request(github, "bob/shop"), provider="rules", upload="true")
    assert not job.failed, job.log
    assert "brunt PASSED" in job.summary


def test_a_comment_starts_a_review_only_with_write_access(repo, github, model, runner):
    hide_branch(repo)
    assert not runner.example("comment.yml", *comment("ann", "Looks fine")).failed
    job = runner.example("comment.yml", *comment("bob", "brunt: review"))
    assert job.failed
    assert "takes write access" in job.log
    assert not model.prompts
    job = runner.example("comment.yml", *comment("ann", "brunt: review"))
    assert len(github.review_comments) == 1, job.log


def test_inputs_stay_data(github, runner):
    job = runner.action(*pull_request(github), args="--vectors\n$(touch${IFS}x)*")
    assert (job.failed, job.outputs["exit-code"]) == (True, "2")
    assert "no vector '$(touch${ifs}x)*'" in job.log
    assert "nothing was reviewed" in job.summary
    assert "true or false" in runner.action(*pull_request(github), comment="yes").log


def test_an_audit_goes_to_its_branch(github, runner):
    job = runner.example("audit.yml", "schedule", {}, "refs/heads/change")
    assert not job.failed, job.log
    assert [(each["ref"], each["state"]) for each in github.alerts] == [
        ("refs/heads/change", "open")
    ]


@pytest.mark.parametrize("is_github", [True, False])
def test_a_fetch_offers_the_token_only_to_github(repo, github, runner, is_github):
    offered = []

    def ask_for_a_password(method, target, headers, body):
        offered.append(headers.get("authorization"))
        return 401, {}, {"www-authenticate": 'Basic realm="git"'}

    with FakeGitHub(repo) as origin:
        origin.answer = ask_for_a_password
        runner.env["GIT_TERMINAL_PROMPT"] = "0"
        runner.env["GITHUB_SERVER_URL"] = origin.url if is_github else github.url
        move = f"git remote set-url origin {origin.url}/{REPOSITORY}"
        assert runner.action(*pull_request(github), before=move).failed
    login = "Basic " + base64.b64encode(f"x-access-token:{TOKEN}".encode()).decode()
    assert set(offered) == ({None, login} if is_github else {None})


@pytest.mark.parametrize("name", ["workflow_run", "workflow_dispatch", "schedule"])
def test_other_events_review_their_pull_request_or_fail(repo, github, runner, name):
    hide_branch(repo)
    event = {"repository": {"default_branch": "master"}}
    if name == "workflow_run":
        event[name] = {"head_sha": github.sha("change"), "pull_requests": []}
    args = "--pr-comment --pr-number 1" if name == "workflow_dispatch" else ""
    job = runner.action(name, event, MASTER, args=args)
    assert job.outputs["exit-code"] == ("2" if name == "schedule" else "1"), job.log
    assert len(github.review_comments) == (name == "workflow_dispatch")
