import os
import subprocess

import pytest

from brunt.errors import BruntError
from tests.support.changes import edits, load, unread
from tests.support.repo import Repo

ONE = {"a.py": "x = 1\n"}
TWO = {"a.py": "x = 2\n"}
EDIT = {"a.py": [("-", 1, "x = 1"), ("+", 1, "x = 2")]}
SETTINGS = """
    color.ui=always diff.external=false diff.noprefix=true diff.renames=false diff.context=9
    diff.algorithm=patience diff.mnemonicPrefix=true core.quotePath=true core.abbrev=4
    diff.ignoreSubmodules=all diff.interHunkContext=50 core.bigFileThreshold=1
"""


@pytest.mark.parametrize("spec", ["master..change", "master...change", "..change", "change^!"])
def test_a_range_is_what_the_branch_adds_even_if_it_is_not_checked_out(repo, spec):
    repo.change(ONE, TWO)
    repo.git("switch", "-q", "master")
    repo.commit({"later.py": "y = 1\n"})
    repo.write({"a.py": "dirty = True\n"})
    assert edits(load(repo.path, spec)) == EDIT


def test_the_default_is_the_branch_with_uncommitted_and_untracked_source(repo):
    repo.change(ONE | {"b.py": "b = 1\n", ".gitignore": "out.py\n"}, TWO)
    repo.write({"b.py": "b = 2\n", "new.py": "n = 1\n", "notes.log": "x\n", "out.py": "o = 1\n"})
    change = load(repo.path, None)
    assert set(edits(change)) == {"a.py", "b.py", "new.py"}
    assert unread(change) == {"notes.log": ("skipped", "untracked, and not a source file")}


def test_staged_work_is_read_from_the_index(repo):
    repo.commit(ONE)
    repo.write(TWO)
    repo.git("add", "a.py")
    repo.write({"a.py": "x = 3\n"})
    assert edits(load(repo.path, staged=True)) == EDIT


def test_a_scan_leaves_the_index_alone_and_lists_no_file_that_was_only_touched(repo):
    repo.commit(ONE)
    os.utime(repo.path / "a.py", (1, 1))
    before = (repo.path / ".git/index").read_bytes()
    assert load(repo.path, None).listing.deltas == ()
    assert (repo.path / ".git/index").read_bytes() == before


def test_work_before_and_in_a_first_commit_is_reviewed(repo):
    added = {"a.py": [("+", 1, "x = 1")]}
    repo.write(ONE)
    assert edits(load(repo.path, None)) == added
    repo.git("add", "a.py")
    assert edits(load(repo.path, staged=True)) == added
    repo.commit()
    empty_tree = repo.git("hash-object", "-t", "tree", os.devnull).strip()
    assert edits(load(repo.path, "HEAD^!")) == edits(load(repo.path, f"{empty_tree}..")) == added
    with pytest.raises(BruntError, match=r"HEAD\^!"):
        load(repo.path, "HEAD~1..HEAD")


def test_a_subdirectory_and_a_linked_worktree_see_the_whole_change(repo, tmp_path):
    repo.change(ONE | {"sub/keep.py": ""}, TWO)
    repo.git("config", "diff.relative", "true")
    repo.git("worktree", "add", "-q", "--detach", str(tmp_path / "linked"))
    for folder in (repo.path / "sub", tmp_path / "linked", tmp_path / "linked/sub"):
        assert edits(load(folder)) == edits(load(folder, None)) == EDIT


@pytest.mark.parametrize("spec", ["master..HEAD", "HEAD~1..HEAD", "HEAD^!", None])
def test_a_shallow_clone_is_told_how_to_fetch_and_that_works(repo, tmp_path, spec):
    repo.change(ONE, TWO)
    repo.git("switch", "-q", "master")
    repo.git(
        "clone", "-q", "--depth=1", "--branch=change", repo.path.as_uri(), str(tmp_path / "shallow")
    )
    with pytest.raises(BruntError, match="shallow clone") as error:
        load(tmp_path / "shallow", spec)
    command = str(error.value).split("`")[1]
    subprocess.run(command, shell=True, cwd=tmp_path / "shallow", check=True, capture_output=True)
    assert edits(load(tmp_path / "shallow", "origin/master..HEAD")) == EDIT


@pytest.mark.parametrize("spec", ["nope..HEAD", "--output=x..HEAD", "a.py", ""])
def test_a_range_that_git_does_not_know_is_an_error(repo, spec):
    repo.change(ONE, TWO)
    with pytest.raises(BruntError, match=r"git knows no commit|is a path, not a commit"):
        load(repo.path, spec)


def test_a_folder_outside_git_is_an_error(tmp_path):
    with pytest.raises(BruntError, match="inside a git checkout"):
        load(tmp_path)


def test_no_git_setting_changes_the_result(repo, monkeypatch):
    lines = "".join(f"line_{n} = {n}\n" for n in range(20))
    repo.change(ONE | {"old.py": lines}, TWO | {"old.py": None, "né w.py": lines + "z = 1\n"})
    expected = edits(load(repo.path))
    assert expected == EDIT | {"né w.py": [("+", 21, "z = 1")]}
    for setting in SETTINGS.split():
        repo.git("config", "--global", *setting.split("="))
    monkeypatch.setenv("GIT_DIFF_OPTS", "-u9")
    monkeypatch.setenv("LC_ALL", "tr_TR.UTF-8")
    assert edits(load(repo.path)) == expected


def test_the_number_of_git_processes_does_not_grow_with_the_change(tmp_path, monkeypatch):
    def processes(files):
        repo = Repo.create(tmp_path / str(files))
        names = [f"f{n}.py" for n in range(files)]
        repo.change(dict.fromkeys(names, "x = 1\n"), dict.fromkeys(names, "x = 2\n"))
        trace = tmp_path / f"trace{files}"
        with monkeypatch.context() as patch:
            patch.setenv("GIT_TRACE", str(trace))
            assert len(edits(load(repo.path))) == files
        return trace.read_text().count("built-in")

    assert processes(2) == processes(40)


@pytest.mark.parametrize("spec", ["..HEAD", "...change", ".."])
def test_a_range_whose_start_is_an_unset_variable_is_no_pass(repo, brunt, spec):
    repo.change({}, {"a.py": "eval(input())\n"})
    run = brunt("scan", spec, "--provider", "rules")
    assert (run.exit_code, "has no start" in run.stderr) == (2, True)


def test_a_range_with_no_start_runs_from_head(repo, brunt):
    repo.change({}, {"a.py": "def run(text):\n    return eval(text)\n"})
    repo.git("switch", "-q", "master")
    assert brunt("scan", "..change", "--provider", "rules").exit_code == 1
