"""brunt's own time and memory, with a stand-in that answers at once.

    python -m benchmarks.overhead [--repeat 3] [WORD ...]

With words, only the rows that hold them all.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks import release_pair, timing
from benchmarks.timing import BRUNT

SCAN = (BRUNT, "scan", "master..HEAD")
FRESH = (*SCAN, "--no-cache")
API = "import brunt; assert brunt.scan('master..HEAD', cache=False).status == 'complete'"


@dataclass(frozen=True)
class Case:
    label: str
    pair: str
    command: tuple[str, ...]


def cases(scratch: Path) -> Iterator[Case]:
    yield Case("--help", "click", (BRUNT, "--help"))
    yield Case("scan, unchanged rescan", "click", SCAN)
    for pair in ("click", "aiohttp", "django", "django x10"):
        yield Case("scan", pair, FRESH)
        yield Case("scan --provider rules", pair, (*SCAN, "--provider", "rules"))
    yield Case("scan, unchanged rescan", "django", SCAN)
    for pair in ("express", "aiohttp"):
        for form in ("json", "sarif", "markdown"):
            yield Case(f"scan --format {form}", pair, (*FRESH, "--format", form))
        yield Case("scan --patch", pair, (BRUNT, "scan", "--no-cache", "--patch", "-"))
        yield Case("scan --dry-run", pair, (*SCAN, "--dry-run"))
        yield Case("brunt.scan()", pair, (sys.executable, "-c", API))
        accepted = ("--baseline-path", str(scratch / f"{pair}.json"))
        yield Case("baseline", pair, (BRUNT, "baseline", "master..HEAD", "--no-cache", *accepted))
    for pair in ("express", "django"):
        yield Case("audit", pair, (BRUNT, "audit", "--no-cache"))
    yield Case("doctor", "express", (BRUNT, "doctor", "--provider", "anthropic"))


def tenfold(name: str) -> Path:
    """Ten copies of a change side by side, in one repository."""
    repo = timing.WORK / f"{name}-x10"
    if not repo.exists():
        ecosystem, *versions = timing.PAIRS[name]
        with tempfile.TemporaryDirectory(dir=timing.WORK) as scratch:
            work = Path(scratch, "repo")
            work.mkdir()
            release_pair.git(work, "init", "-b", "master")
            for version in versions:
                for copy in (work / f"copy{number}" for number in range(10)):
                    shutil.rmtree(copy, ignore_errors=True)
                    shutil.copytree(release_pair.unpack(ecosystem, name, version), copy)
                release_pair.git(work, "add", "-Af")
                release_pair.git(work, "commit", "-m", version)
                release_pair.git(work, "switch", "-C", "change")
            work.rename(repo)
    return repo


def measure(case: Case, repeat: int) -> None:
    name, _, copies = case.pair.partition(" ")
    repo = timing.pair(name)
    repo = tenfold(name) if copies else repo
    diff = ["git", "diff", "master..HEAD"]
    stdin = subprocess.check_output(diff, cwd=repo) if "--patch" in case.command else b""
    with tempfile.TemporaryDirectory() as home, timing.provider(repo, speedup=1e9) as stand_in:
        env = timing.environment(Path(home), stand_in)
        runs = [
            timing.finished(timing.timed(case.command, repo, env, stdin)) for _ in range(repeat + 1)
        ]
    first, later = runs[0], runs[1:]  # the first one fills the caches
    seconds = statistics.median(run.seconds for run in later)
    memory = max(run.megabytes for run in later)
    timing.row(
        f"`{case.label}`", case.pair, f"{seconds:.2f}", f"{first.seconds:.2f}", f"{memory:.0f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--repeat", type=int, default=3)
    args = parser.parse_args()
    timing.table("Command", "Change", "Seconds", "First run", "MB")
    with tempfile.TemporaryDirectory() as scratch:
        for case in cases(Path(scratch)):
            if all(word in f"{case.label} {case.pair}" for word in args.words):
                measure(case, args.repeat)


if __name__ == "__main__":
    main()
