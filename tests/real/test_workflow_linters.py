import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.action import ACTION, PLACEHOLDER, ROOT
from tests.support.tools import TOOLS, tool

pytestmark = pytest.mark.real

EXAMPLES = sorted(set((ROOT / "examples").glob("*.yml")) - {ROOT / "examples" / "gitlab-ci.yml"})


def test_actionlint_passes_the_examples_and_the_actions_steps(repo):
    """It reads only an action's interface, so the steps go to it as a workflow's too."""
    action = yaml.safe_load(ACTION)
    inputs = {name: {"type": "string"} for name in action["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": action["runs"]["steps"]}
    workflows = {
        "steps.yml": yaml.dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"a": job}})
    }
    for example in EXAMPLES:
        text = workflows[example.name] = example.read_text()
        workflows[f"local-{example.name}"] = text.replace(PLACEHOLDER, "./")
    repo.write({f".github/workflows/{name}": text for name, text in workflows.items()})
    repo.write({"action.yml": ACTION})
    shellcheck = TOOLS / "shellcheck" / "bin" / "shellcheck"
    assert shellcheck.exists(), "Install it with: .ci/install-github-tools"
    command = [tool("actionlint"), "-shellcheck", shellcheck]
    done = subprocess.run(command, cwd=repo.path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_zizmor_passes_the_examples_and_the_action():
    zizmor = Path(sys.executable).with_name("zizmor")
    command = [zizmor, "--offline", "--strict-collection", "--persona=pedantic"]
    done = subprocess.run(
        [*command, ROOT / "action.yml", *EXAMPLES], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
