"""Runs the real command against a stand-in model on loopback."""

import contextlib
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from click.testing import CliRunner

from benchmarks.answer_key import claim, planted_bugs, real_lines, shown_lines
from benchmarks.standin import Simulator
from brunt.cli import main

COMMAND = [sys.executable, "-m", "brunt"]


@dataclass
class Run:
    exit_code: int
    stdout: str
    stderr: str

    @property
    def report(self):
        assert self.stdout, self.stderr
        return json.loads(self.stdout)

    @property
    def findings(self):
        return self.report["findings"]

    @property
    def places(self):
        return [(each["path"], each["line"]) for each in self.findings]

    @property
    def states(self):
        return {each["path"]: each["state"] for each in self.report["files"]}

    @property
    def reasons(self):
        return {each["path"]: each["reason"] for each in self.report["files"]}


def run_brunt(folder, *args, stdin=None):
    """`brunt ARGS` in this process, which saves starting Python for every test.

    BRUNT_TEST_COMMAND names an installed `brunt` to run instead.
    """
    if command := os.environ.get("BRUNT_TEST_COMMAND"):
        given = stdin.encode() if isinstance(stdin, str) else stdin or b""
        done = subprocess.run(
            [command, *map(str, args)], cwd=folder, input=given, capture_output=True
        )
        result = Run(done.returncode, done.stdout.decode(), done.stderr.decode())
    else:
        with contextlib.chdir(folder):
            result = CliRunner().invoke(main, list(map(str, args)), stdin, catch_exceptions=False)
    assert "Traceback" not in result.stderr, result.stderr
    return Run(result.exit_code, result.stdout, result.stderr)


def job_of(prompt):
    """Which of a scan's requests this is."""
    openings = {
        "You review a code change": "review" if "Work out what" in prompt else "canaries",
        "You check the findings": "verdicts",
        "Say what this code change": "description",
    }
    return next((job for words, job in openings.items() if words in prompt[:200]), "other")


class Model(Simulator):
    """Catches canaries from the answer key, flags the lines it is told to, and nothing else."""

    def __init__(self, checkout: Path):
        super().__init__(speedup=1e6, findings=self._findings, answer=self._answer)
        self.checkout = checkout
        self.awake = lambda prompt: True
        self.verdicts = lambda prompt: []
        self.lookups = []  # what the first turn of each conversation asks for
        self._flags = []

    def flag(self, text, job="review", **fields):
        """Report every shown line that holds `text`."""
        self._flags.append((text, job, fields))

    def forget_flags(self):
        self._flags.clear()

    def asked(self, job):
        return [prompt for prompt in self.prompts if job_of(prompt) == job]

    @property
    def received(self):
        return json.dumps(self.bodies, ensure_ascii=False)

    def _findings(self, prompt):
        if not self.awake(prompt):
            return []
        flagged = [
            claim(line, **fields)
            for text, job, fields in self._flags
            if job == job_of(prompt)
            for line in self._lines_with(text, prompt)
        ]
        return flagged + planted_bugs(prompt, self.checkout)

    def _lines_with(self, text, prompt):
        """Not a canary's, where the checkout tells them apart. It may not hold the scanned head."""
        real = [line for line in real_lines(prompt, self.checkout) if text in line.text]
        return real or [line for line in shown_lines(prompt) if text in line.text]

    def _answer(self, prompt, schema):
        if job_of(prompt) == "review" and self.lookups and "\nLOOK-UP " not in prompt:
            return {"lookups": self.lookups, "findings": []}
        return {"verdicts": self.verdicts(prompt)} if job_of(prompt) == "verdicts" else None
