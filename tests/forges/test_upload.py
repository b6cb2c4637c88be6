import pytest

from brunt.forges.github import upload as uploading
from brunt.report import sarif

BAD = "def run(text):\n    return eval(text)\n"
BRANCH, PULL = "refs/heads/change", "refs/pull/1/head"
RULES = ("--provider", "rules")


@pytest.fixture(autouse=True)
def pull_request(repo, github):
    repo.change({"old/a.py": BAD}, {"new/b.py": BAD})
    github.add_pull("change")


@pytest.fixture
def file(tmp_path):
    return tmp_path / "out.sarif"


@pytest.fixture
def upload(brunt, file):
    """Runs a scan or an audit, and uploads its report."""

    def run(ref, *command):
        brunt(*command, "-o", file)
        return brunt("upload", file, "--ref", ref)

    return run


def open_alerts(github):
    return [alert["key"][1] for alert in github.alerts if alert["state"] == "open"]


def test_an_audit_tracks_moved_alerts_and_closes_fixed_ones(repo, github, upload, waits):
    assert upload(BRANCH, "audit", *RULES).exit_code == 0
    assert open_alerts(github) == ["new/b.py", "old/a.py"]
    assert waits == [1, 2]
    repo.commit({"old/a.py": "import os\n" * 10 + BAD, "new/b.py": "x = 1\n"})
    assert upload(BRANCH, "audit", *RULES).exit_code == 0
    assert (open_alerts(github), len(github.alerts)) == (["old/a.py"], 2)


def test_in_actions_a_scan_goes_to_the_pull_requests_head(
    github, brunt, file, start_run, monkeypatch
):
    start_run(pull_request=github.pull(1))
    monkeypatch.setenv("GITHUB_REF", "refs/heads/master")
    brunt("scan", *RULES, "-o", file)
    assert brunt("upload", file).exit_code == 0
    (sent,) = github.uploads
    assert (sent["ref"], sent["commit_sha"]) == (PULL, github.sha("change"))


@pytest.mark.parametrize(
    ("ref", "command", "cause"),
    [
        (PULL, ["scan", "master..HEAD"], "is incomplete"),
        (BRANCH, ["scan", "master..HEAD", *RULES], "only part of the branch"),
        (BRANCH, ["audit", "new", *RULES], "only part of the branch"),
        (PULL, ["scan", "--staged", *RULES], "in no commit"),
        (PULL, ["scan", "master..HEAD~", *RULES], "present head"),
        (PULL, ["scan", "HEAD^!", *RULES], "earlier commits"),
        ("refs/heads/master", ["audit", *RULES], "is not on refs/heads/master"),
        ("change", ["audit", *RULES], "--ref refs/heads/BRANCH"),
    ],
)
def test_an_upload_that_could_close_unchecked_alerts_is_refused(
    repo, github, upload, ref, command, cause
):
    repo.commit({"c.py": "x = 1\n"})
    run = upload(ref, *command)
    assert (run.exit_code, github.uploads) == (2, [])
    assert cause in run.stderr


@pytest.mark.parametrize("edit", ["x = 1\n", None])
def test_an_audit_of_uncommitted_work_is_refused(repo, upload, edit):
    repo.write({"old/a.py": edit})
    assert "in no commit" in upload(BRANCH, "audit", *RULES).stderr


def test_a_file_with_findings_cut_is_refused(upload, monkeypatch):
    monkeypatch.setattr(sarif, "MOST_RESULTS", 1)
    assert "1 finding did not fit" in upload(BRANCH, "audit", *RULES).stderr


def test_a_file_over_the_size_limit_is_refused(upload, monkeypatch):
    monkeypatch.setattr(uploading, "MOST_PACKED_BYTES", 100)
    assert "over GitHub's limit" in upload(BRANCH, "audit", *RULES).stderr


