from functools import partial
from pathlib import Path

import pytest

from tests.support.github import FakeGitHub
from tests.support.processes import write_program
from tests.support.proving import (
    BASE,
    FIRST_TEST,
    HEAD,
    MEND_FIRST,
    MEND_TOTAL,
    OWN_TEST,
    TOTAL_TEST,
    proof_of,
    shop,
    state_of,
)
from tests.support.repo import Repo

TOTAL = "sum(prices) + count"
MENDED = HEAD.replace(*MEND_TOTAL[1:])


@pytest.fixture
def fix(verify):
    return partial(verify, "--fix")


def fixes(run):
    return [each["proof"]["fix"] for each in run.findings]


def test_two_fixes_in_one_file_keep_its_line_endings_encoding_and_mode(repo, author, fix):
    def odd(text):
        return f"# coding: latin-1\n# caf\xe9\n{text}".replace("\n", "\r\n").encode("latin-1")

    repo.write({"shop.py": ""})
    (repo.path / "shop.py").chmod(0o750)
    shop(repo, {"shop.py": odd(BASE)}, {"shop.py": odd(HEAD)})
    guard = ("shop.py", "    return prices[0]\n", "    if prices:\n        return prices[0]\n")
    author.finds(TOTAL, TOTAL_TEST, patches=[[MEND_TOTAL]])
    author.finds("return prices[0]", FIRST_TEST, patches=[[guard]])

    run = fix()

    wanted = odd(MENDED.replace(*guard[1:]))
    assert [each["status"] for each in fixes(run)] == ["applied", "applied"]
    assert (repo.path / "shop.py").read_bytes() == wanted
    assert (repo.path / "shop.py").stat().st_mode & 0o777 == 0o750
    assert repo.git("status", "--porcelain") == " M shop.py\n"
    repo.git("restore", "shop.py")
    repo.git("apply", *(each["saved_to"] for each in fixes(run)))
    assert (repo.path / "shop.py").read_bytes() == wanted


def test_each_bad_patch_is_turned_down_with_its_reason(repo, author, fix):
    shop(repo)
    patches = {
        "does not make the test pass": [("shop.py", "+ count", "- count")],
        "changes the test file": [MEND_TOTAL, ("tests/test_shop.py", '"A"', '"a"')],
        "breaks 1 of the project's own tests": [MEND_TOTAL, ("shop.py", ".title()", "")],
    }
    author.finds(TOTAL, TOTAL_TEST, patches=patches.values())
    before = state_of(repo.path)

    proof = proof_of(fix("--fix-retries", 2))

    told = [*author.asked("patch")[1:], proof["fix"]["reason"]]
    assert all(words in text for words, text in zip(patches, told, strict=True))
    assert (proof["status"], proof["fix"]["status"]) == ("proven", "rejected")
    assert "Fix rejected" in proof["reason"]
    assert state_of(repo.path) == before


def test_an_unproven_finding_gets_no_patch(repo, author, fix):
    shop(repo)
    author.finds(TOTAL, OWN_TEST, patches=[[MEND_TOTAL]])

    assert (proof_of(fix())["fix"], author.asked("patch")) == (None, [])


def test_a_file_that_is_edited_during_the_scan_is_left_alone(repo, author, brunt):
    repo.commit({"shop.py": BASE, "tests/test_shop.py": OWN_TEST})
    repo.write({"shop.py": HEAD})
    author.finds(TOTAL, TOTAL_TEST, patches=[[MEND_TOTAL]])
    edited = f"# a new thought\n{HEAD}"
    author.model.fault = lambda prompt: repo.write({"shop.py": edited})

    run = brunt("scan", "--format", "json", "--no-canary", "--fix", "--unsafe-no-sandbox")

    fix = proof_of(run)["fix"]
    assert (fix["status"], "differs from what was scanned" in fix["reason"]) == ("saved", True)
    assert (repo.path / "shop.py").read_text() == edited
    assert "+    return sum(prices) * count" in Path(fix["saved_to"]).read_text()


def test_one_patch_can_settle_two_findings(repo, author, fix):
    shop(repo)
    author.finds(TOTAL, TOTAL_TEST, patches=[[MEND_TOTAL, MEND_FIRST]])
    author.finds("return prices[0]", FIRST_TEST)

    assert [each["status"] for each in fixes(fix())] == ["applied", "applied"]
    assert len(author.asked("patch")) == 1


@pytest.fixture
def github(repo, tmp_path, monkeypatch, clean_environment):
    shop(repo)
    repo.git("clone", "-q", "--bare", ".", str(tmp_path / "remote"))
    repo.git("remote", "add", "origin", str(tmp_path / "remote"))
    with FakeGitHub(Repo(tmp_path / "remote")) as running:
        for name, value in running.env.items():
            monkeypatch.setenv(name, value)
        yield running


def test_a_pull_request_leaves_checkout_index_and_branch_alone(repo, author, fix, github, tmp_path):
    author.finds(TOTAL, TOTAL_TEST, patches=[[MEND_TOTAL]])
    repo.write({"staged.txt": "mine"})
    repo.git("add", "staged.txt")
    for hook in ("pre-push", "reference-transaction", "post-index-change"):
        write_program(repo.path / ".git" / "hooks" / hook, f"touch {tmp_path / 'hooked'}")
    kept = [repo.path / name for name in (".git/index", ".git/HEAD", "shop.py")]
    before = [path.read_bytes() for path in kept]

    fix = proof_of(fix("--pr"))["fix"]

    (pull,) = github.pulls
    assert (fix["status"], fix["pull_request"][-7:], pull["base"]) == (
        "proposed",
        "/pull/1",
        "change",
    )
    assert github.repo.git("show", f"{pull['head']}:shop.py") == MENDED
    assert github.repo.git("diff", "--name-only", "change", pull["head"]) == "shop.py\n"
    assert github.sha(f"{pull['head']}^") == github.sha("change")
    assert [path.read_bytes() for path in kept] == before
    assert not (tmp_path / "hooked").exists()


def test_a_refused_pull_request_keeps_the_work_and_says_where(repo, author, fix, github):
    author.finds(TOTAL, TOTAL_TEST, patches=[[MEND_TOTAL]])
    github.read_only = True

    run = fix("--pr")

    assert (run.exit_code, proof_of(run)["fix"]["status"]) == (3, "saved")
    assert "The commits are on the branch brunt/fix-" in run.stderr


def test_unpushed_work_is_never_published(repo, author, fix, github):
    repo.commit({"private.py": "a = 1\n"})

    run = fix("--pr")

    assert (run.exit_code, "Push the branch first" in run.stderr) == (2, True)
    assert not author.model.prompts
