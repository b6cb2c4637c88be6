import os
import shutil
import subprocess
import sys

import pytest

from tests.support.action import OFFLINE_PIP, ROOT
from tests.support.repo import Repo

pytestmark = pytest.mark.real

FOLDERS = ("brunt", "vectors", "canaries")
FILES = (".pre-commit-hooks.yaml", "pyproject.toml", "README.md")


def test_the_hooks_stop_a_commit_with_a_bug_and_pass_a_clean_one(repo, model, tmp_path):
    source = Repo.create(tmp_path / "brunt")
    for name in FOLDERS:
        shutil.copytree(ROOT / name, source.path / name, ignore=shutil.ignore_patterns("*.pyc"))
    source.commit({name: (ROOT / name).read_bytes() for name in FILES})
    revision = source.git("rev-parse", "HEAD").strip()
    hooks = "hooks: [{id: brunt}, {id: brunt-rules}]"
    config = f"repos:\n- repo: {source.path}\n  rev: {revision}\n  {hooks}\n"
    repo.commit({".pre-commit-config.yaml": config, "a.py": "x = 1\n"})

    def run(*command):
        env = os.environ | OFFLINE_PIP
        done = subprocess.run(command, cwd=repo.path, env=env, capture_output=True, text=True)
        return done.returncode, done.stdout + done.stderr

    def commit(*options):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        return run("git", *identity, "commit", "-m", "Change", *options)

    assert run(sys.executable, "-m", "pre_commit", "install")[0] == 0
    repo.write({"a.py": "def run(text):\n    return eval(text)\n"})
    status, output = commit("-a")
    assert (status, output.count("a.py:2: high:")) == (1, 2), output

    repo.write({"b.py": "def double(number):\n    return number * 2\n"})
    repo.git("add", "b.py")
    status, output = commit()
    assert (status, output.count("PASSED: no findings, 1 fixed. 1 of 1")) == (0, 2), output