@pytest.mark.parametrize(
    "less", [RULES, ["--no-canary"], ["--vectors", "security"], ["--scope", "old"]]
)
def test_a_scan_that_checks_less_leaves_the_full_scans_alerts_open(
    repo, github, model, upload, less
):
    repo.commit({"new/b.py": "def total(price, tax):\n    return price - tax\n"})
    model.flag("price - tax")
    upload(PULL, "scan", "master..HEAD")
    model._flags.clear()
    assert upload(PULL, "scan", "master..HEAD", "--no-cache", *less).exit_code == 0
    assert open_alerts(github) == ["new/b.py"]


def test_an_alert_in_a_file_that_is_now_skipped_must_be_dismissed_first(repo, github, upload):
    upload(BRANCH, "audit", *RULES)
    repo.commit({"brunt.config.yaml": "ignore: [old/]\n"})
    assert "1 open alert (#2 in old/a.py)" in upload(BRANCH, "audit", *RULES).stderr
    github.alerts[1]["state"] = "dismissed"
    assert upload(BRANCH, "audit", *RULES).exit_code == 0


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("notes.yaml", "a: \u202eb\n", "a: b\n"),
        (".env", f"TOKEN=ghp_{'Zx8Qw3Er7Ty1Ui5Op9As2Df6Gh0Jk4Lm8Nb3'}\n", "TOKEN=\n"),
        ("c.py", BAD, ""),
    ],
)
def test_a_fix_closes_its_alert_in_a_file_that_is_read_but_listed_as_skipped(
    repo, github, upload, path, before, after
):
    for text in (before, after):
        repo.commit({path: text})
        assert upload(BRANCH, "audit", *RULES).exit_code == 0
        assert (path in open_alerts(github)) == (text == before)


def test_an_alert_of_a_custom_vector_that_did_not_run_is_not_closed(github, upload):
    upload(BRANCH, "audit", *RULES)
    github.alerts[0]["rule"]["id"] = "tenancy/other"
    assert "1 open alert (#1 in" in upload(BRANCH, "audit", *RULES).stderr


def test_an_audit_that_the_branch_has_outrun_counts_until_a_later_one_is_in(
    repo, brunt, upload, tmp_path
):
    older = tmp_path / "older.sarif"
    brunt("audit", *RULES, "-o", older)
    repo.commit({"c.py": BAD})
    assert brunt("upload", older, "--ref", BRANCH).exit_code == 0
    upload(BRANCH, "audit", *RULES)
    assert "the later commit" in brunt("upload", older, "--ref", BRANCH).stderr


@pytest.mark.parametrize(
    ("status", "cause"),
    [
        ({"processing_status": "failed", "errors": ["bad location"]}, "bad location"),
        ({"processing_status": "pending", "errors": None}, "had not processed it after 180 s"),
    ],
)
def test_only_a_processed_upload_is_a_success(github, upload, status, cause):
    github.processing = [status]
    github.fail("GET .*/sarifs/", 404)
    run = upload(BRANCH, "audit", *RULES)
    assert run.exit_code == 2
    assert cause in run.stderr


@pytest.mark.parametrize("text", ["", "[]", '{"runs": []}', '{"runs": [{"results": []}]}'])
def test_a_file_that_brunt_did_not_write_is_refused(brunt, file, text):
    file.write_text(text)
    assert "is not SARIF as brunt writes it" in brunt("upload", file, "--ref", PULL).stderr


@pytest.mark.parametrize(
    ("ref", "command"), [(BRANCH, ["audit"]), (PULL, ["scan", "master..HEAD"])]
)
def test_a_token_that_sees_no_commits_uploads_only_while_no_alert_is_open(
    github, upload, ref, command
):
    github.fail(r"/git/ref/|/pulls/", 404, times=2)
    assert upload(ref, *command, *RULES).exit_code == 0
    again = upload(ref, *command, *RULES)
    assert (again.exit_code, len(github.uploads)) == (2, 1)
    assert "Let the token read" in again.stderr
