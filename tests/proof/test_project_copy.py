import os

import pytest

from brunt.proof.scratch import ProjectCopy
from brunt.repo.git import Git
from brunt.repo.snapshot import EXECUTABLE, FILE, SYMLINK, Version
from tests.support.proving import state_of

FILES = {"a/b.py": Version(FILE, b"b"), "run": Version(EXECUTABLE, b"r"), "c": Version(FILE, b"c")}


@pytest.fixture
def copy(tmp_path):
    for name in ("copy", "outside"):
        (tmp_path / name).mkdir()
    return ProjectCopy(tmp_path / "copy", Git(tmp_path, os.environ))


def test_whatever_a_run_did_is_undone(copy, tmp_path):
    copy.reset_to(FILES)
    clean = state_of(copy.root)
    (copy.root / "a").rename(copy.root / "moved")
    (copy.root / "moved").chmod(0)
    (copy.root / "a").symlink_to(tmp_path / "outside")
    (copy.root / "run").write_text("changed")
    (copy.root / "c").unlink()
    os.mkfifo(copy.root / "c")

    copy.reset_to(FILES)

    assert state_of(copy.root) == clean
    assert state_of(tmp_path / "outside") == {}


def test_no_path_leads_out_of_the_copy(copy, tmp_path):
    link = {"link": Version(SYMLINK, os.fsencode(tmp_path / "outside"))}
    paths = ("link/x", "../outside/x", f"{tmp_path}/outside/x", ".git/hooks/x", "a/../../outside/x")
    copy.reset_to(link)

    copy.reset_to(link | dict.fromkeys(paths, Version(FILE, b"x")))

    assert state_of(tmp_path / "outside") == {}
    assert not (copy.root / ".git").exists()
