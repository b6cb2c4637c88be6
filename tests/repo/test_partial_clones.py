"""A blobless, sparse clone gets the files that it lacks in one request, and not one by one."""

import shutil

import pytest

from tests.support.repo import Repo
from tests.support.scanning import run_brunt

LOOKUPS = [
    {"kind": "search", "text": "value_17 =", "path": "", "line": 0},
    *({"kind": "read", "text": "", "path": f"lib/m{n}.py", "line": 1} for n in range(8)),
]


@pytest.fixture
def clone(repo, tmp_path):
    library = {f"lib/m{n}.py": f"value_{n} = {n}\n" for n in range(40)}
    repo.change(library | {"a.py": "x = 1\n"}, {"a.py": "x = 2\n"})
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", "--filter=blob:none", "--sparse", repo.path.as_uri(), tmp_path / "part")
    return Repo(tmp_path / "part")


def scan(clone):
    return run_brunt(clone.path, "scan", "origin/master..HEAD", "--no-canary")


@pytest.mark.parametrize("lookups", [LOOKUPS, LOOKUPS[1:]], ids=["search", "only reads"])
def test_look_ups_fetch_all_their_files_at_once(clone, model, lookups):
    model.lookups = lookups
    before = len(list(clone.path.glob(".git/objects/pack/*.pack")))
    assert scan(clone).exit_code == 0
    assert "|value_7 = 7" in model.received
    assert ("|value_17 = 17" in model.received) == (lookups == LOOKUPS)
    # Each fetch leaves a pack: one for the change's old version, and one for the look-ups.
    assert len(list(clone.path.glob(".git/objects/pack/*.pack"))) == before + 2


def test_without_its_remote_the_change_is_reviewed_and_a_search_says_what_it_lacks(
    repo, clone, model
):
    model.lookups = LOOKUPS
    clone.git("diff", "origin/master..HEAD")
    shutil.rmtree(repo.path / ".git")
    assert scan(clone).exit_code == 0
    assert "No match. This clone lacks some files" in model.received
