"""brunt's own time and memory, with a stand-in that answers at once.

    python -m benchmarks.overhead [--repeat 3] [WORD ...]
    python -m benchmarks.overhead --cold [--repeat 3] [WORD ...]

With words, only the rows that hold them all. `--cold` measures two large scans, each from an
empty home folder as in CI, beside `git diff` of the same range.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks import made_up, release_pair, timing
from benchmarks.timing import BRUNT

SCAN = (BRUNT, "scan", "master..HEAD")
BENCH = (BRUNT, "bench")
FRESH = (*SCAN, "--no-cache")
API = "import brunt; assert brunt.scan('master..HEAD', cache=False).status == 'complete'"
MADE_UP = {
    "django x10": partial(made_up.tenfold, "django"),
    "1,000 commits": partial(made_up.history, 1_000),
    "10,000 commits": partial(made_up.history, 10_000),
    "100 scans": partial(made_up.stored_run, 100),
    "10,000 scans": partial(made_up.stored_run, 10_000),
}
# Rare and common words, patterns with no word to go by, definitions and reads.
SIXTEEN_LOOKUPS = [
    *(
        {"kind": "search", "text": pattern}
        for pattern in (
            *(r"store\.get\(", r"\.get\(", "import store|from store import", r"\bTABLE\b"),
            *("(?i)default", r"refund_limit", r"def \w+_coupon_4242\(", "KeyError"),
            *(r"\w+\[\w+\] = ", r"raise \w+\(cart"),
        )
    ),
    *({"kind": "definition", "text": name} for name in ("store.get", "TABLE", "load_cart_77")),
    *({"kind": "read", "path": f"services/s0/p0/m{number}.py", "line": 1} for number in range(3)),
]


@dataclass(frozen=True)
class Case:
    label: str
    input: str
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
    yield Case("bench run --runs 5", "express", (*BENCH, "run", "master..HEAD", "--runs", "5"))
    for size in ("1,000 commits", "10,000 commits"):
        yield Case("bench mine --limit 1000", size, (*BENCH, "mine", "--limit", "1000"))
    for size in ("100 scans", "10,000 scans"):
        yield Case("bench report", size, (*BENCH, "report"))


def measure(case: Case, repeat: int) -> None:
    fill = MADE_UP.get(case.input)
    repo = made_up.repository(case.input, fill) if fill else timing.pair(case.input)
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
        f"`{case.label}`", case.input, f"{seconds:.2f}", f"{first.seconds:.2f}", f"{memory:.0f}"
    )


def django_41_to_42() -> Path:
    build = partial(release_pair.build, "pypi", "django", "4.1", "4.2", paths=[])
    return release_pair.built_once(timing.WORK / "django 4.1 to 4.2", build)


def monorepo() -> Path:
    return made_up.repository("120,000 files", partial(made_up.monorepo, 120_000))


def measure_cold(label: str, repo: Path, repeat: int, lookups: list[dict] | None = None) -> None:
    """With `lookups`, every review asks for those in place of the stand-in's usual ones."""
    diff = (shutil.which("git") or "git", "diff", "master..HEAD")
    scans, diffs = [], []
    for _ in range(repeat):
        with tempfile.TemporaryDirectory() as home, timing.provider(repo, speedup=1e9) as stand_in:
            if lookups:
                stand_in.answer = partial(_with_lookups, stand_in.answer, lookups)
            env = timing.environment(Path(home), stand_in)
            diffs.append(timing.finished(timing.timed(diff, repo, env)))
            scans.append(timing.finished(timing.timed(SCAN, repo, env)))
    scan, git = (statistics.median(run.seconds for run in runs) for runs in (scans, diffs))
    memory = max(run.megabytes for run in scans)
    timing.row(label, f"{scan:.2f}", f"{git:.3f}", f"{scan / git:.0f}", f"{memory:.0f}")


def _with_lookups(usual: Callable, lookups: list[dict], prompt: str, schema: dict) -> dict | None:
    answer = usual(prompt, schema)
    return answer and answer | {"lookups": lookups}


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--repeat", type=int, default=3)
    parser.add_argument("--cold", action="store_true")
    args = parser.parse_args()
    if args.cold:
        timing.table("Input", "Seconds", "`git diff`", "Times `git diff`", "MB")
        for label, make, lookups in (
            ("django 4.1 to 4.2", django_41_to_42, None),
            ("one line among 120,000 files, 16 look-ups", monorepo, SIXTEEN_LOOKUPS),
        ):
            if all(word in label for word in args.words):
                measure_cold(label, make(), args.repeat, lookups)
        return
    timing.table("Command", "Input", "Seconds", "First run", "MB")
    with tempfile.TemporaryDirectory() as scratch:
        for case in cases(Path(scratch)):
            if all(word in f"{case.label} {case.input}" for word in args.words):
                measure(case, args.repeat)


if __name__ == "__main__":
    main()
