import os
import sys
from functools import partial
from pathlib import Path

import pytest

from tests.support.proving import Author


@pytest.fixture
def author(model, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    return Author(model)


@pytest.fixture
def verify(scan):
    """With no sandbox, which the default run cannot count on. tests/real has the sandbox."""
    return partial(scan, "--no-canary", "--verify", "--unsafe-no-sandbox", "--test-repairs", 0)
