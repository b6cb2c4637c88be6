"""What the speed benchmarks share: real changes, a scripted provider, and a stopwatch."""

import itertools
import os
import re
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path

from benchmarks.answer_key import claim, planted_bugs, real_lines, shown_lines
from benchmarks.release_pair import build, built_once
from benchmarks.standin import Simulator

BRUNT = str(Path(sys.executable).with_name("brunt"))
WORK = user_cache_path("release-pair") / "speed"
PAIRS = {
    "click": ("pypi", "8.1.7", "8.1.8"),
    "werkzeug": ("pypi", "2.3.8", "3.0.0"),
    "pydantic": ("pypi", "2.9.2", "2.10.0"),
    "django": ("pypi", "4.2", "5.0"),
    # Measured only after the request sizes were chosen.
    "httpx": ("pypi", "0.27.2", "0.28.0"),
    "express": ("npm", "4.21.2", "5.0.0"),
    "aiohttp": ("pypi", "3.10.11", "3.11.0"),
}
# A child's peak memory starts at its parent's, so a small process stands between them.
_STOPWATCH = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print("\\n", time.perf_counter() - start, usage.ru_maxrss, os.waitstatus_to_exitcode(status))
"""


@dataclass(frozen=True)
class Timed:
    seconds: float
    megabytes: float  # the peak of the largest process
    exit_code: int
    output: str


def pair(name: str) -> Path:
    ecosystem, base, head = PAIRS[name]
    return built_once(WORK / name, lambda draft: build(ecosystem, name, base, head, draft, []))


def provider(checkout: Path, **settings: float) -> Simulator:
    """It catches canaries from the answer key, asks for look-ups in every review, and puts a
    finding in every fourth."""
    turns = itertools.count()

    def findings(prompt: str) -> list[dict[str, object]]:
        bugs = planted_bugs(prompt, checkout)
        if "Work out what" not in prompt or next(turns) % 4:
            return bugs
        lines = [at for at in real_lines(prompt, checkout) if at.mark != " " and at.text.strip()]
        return [*map(claim, lines[:1]), *bugs]

    def answer(prompt: str, schema: dict | None) -> dict | None:
        if "lookups" not in (schema or {}).get("properties", {}) or "\nLOOK-UP " in prompt:
            return None
        return {"lookups": lookups_for(prompt), "findings": []}

    return Simulator(findings=findings, answer=answer, **settings)


def lookups_for(prompt: str) -> list[dict[str, object]]:
    """Of names that the added lines call. They give about 2,500 tokens."""
    added = [each for each in shown_lines(prompt) if each.mark == "+"]
    names = list(dict.fromkeys(re.findall(r"(\w{6,})\(", " ".join(each.text for each in added))))
    return [
        *({"kind": "search", "text": rf"\b{name}\("} for name in names[:3]),
        *({"kind": "definition", "text": name} for name in names[3:5]),
        *({"kind": "read", "path": each.path, "line": 1} for each in added[:1]),
    ]


def environment(home: Path, stand_in: Simulator | None = None) -> dict[str, str]:
    """Nothing of the caller's but PATH, so that no real key or login can be used."""
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "LANG": "C.UTF-8"}
    if stand_in:
        env |= {"BRUNT_PROVIDER": "anthropic", "BRUNT_MODEL": stand_in.model}
        env |= {"ANTHROPIC_API_KEY": "made-up", "ANTHROPIC_BASE_URL": stand_in.url}
    return env


def timed(
    command: Sequence[str], folder: Path, env: Mapping[str, str], stdin: bytes = b""
) -> Timed:
    done = subprocess.run(
        [sys.executable, "-IS", "-c", _STOPWATCH, *command],
        cwd=folder,
        env=env,
        input=stdin,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    *output, figures = done.stdout.decode(errors="replace").splitlines()
    seconds, kilobytes, exit_code = figures.split()
    return Timed(float(seconds), int(kilobytes) / 1024, int(exit_code), "\n".join(output))


def finished(run: Timed) -> Timed:
    """A scan that did not end complete has no time worth reporting."""
    if run.exit_code not in (0, 1):
        sys.exit(f"exit {run.exit_code}:\n{run.output[-2000:]}")
    return run


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def table(*headings: str) -> None:
    print()
    row(*headings)
    row(*["---"] * len(headings))
