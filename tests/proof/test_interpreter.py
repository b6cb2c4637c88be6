import os
import shutil
import sys
import venv
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support.proving import TOTAL_TEST, proof_of, shop


@pytest.fixture
def bare_python(repo, author, tmp_path, monkeypatch):
    """A pytest project, and on PATH only git and a Python with no packages."""
    shop(repo, base={"pytest.ini": "[pytest]\n"})
    author.finds("sum(prices) + count", TOTAL_TEST)
    folder = tmp_path / "bare"
    venv.create(folder, symlinks=True)
    (folder / "bin" / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(folder / "bin"))
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    return folder


@pytest.mark.parametrize("where", ["on PATH", "beside brunt"])
def test_a_project_with_no_virtualenv_uses_a_python_that_has_pytest(
    bare_python, verify, monkeypatch, where
):
    if where == "on PATH":
        monkeypatch.setenv("PATH", f"{bare_python}/bin{os.pathsep}{Path(sys.executable).parent}")
        monkeypatch.setattr("brunt.proof.runners.python.sys", SimpleNamespace(executable="/none"))

    proof = proof_of(verify())

    assert (proof["status"], proof["test"]["framework"]) == ("proven", "pytest")


def test_no_other_python_stands_in_for_the_projects_virtualenv(bare_python, verify, monkeypatch):
    monkeypatch.setenv("VIRTUAL_ENV", str(bare_python))

    run = verify()

    assert run.exit_code == 3
    assert f"pytest is not installed for {bare_python}" in proof_of(run)["reason"]
