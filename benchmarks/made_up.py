"""Large inputs for `overhead`, each built once. They are for timing only."""

import random
import shutil
import subprocess
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from benchmarks import timing
from benchmarks.release_pair import built_once, git, unpack
from brunt.bench.records import (
    BenchCase,
    KnownBug,
    RunManifest,
    StoredFinding,
    StoredScan,
    StoredVariant,
)
from brunt.bench.store import RunStore

_VARIANTS, _REPEATS = ("one", "two"), 10
_MODULES = 200
_NOUNS = ("order", "user", "price", "item", "cart", "stock", "invoice", "refund", "coupon")
_VERBS = ("load", "save", "check", "count", "merge", "send", "parse", "render", "cancel")
_STORE = "def get(key{}):\n    return TABLE[key]\n\n\nTABLE = {{}}\n"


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
        stream.append(_commit("master", subject, {path: text}, second=number))
    _import(repo, stream)


def monorepo(files: int, repo: Path) -> None:
    """Modules of about 1 KB. The change is one line: `store.get` gains a parameter."""
    rng = random.Random(1)
    modules = {
        f"services/s{number // 1200}/p{number // 40}/m{number}.py": _module(rng, number)
        for number in range(files - 1)
    }
    base = _commit("master", "Import", modules | {"store.py": _STORE.format("")})
    change = _commit("change", "Add a default", {"store.py": _STORE.format(", default")}, "master")
    git(repo, "symbolic-ref", "HEAD", "refs/heads/change")
    _import(repo, [base, change])


def _module(rng: random.Random, number: int) -> str:
    """One module in 5,000 calls `store.get`. All the others call `get` on something else."""
    source = "options" if number % 5000 else "store"
    parts = ["from shared import options\n" if number % 5000 else "import store\n"]
    for _ in range(5):
        verb, noun, other = rng.choice(_VERBS), *rng.sample(_NOUNS, 2)
        parts.append(
            f"def {verb}_{noun}_{rng.randrange(50_000)}({noun}, {other}):\n"
            f"    limit = {source}.get('{noun}_limit')\n"
            f"    if {noun}.total > limit * {rng.randrange(1000)}:\n"
            f"        raise ValueError({other}.name)\n"
            f"    return {other}.{verb}({noun})\n"
        )
    return "\n\n".join(parts)


def _commit(
    branch: str, subject: str, files: Mapping[str, str], parent: str = "", second: int = 0
) -> str:
    """One commit, in the format of `git fast-import`."""
    lines = [
        f"commit refs/heads/{branch}",
        f"committer Example <dev@example.com> {second} +0000",
        f"data {len(subject)}\n{subject}",
        *([f"from refs/heads/{parent}"] if parent else []),
        *(f"M 644 inline {path}\ndata {len(text)}\n{text}" for path, text in files.items()),
    ]
    return "\n".join([*lines, ""])


def _import(repo: Path, commits: Iterable[str]) -> None:
    # A real repository stores the newest version of most files whole, and not as a delta.
    importer = ["git", "fast-import", "--quiet", "--depth=0"]
    subprocess.run(importer, cwd=repo, input="".join(commits).encode(), check=True)
    git(repo, "reset", "--hard")


def stored_run(scans: int, repo: Path) -> None:
    """Two variants that each report three of eight places in a case, by chance."""
    rng, store = random.Random(1), RunStore(repo)
    bugs = (KnownBug(path="a.py", lines=(10, 10)),)
    cases = tuple(
        BenchCase(id=f"case{number}", repo=".", base="a", head="b", bugs=bugs)
        for number in range(scans // (len(_VARIANTS) * _REPEATS))
    )
    variants = tuple(
        StoredVariant(name=name, overrides={}, setup={"provider": "anthropic"})
        for name in _VARIANTS
    )
    started = "2000-01-01T00:00:00+00:00"
    manifest = RunManifest(
        label="", started_at=started, repeats=_REPEATS, max_cost=10, variants=variants, cases=cases
    )
    store.save("run", manifest)
    for attempt, (variant, case, repeat) in enumerate(store.load("run").remaining):
        found = tuple(map(_found, rng.sample(range(10, 90, 10), 3)))
        turn = {"attempt": attempt, "variant": variant, "case": case, "repeat": repeat}
        store.append("run", StoredScan(**turn, outcome="complete", seconds=1, found=found))


def _found(line: int) -> StoredFinding:
    what = {"vector": "correctness", "kind": "logic", "severity": "high", "title": "A bug"}
    return StoredFinding(
        path="a.py", line=line, end_line=line, fingerprint=str(line), severe=True, **what
    )
