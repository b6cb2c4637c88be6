"""Large inputs for `overhead`, each built once. They are for timing only."""

import random
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

from benchmarks import timing
from benchmarks.release_pair import built_once, git, unpack
from brunt.bench.records import Bug, Case, Found, Manifest, Scan, StoredVariant
from brunt.bench.store import Store

_VARIANTS, _REPEATS = ("one", "two"), 10
_MODULES = 200


def repository(name: str, fill: Callable[[Path], None]) -> Path:
    def make(draft: Path) -> None:
        draft.mkdir()
        git(draft, "init", "-b", "master")
        fill(draft)

    return built_once(timing.WORK / name, make)


def tenfold(name: str, repo: Path) -> None:
    """Ten copies of a release pair's change, side by side."""
    ecosystem, *versions = timing.PAIRS[name]
    for version in versions:
        for copy in (repo / f"copy{number}" for number in range(10)):
            shutil.rmtree(copy, ignore_errors=True)
            shutil.copytree(unpack(ecosystem, name, version), copy)
        git(repo, "add", "-Af")
        git(repo, "commit", "-m", version)
        git(repo, "switch", "-C", "change")


def history(commits: int, repo: Path) -> None:
    """Each commit adds a function, and every tenth fixes the one before."""
    modules: dict[str, str] = {}
    stream = []
    for number in range(commits):
        fixes = number % 10 == 9
        path = f"shop/part{(number - fixes) % _MODULES}.py"
        text = modules.get(path, "")
        if fixes:
            subject, text = "Fix a crash at the end of a list", text.replace(" <= ", " < ")
        else:
            subject = f"Add step {number}"
            text += f"def step{number}(items, at):\n    return at <= len(items) - {number}\n\n"
        modules[path] = text
        stream.append(
            f"commit refs/heads/master\ncommitter Example <dev@example.com> {number} +0000\n"
            f"data {len(subject)}\n{subject}\nM 644 inline {path}\ndata {len(text)}\n{text}\n"
        )
    importer = ["git", "fast-import", "--quiet"]
    subprocess.run(importer, cwd=repo, input="".join(stream).encode(), check=True)
    git(repo, "reset", "--hard")


def stored_run(scans: int, repo: Path) -> None:
    """Two variants that each report three of eight places in a case, by chance."""
    rng, store = random.Random(1), Store(repo)
    bugs = (Bug(path="a.py", lines=(10, 10)),)
    cases = tuple(
        Case(id=f"case{number}", repo=".", base="a", head="b", bugs=bugs)
        for number in range(scans // (len(_VARIANTS) * _REPEATS))
    )
    variants = tuple(
        StoredVariant(name=name, overrides={}, setup={"provider": "anthropic"})
        for name in _VARIANTS
    )
    started = "2000-01-01T00:00:00+00:00"
    manifest = Manifest(
        label="", started_at=started, repeats=_REPEATS, max_cost=10, variants=variants, cases=cases
    )
    store.save("run", manifest)
    for attempt, (variant, case, repeat) in enumerate(store.load("run").owed):
        found = tuple(map(_found, rng.sample(range(10, 90, 10), 3)))
        turn = {"attempt": attempt, "variant": variant, "case": case, "repeat": repeat}
        store.append("run", Scan(**turn, outcome="complete", seconds=1, found=found))


def _found(line: int) -> Found:
    what = {"vector": "correctness", "kind": "logic", "severity": "high", "title": "A bug"}
    return Found(path="a.py", line=line, end_line=line, fingerprint=str(line), severe=True, **what)
