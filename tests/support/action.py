"""Runs workflows with `act` on this host. Third-party actions have stand-ins; ours is as it is."""

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass

import yaml

from tests.support.github import REPOSITORY, TOKEN
from tests.support.tools import TOOLS

ROOT = TOOLS.parent
ACTION = (ROOT / "action.yml").read_text()
OFFLINE_PIP = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(TOOLS / "wheels")}
PLACEHOLDER = f"OWNER/brunt@{'0' * 40}"
OURS = f"acme/brunt@{'1' * 40}"

STAND_INS = yaml.safe_load("""
actions/checkout:
  run: |
    git init -q . && git remote add origin "$ORIGIN"
    if [[ '${{ inputs.fetch-depth }}' == 0 ]]; then
      git fetch -q origin '+refs/heads/*:refs/remotes/origin/*' && git fetch -q origin "$GITHUB_REF"
    else
      git fetch -q --depth=1 origin "$GITHUB_REF"
    fi
    git switch -q --detach FETCH_HEAD
actions/setup-python:
  outputs: {python-path: "${{ env.RUNNER_FOLDER }}/python/bin/python"}
actions/cache/restore:
  outputs: {cache-primary-key: "${{ inputs.key }}"}
  run: |
    last=$(ls -dt "$RUNNER_FOLDER/${{ inputs.restore-keys }}"* 2>/dev/null | head -1) || exit 0
    mkdir -p '${{ inputs.path }}' && cp -r "$last/." '${{ inputs.path }}'
actions/cache/save:
  run: |
    [[ ! -d '${{ inputs.path }}' ]] || cp -r '${{ inputs.path }}' "$RUNNER_FOLDER/${{ inputs.key }}"
""")

# Like setup-python's in a container, it starts only if it is told where its library is.
# An install takes a while, so without REAL_INSTALL its virtualenv is the one of these tests.
PYTHON = f"""#!/usr/bin/env bash
[[ :$LD_LIBRARY_PATH: == *:$RUNNER_FOLDER/python/lib:* ]] || {{ echo no libpython; exit 127; }}
[[ -z $REAL_INSTALL ]] && case $3 in
  venv) mkdir -p "$4/bin" && exec cp "$0" "$4/bin/python" ;;
  pip) exit ;;
esac
exec '{sys.executable}' "$@"
"""

# On the host, act stops reading a step's output as soon as the step fails, and may lose its end.
BASH = f"""#!{shutil.which("bash")}
[[ $1 == --noprofile ]] || exec {shutil.which("bash")} "$@"
set -o pipefail
{shutil.which("bash")} "$@" 2>&1 | tee -a "$RUNNER_FOLDER/steps.log"
"""

# act deletes the job's folders when it ends.
KEEP_RESULTS = {
    "if": "always()",
    "env": {
        "OUTPUTS": "${{ toJSON(steps.brunt.outputs) }}",
        "TOKEN": "${{ github.token }}",
        "JSON": "${{ steps.brunt.outputs.json }}",
    },
    "run": """
        echo "$OUTPUTS" > "$RUNNER_FOLDER/outputs"
        cat "${JSON:-/dev/null}" > "$RUNNER_FOLDER/report"
        { git status --porcelain --ignored; grep -F "$TOKEN" .git/config || true; } \\
          > "$RUNNER_FOLDER/traces"
    """,
}


@dataclass
class Job:
    log: str
    summary: str
    failed: bool
    outputs: dict | None = None
    report: dict | None = None


def runner_environment():
    """With act, gitlab-ci-local and what they need."""
    folders = [TOOLS / "runners" / "bin", TOOLS / "runners" / "npm" / "node_modules" / ".bin"]
    assert all(each.exists() for each in folders), "Install them with: .ci/install-github-tools"
    path = os.pathsep.join([*map(str, folders), os.environ["PATH"]])
    return {**os.environ, **OFFLINE_PIP, "PATH": path}


