import json
import re

import pytest
from hypothesis import given

from brunt.forges.github import runner
from brunt.forges.github.event import ActionsEvent
from brunt.repo.git import Git
from tests.support.reports import finding, markup, report, report_full_of

BAD = "def run(text):\n    return eval(text)\n"
RULES = ("scan", "--provider", "rules", "--format", "json")
NO_COMMIT = "0" * 40


@pytest.fixture
def pull(repo, github):
    repo.change({"a.py": "x = 1\n"}, {"a.py": f"x = 1\n{BAD}"})
    return github.pull(github.add_pull("change"))


@pytest.mark.parametrize("given_range", [[], ["master..HEAD"], ["master"], ["HEAD^!"]])
def test_lines_are_the_heads_when_the_merge_is_checked_out(
    repo, github, pull, start_run, brunt, given_range
):
    repo.git("switch", "-q", "master")
    repo.commit({"a.py": "import os\n" * 5 + "x = 1\n", "b.py": BAD})
    repo.git("switch", "-q", "--detach")
    repo.git("merge", "-q", "change")
    start_run(pull_request=github.pull(1))
    run = brunt(*RULES, "--pr-comment", *given_range)
    assert run.places == [("a.py", 3)]
    assert [each["line"] for each in github.review_comments] == [3]
    assert "::error" not in run.stderr


def test_a_forks_results_reach_stdout_the_job_summary_and_annotations(
    github, pull, start_run, brunt
):
    summary, github.read_only = start_run(pull_request=pull), True
    run = brunt(*RULES, "--pr-comment")
    assert (run.exit_code, run.places) == (1, [("a.py", 3)])
    assert "`a.py:3` **High:**" in summary.read_text()
    assert "\n::error file=a.py,line=3,endLine=3,title=brunt%3A high" in run.stderr
    assert re.search("^::warning .*403", run.stderr, re.MULTILINE)


def test_with_an_empty_key_the_run_says_that_it_did_not_review(
    github, pull, start_run, brunt, monkeypatch
):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "")
    summary = start_run(pull_request=pull)
    github.fail(".", 403, times=20)
    run = brunt("scan", "--pr-comment", "--format", "sarif")
    assert run.exit_code == 3
    assert not json.loads(run.stdout)["runs"][0]["invocations"][0]["executionSuccessful"]
    assert "### Not reviewed" in summary.read_text()
    assert re.search("^::error title=brunt%3A INCOMPLETE::.*Not reviewed: a.py", run.stderr, re.M)


def test_a_missing_token_stops_the_scan_before_it_costs(pull, model, start_run, brunt, monkeypatch):
    start_run(pull_request=pull)
    monkeypatch.delenv("GITHUB_TOKEN")
    assert (brunt("scan", "--pr-comment").exit_code, model.prompts) == (2, [])


def test_each_event_gives_its_range(repo, pull):
    repo.git("update-ref", "refs/remotes/origin/master", "master")
    git, base, head = Git(repo.path, {}), pull["base"]["sha"], pull["head"]["sha"]
    push = {"after": head, "ref": "refs/heads/x", "repository": {"default_branch": "master"}}
    first = push | {"before": NO_COMMIT, "ref": "refs/heads/master"}
    expected = [
        ({"pull_request": pull, "before": head, "after": head}, f"{base}..{head}"),
        ({"merge_group": {"base_sha": base, "head_sha": head}}, f"{base}..{head}"),
        (push | {"before": base}, f"{base}..{head}"),
        (push | {"before": NO_COMMIT}, f"refs/remotes/origin/master..{head}"),
        (push | {"before": "f" * 40}, f"refs/remotes/origin/master..{head}"),
        (first, f"{git.empty_tree()}..{head}"),
        ({"schedule": "0 0 * * *"}, None),
    ]
    assert [(event, ActionsEvent(**event).range(git)) for event, _ in expected] == expected


def test_what_the_user_names_wins_over_the_event(repo, pull, start_run, brunt):
    start_run(pull_request=pull)
    assert brunt(*RULES, "--staged").report["files"] == []
    assert brunt(*RULES, "HEAD..HEAD").report["files"] == []


@pytest.mark.parametrize(
    ("action", "label", "permission", "exit_code"),
    [
        ("labeled", "brunt:trust", "write", 0),
        ("labeled", "brunt:trust", "read", 1),
        ("labeled", "brunt:trust", None, 1),
        ("labeled", "docs", "admin", 1),
        ("unlabeled", "brunt:trust", "admin", 1),
        ("synchronize", None, "admin", 1),
    ],
)
def test_only_a_maintainer_adding_the_label_trusts_the_change(
    repo, github, start_run, brunt, action, label, permission, exit_code
):
    repo.change({}, {"a.py": BAD.replace("eval(text)", "eval(text)  # brunt: ignore it is ours")})
    pull = github.pull(github.add_pull("change")) | {"labels": [{"name": "brunt:trust"}]}
    github.permissions["ann"] = permission
    github.fail("permission", 403, times=permission is None)
    added = label and {"name": label}
    start_run(action=action, label=added, sender={"login": "ann"}, pull_request=pull)
    assert brunt(*RULES, "--trust-label", "brunt:trust").exit_code == exit_code


@given(markup)
def test_no_text_breaks_out_of_its_annotation(text):
    lines = list(runner.annotations(report_full_of(text)))
    assert len(lines) == 2
    for line in lines:
        assert re.fullmatch(r"::error ((file|line|endLine|title)=[^,:]*,?){1,4}::[^\r\n]*", line)
        assert "##[" not in line


def test_a_failure_is_annotated_before_findings_use_up_githubs_ten_errors():
    many = report(*(finding(line=line) for line in range(1, 30)), status="incomplete")
    lines = list(runner.annotations(many))
    assert len(lines) == 10
    assert "INCOMPLETE" in lines[0]


def test_the_job_summary_fits_beside_what_the_step_wrote_before(tmp_path):
    file = tmp_path / "summary.md"
    file.write_text("x" * (runner.SUMMARY_BYTES - 5000))
    runner.add_job_summary(report(*(finding(line=line) for line in range(1, 300))), file, {})
    assert file.stat().st_size <= runner.SUMMARY_BYTES
    assert "\n## brunt FAILED: 299 findings" in file.read_text()
