import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.tools import require_loopback_only


@pytest.fixture(autouse=True)
def loopback_only():
    require_loopback_only()


@pytest.fixture
def start_scan(repo):
    """Starts the installed command on master..HEAD of `repo`."""

    def start(env, *arguments):
        brunt = os.environ.get("BRUNT_TEST_COMMAND") or Path(sys.executable).with_name("brunt")
        return subprocess.Popen(
            [brunt, "scan", "master..HEAD", "--format", "json", *arguments],
            cwd=repo.path,
            env={**os.environ, "PWD": str(repo.path), **env},
            stdout=subprocess.PIPE,
        )

    return start


@pytest.fixture
def scan(start_scan):
    """Gives the exit status and the report of a whole scan."""

    def run(env, *arguments):
        with start_scan(env, *arguments) as process:
            try:
                stdout, _ = process.communicate(timeout=600)
            finally:
                process.terminate()
        return process.returncode, json.loads(stdout) if stdout else None

    return run