def copy_of_brunt(folder):
    """What an install needs, as the runners would copy .tools/ and .venv/ too."""
    for name in ("brunt", "vectors", "canaries"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("action.yml", "pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, folder)
    return folder


class Runner:
    def __init__(self, folder, github):
        self.folder, self.github = folder, github
        self.actor, self.secrets = "ann", {"ANTHROPIC_API_KEY": "made-up"}
        self.env = {"ORIGIN": github.repo.path.as_uri(), "GITHUB_SERVER_URL": github.url}
        self._runs = 0
        self._write("python/bin/python", PYTHON).chmod(0o755)
        self._write("bin/bash", BASH).chmod(0o755)
        self._write("brunt/action.yml", ACTION)
        for name, about in STAND_INS.items():
            outputs = {key: {"value": value} for key, value in about.get("outputs", {}).items()}
            steps = [{"shell": "bash", "run": about.get("run", "true")}]
            inputs = {key: {} for key in re.findall(r"inputs\.([\w-]+)", str(about))}
            action = {"inputs": inputs, "outputs": outputs}
            action["runs"] = {"using": "composite", "steps": steps}
            self._write(f"{name}/action.yml", yaml.dump(action))

    def install_for_real(self):
        copy_of_brunt(self.folder / "brunt")
        self.env["REAL_INSTALL"] = "1"

    def example(self, name, event_name, event, ref):
        """Runs a workflow from examples/ as it is shipped."""
        text = (ROOT / "examples" / name).read_text()
        return self.workflow(text.replace(PLACEHOLDER, OURS), event_name, event, ref)

    def action(self, event_name, event, ref, before="true", **inputs):
        """Runs the action after a plain checkout, which has one commit, and the script `before`."""
        inputs = {name.replace("_", "-"): value for name, value in inputs.items()}
        inputs["anthropic-api-key"] = "${{ secrets.ANTHROPIC_API_KEY }}"
        ours = {"id": "brunt", "uses": OURS, "with": inputs}
        steps = [{"uses": "actions/checkout@v6"}, {"run": before}, ours, KEEP_RESULTS]
        jobs = {"review": {"runs-on": "ubuntu-latest", "steps": steps}}
        job = self.workflow(yaml.dump({"on": event_name, "jobs": jobs}), event_name, event, ref)
        assert (self.folder / "traces").read_text() == ""
        job.outputs = json.loads((self.folder / "outputs").read_text())
        job.report = json.loads((self.folder / "report").read_text() or "null")
        return job

    def workflow(self, text, event_name, event, ref):
        self._runs += 1
        env = self.env | {"RUNNER_FOLDER": self.folder, "GITHUB_RUN_ID": self._runs}
        env |= {"GITHUB_API_URL": self.github.url, "GITHUB_REPOSITORY": REPOSITORY}
        env |= {"GITHUB_REF": ref, "SHA_REF": self.github.sha(ref)}
        used = re.findall(r"uses: (actions/[\w-]+)\S*(@\w+)", text + ACTION)
        local = {name + pin: self.folder / name for name, pin in used}
        options = {
            "--env": env,
            "--secret": self.secrets | {"GITHUB_TOKEN": TOKEN},
            "--local-repository": local | {OURS: self.folder / "brunt"},
            "--platform": {"ubuntu-latest": "-self-hosted"},
        }
        command = ["act", event_name, "--json", "--actor", self.actor, "--no-skip-checkout"]
        command += ["--no-cache-server", "--container-daemon-socket=-", "--insecure-secrets"]
        command += ["--workflows", self._write("workflow.yml", text)]
        command += ["--eventpath", self._write("event.json", json.dumps(event))]
        command += [f"{flag}={k}={v}" for flag, each in options.items() for k, v in each.items()]
        steps, ours = self._write("steps.log", ""), runner_environment()
        ours["PATH"] = f"{self.folder / 'bin'}{os.pathsep}{ours['PATH']}"
        done = subprocess.run(command, cwd=self.folder, env=ours, capture_output=True, text=True)
        lines = [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]
        log = "\n".join(each["msg"] for each in lines) + done.stderr + steps.read_text()
        assert TOKEN not in log
        summary = "".join(each["content"] for each in lines if each.get("command") == "summary")
        return Job(log, summary, done.returncode != 0)

    def _write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path
