import json
import time
from types import SimpleNamespace

import pytest
import tenacity.nap

from brunt.forges.github import upload
from tests.support.github import FakeGitHub


@pytest.fixture
def waits(monkeypatch):
    """The seconds that brunt would have slept."""
    slept = []
    for module in (tenacity.nap, upload):
        monkeypatch.setattr(module, "time", SimpleNamespace(sleep=slept.append, time=time.time))
    return slept


@pytest.fixture
def github(repo, monkeypatch, clean_environment, waits):
    with FakeGitHub(repo) as running:
        for name, value in running.env.items():
            monkeypatch.setenv(name, value)
        yield running


@pytest.fixture
def start_run(monkeypatch, tmp_path, clean_environment):
    """Sets up a run of GitHub Actions for an event, and gives the job summary's file."""

    def start(**event):
        file, summary = tmp_path / "event.json", tmp_path / "summary.md"
        file.write_text(json.dumps(event))
        summary.write_text("")
        monkeypatch.setenv("GITHUB_ACTIONS", "true")
        monkeypatch.setenv("GITHUB_EVENT_PATH", str(file))
        monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary))
        return summary

    return start
