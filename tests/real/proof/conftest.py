import os
import subprocess
import sys
from functools import partial

import pytest

from tests.support.proving import Author
from tests.support.tools import TOOLS, tool


def _install(venv, *wanted):
    wheels = TOOLS / "proof" / "wheels"
    assert wheels.exists(), "Install the runners with: .ci/install-proof-tools"
    pip = [sys.executable, "-m", "pip", "--isolated", "--python", venv / "bin" / "python"]
    subprocess.run([*pip, "install", "-q", "--no-index", "-f", wheels, *wanted], check=True)


@pytest.fixture(scope="session")
def make_venv():
    def make(folder, *wanted):
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
        if wanted:
            _install(folder, *wanted)
        return folder

    return make


@pytest.fixture(scope="session")
def with_pytest(make_venv, tmp_path_factory):
    """brunt's own has pytest plugins that would slow every run."""
    return make_venv(tmp_path_factory.mktemp("venv"), "pytest")


@pytest.fixture
def author(model, monkeypatch, with_pytest):
    folders = [with_pytest / "bin", *os.get_exec_path(), tool("bwrap").parent]
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, folders)))
    return Author(model)


@pytest.fixture
def verify(brunt):
    scan = ("scan", "master..HEAD", "--format", "json", "--no-canary")
    return partial(brunt, *scan, "--verify", "--test-repairs", 0)
