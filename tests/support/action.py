"""Runs action.yml's shell steps as a runner does. The actions that it `uses` are stood in for."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from tests.support.tools import TOOLS

ROOT = Path(__file__).parents[2]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
OFFLINE_PIP = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(TOOLS / "wheels")}


@dataclass
class Job:
    log: str = ""
    summary: str = ""
    failed: bool = False
    outputs: dict = field(default_factory=dict)


class Runner:
    def __init__(self, folder, github):
        self.folder, self.github = folder, github
        self.server_url = github.url
        self.caches = {}
        self.venv = None  # set it to skip the install, which takes a while
        self._runs = 0

    def run(self, workspace, event_name, event, **inputs):
        self._runs += 1
        temp, job = self.folder / "temp", Job()
        shutil.rmtree(temp / "brunt-cache", ignore_errors=True)
        temp.mkdir(parents=True, exist_ok=True)
        (temp / "event.json").write_text(json.dumps(event))
        github = {"event": event, "job": "review", "run_id": self._runs, "run_attempt": 1}
        context = {"github": github | {"token": self.github.env["GITHUB_TOKEN"]}, "steps": {}}
        context |= {"runner": {"temp": temp}, "strategy": {"job-index": 0}}
        context["inputs"] = {
            name: inputs.get(name.replace("-", "_"), _fill(about.get("default", ""), context))
            for name, about in ACTION["inputs"].items()
        }
        env = {**os.environ, **OFFLINE_PIP, **self.github.env, "GITHUB_ACTIONS": "true"}
        del env["GITHUB_TOKEN"]
        env |= {"GITHUB_EVENT_NAME": event_name, "GITHUB_EVENT_PATH": str(temp / "event.json")}
        env |= {"GITHUB_ACTION_PATH": str(ROOT), "RUNNER_TEMP": str(temp)}
        env |= {"GITHUB_SERVER_URL": self.server_url, "GITHUB_REF": event.get("ref", "")}
        for step in ACTION["runs"]["steps"]:
            condition = step.get("if", "always()")
            if _holds(condition, context) and not (
                job.failed and "always" not in step.get("if", "")
            ):
                outputs = self._step(step, context, env, workspace, job)
                context["steps"][step.get("id")] = {"outputs": outputs}
        job.outputs = {name: _fill(it["value"], context) for name, it in ACTION["outputs"].items()}
        return job

    def _step(self, step, context, env, workspace, job):
        if "uses" in step:
            given = {name: _fill(str(value), context) for name, value in step["with"].items()}
            return self._use(step["uses"].partition("@")[0], given)
        scratch = Path(tempfile.mkdtemp(dir=env["RUNNER_TEMP"]))
        if step.get("id") == "install" and self.venv:
            (scratch / "venv").symlink_to(self.venv)
            return {"folder": scratch}
        files = {"GITHUB_OUTPUT": scratch / "output", "GITHUB_STEP_SUMMARY": scratch / "summary"}
        for file in files.values():
            file.touch()
        done = subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
            cwd=workspace / _fill(step.get("working-directory", "."), context),
            env=env | files | {name: _fill(value, context) for name, value in step["env"].items()},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        job.log += done.stdout
        job.failed |= done.returncode != 0
        job.summary += files["GITHUB_STEP_SUMMARY"].read_text()
        return dict(line.split("=", 1) for line in files["GITHUB_OUTPUT"].read_text().splitlines())

    def _use(self, action, given):
        if action == "actions/setup-python":
            return {"python-path": sys.executable}
        path = Path(given["path"])
        if action == "actions/cache/restore":
            for key in [key for key in self.caches if key.startswith(given["restore-keys"])][-1:]:
                shutil.copytree(self.caches[key], path)
            return {"cache-primary-key": given["key"]}
        assert action == "actions/cache/save"
        if path.exists():
            self.caches[given["key"]] = shutil.copytree(path, self.folder / given["key"])
        return {}


def _value(name, context):
    for key in name.split("."):
        context = context.get(key, {})
    return "" if context == {} else str(context)


def _fill(text, context):
    return re.sub(r"\$\{\{ (\S+) \}\}", lambda found: _value(found[1], context), text)


def _holds(condition, context):
    terms = [term.partition(" == ") for term in condition.split(" && ") if term != "always()"]
    return all(
        _value(name, context) == wanted.strip("'") if wanted else _value(name, context)
        for name, _, wanted in terms
    )
