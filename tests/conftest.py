"""Every test runs with a scratch home, no model credentials and no real coding CLI on PATH."""

import os
import random
import shutil
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

from tests.support.repo import Repo
from tests.support.scanning import Model, run_brunt

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],  # it depends on how busy the machine is
    max_examples=60,
)
settings.load_profile("quick")

CODING_CLIS = ("claude", "codex", "gemini")
KEPT_VARIABLES = ("LANG", "SYSTEMROOT", "TMPDIR", "PYTEST_", "BRUNT_TEST_")
REAL_HOME = Path.home()


@pytest.fixture(scope="session")
def path_without_coding_clis(tmp_path_factory):
    folders = []
    for folder in os.get_exec_path():
        if any(shutil.which(name, path=folder) for name in CODING_CLIS):
            twin = tmp_path_factory.mktemp("bin")
            for program in Path(folder).iterdir():
                if program.stem not in CODING_CLIS:
                    (twin / program.name).symlink_to(program)
            folders.append(str(twin))
        else:
            folders.append(folder)
    return os.pathsep.join(folders)


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch, tmp_path_factory, path_without_coding_clis):
    rustup = os.environ.get("RUSTUP_HOME", str(REAL_HOME / ".rustup"))
    for name in list(os.environ):
        if not name.startswith(KEPT_VARIABLES):
            monkeypatch.delenv(name)
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("PATH", path_without_coding_clis)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("XDG_CACHE_HOME", str(home / ".cache"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("RUSTUP_HOME", rustup)


@pytest.fixture(autouse=True)
def seeded_canaries(monkeypatch):
    """Each scan still draws a seed of its own, but a test draws the same ones every time."""
    dice = SimpleNamespace(randbelow=random.Random(0).randrange)
    monkeypatch.setattr("brunt.pipeline.run.secrets", dice)


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def repo(tmp_path):
    return Repo.create(tmp_path / "repo")


@pytest.fixture
def model(repo, monkeypatch, clean_environment):
    """A stand-in for the Anthropic API, which scans pick by default."""
    with Model(repo.path) as running:
        monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up")
        monkeypatch.setenv("ANTHROPIC_BASE_URL", running.url)
        monkeypatch.setenv("BRUNT_MODEL", running.model)
        yield running


@pytest.fixture
def brunt(repo):
    """Runs the command in the repository."""
    return partial(run_brunt, repo.path)


@pytest.fixture
def scan(brunt):
    """Scans master..HEAD, with the report as JSON."""
    return partial(brunt, "scan", "master..HEAD", "--format", "json")
