"""examples/gitlab-ci.yml, run by gitlab-ci-local with its shell executor."""

import json
import subprocess

import pytest

from tests.support.action import PLACEHOLDER, ROOT, copy_of_brunt, runner_environment
from tests.support.gitlab import FakeGitLab

pytestmark = pytest.mark.real

GOOD = "def total(price, tax):\n    return price + tax\n"
REPORT = "gl-code-quality-report.json"


@pytest.fixture
def gitlab(repo, tmp_path):
    example = (ROOT / "examples" / "gitlab-ci.yml").read_text()
    source = str(copy_of_brunt(tmp_path / "brunt"))
    base = {".gitlab-ci.yml": example.replace(f"git+https://github.com/{PLACEHOLDER}", source)}
    base |= dict.fromkeys(("venv.py", "brunt.py"), "raise SystemExit('the checkout ran')\n")
    repo.change(base | {"a.py": GOOD}, {"a.py": GOOD.replace("+", "-")})
    with FakeGitLab(repo) as running:
        running.add_pull("change")
        yield running


def run_pipeline(repo, variables):
    command = ["gitlab-ci-local", "--force-shell-executor", "--shell-isolation", "--no-color"]
    variables = variables | {"CI_PIPELINE_SOURCE": "merge_request_event"}
    command += [f"--variable={name}={value}" for name, value in variables.items()]
    done = subprocess.run(
        command, cwd=repo.path, env=runner_environment(), capture_output=True, text=True
    )
    log, artifact = (
        done.stdout + done.stderr,
        repo.path / ".gitlab-ci-local/artifacts/brunt" / REPORT,
    )
    assert artifact.exists(), log
    places = [each["location"]["path"] for each in json.loads(artifact.read_text())]
    artifact.unlink()
    return done.returncode, places, log


def test_a_failing_job_keeps_its_report_and_cache_and_comments_with_a_token(repo, gitlab, model):
    model.flag("price - tax")
    repo.commit({".brunt-cache/brunt/planted.png": b"\x89PNG\0"})
    status, places, log = run_pipeline(repo, gitlab.pipeline(1) | {"GITLAB_TOKEN": ""})
    assert (status, places, gitlab.notes) == (1, ["a.py"], []), log
    cached = {each.name for each in (repo.path / ".gitlab-ci-local/cache").rglob("*.*")}
    assert "answers.sqlite3" in cached
    assert "planted.png" not in cached
    paid = len(model.prompts)

    status, places, log = run_pipeline(repo, gitlab.pipeline(1))
    assert (status, places, len(gitlab.threads)) == (1, ["a.py"], 1), log
    assert len(model.prompts) - paid < paid
