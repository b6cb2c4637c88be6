import pytest

from tests.support.repo import Repo
from tests.support.scanning import run_brunt

BAD = "def run(text):\n    return eval(text)\n"
RULES = ("scan", "--provider", "rules", "--format", "json")
REVIEWED = {"a.py": "reviewed"}


@pytest.fixture
def source(repo):
    return repo.change({"a.py": "x = 1\n"}, {"a.py": BAD})


@pytest.fixture
def clone(source, tmp_path):
    def make(*options):
        source.git("clone", "-q", *options, source.path.as_uri(), str(tmp_path / "clone"))
        return Repo(tmp_path / "clone")

    return make


def scan_in(repo, *args):
    return run_brunt(repo.path, *RULES, *args)


def is_refused(run, words):
    return (run.exit_code, run.stdout, words in run.stderr) == (2, "", True)


@pytest.mark.parametrize("dirty", [{}, {"b.py": "y = 1\n"}])
@pytest.mark.parametrize("branch", ["change", "origin/main"])
def test_a_branch_fetched_alone_is_not_its_own_base(source, tmp_path, branch, dirty):
    copy = Repo.create(tmp_path / "copy")
    copy.git("fetch", "-q", str(source.path), "change")
    copy.git("switch", "-qc", branch, "FETCH_HEAD")
    copy.write(dirty)
    assert is_refused(scan_in(copy), "Cannot tell the default branch")


def test_a_branch_pulled_into_master_is_not_its_own_base(source, tmp_path):
    copy = Repo.create(tmp_path / "copy")
    copy.git("pull", "-q", str(source.path), "change")
    assert is_refused(scan_in(copy), "Cannot tell the default branch")


@pytest.mark.parametrize("options", [(), ("--single-branch",), ("--depth=1",)])
@pytest.mark.parametrize("switch", [("change",), ("--detach",), ("-c", "other")])
def test_a_remotes_head_that_is_the_feature_branch_is_no_base(clone, options, switch):
    copy = clone(*options)
    copy.git("switch", "-q", *switch)
    assert is_refused(scan_in(copy), "the default branch")


@pytest.mark.parametrize("remote", ["origin", "company"])
@pytest.mark.parametrize("kind", ["tag", "branch"])
def test_no_ref_shadows_the_remotes_default_branch(source, clone, remote, kind):
    source.git("switch", "-q", "master")
    copy = clone("--origin", remote, "--branch=change")
    copy.git("switch", "-q", "--detach")
    for name in ("master", "HEAD", "main"):
        copy.git(kind, f"{remote}/{name}", "HEAD")
    assert scan_in(copy).states == REVIEWED
    for name in ("master..HEAD", "main..HEAD", "master", "master~0..HEAD"):
        assert is_refused(scan_in(copy, f"{remote}/{name}"), f"refs/remotes/{remote}/ma")
    assert scan_in(copy, f"refs/remotes/{remote}/master..HEAD").states == REVIEWED


def test_a_tag_does_not_shadow_a_local_branch(source):
    source.git("tag", "master", "HEAD")
    assert scan_in(source).states == REVIEWED
    assert is_refused(scan_in(source, "master..HEAD"), "ambiguous")


@pytest.mark.parametrize("branch", ["master", "work"])
def test_a_first_repositorys_uncommitted_work_is_reviewed(repo, branch):
    repo.commit({"a.py": "x = 1\n"})
    repo.git("branch", "-M", branch)
    repo.write({"a.py": BAD})
    assert scan_in(repo).places == [("a.py", 2)]


@pytest.mark.parametrize("variable", ["CI", "GITLAB_CI", "TF_BUILD", "JENKINS_URL"])
@pytest.mark.parametrize("left_over", [{}, {"build.py": "y = 1\n"}])
def test_in_ci_only_a_named_change_may_be_empty(source, monkeypatch, variable, left_over):
    source.git("switch", "-q", "master")
    source.write(left_over)
    monkeypatch.setenv(variable, "false")
    assert scan_in(source).exit_code == 0
    monkeypatch.setenv(variable, "True")
    assert is_refused(scan_in(source), "in CI that is no pass")
    assert scan_in(source, "HEAD").exit_code == 0


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "change"),
        ("SYSTEM_PULLREQUEST_TARGETBRANCH", "refs/heads/change"),
    ],
)
def test_ci_names_the_base(source, monkeypatch, variable, value):
    source.git("switch", "-qc", "next")
    source.commit({"b.py": "y = 1\n"})
    monkeypatch.setenv("CI", "true")
    monkeypatch.setenv(variable, value)
    assert scan_in(source).states == {"b.py": "reviewed"}
    monkeypatch.setenv(variable, "gone")
    assert is_refused(scan_in(source), "lacks the base branch 'gone'")


@pytest.fixture
def stale(source, clone):
    """Its master lacks the commit that origin/master has, and that `work` starts from."""
    source.git("switch", "-q", "master")
    copy = clone()
    source.git("merge", "-q", "change")
    copy.git("fetch", "-q")
    copy.git("switch", "-qc", "work", "origin/master")
    return copy


@pytest.mark.parametrize("spec", ["master..HEAD", "master...work", "master"])
def test_a_stale_local_branch_does_not_blame_upstream_work(stale, spec):
    stale.commit({"b.py": "y = 1\n"})
    run = scan_in(stale, spec)
    assert (run.exit_code, run.states) == (0, {"b.py": "reviewed"})
    assert "master is behind origin/master" in run.report["notes"][0]


def test_upstream_work_is_reviewed_when_it_is_all_that_was_named(stale):
    assert scan_in(stale, "master..origin/master").states == REVIEWED
    stale.write({"b.py": "y = 1\n"})
    assert scan_in(stale, "master").states == {"b.py": "reviewed"}


def test_a_stored_report_is_accepted_with_no_base(source, tmp_path, monkeypatch):
    scan_in(source, "-o", tmp_path / "report.json")
    source.git("branch", "-D", "master")
    monkeypatch.setenv("CI", "true")
    run = run_brunt(source.path, "baseline", "--from-report", tmp_path / "report.json")
    assert (run.exit_code, "1 new" in run.stderr) == (0, True)
