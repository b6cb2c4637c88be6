"""Scores a reviewer on the release pairs of cases.jsonl, which are model-labelled.

    python -m benchmarks.quality --provider anthropic [--only ID ...] [--folder DIR]

Any other option goes to `brunt bench run`. The pairs are rebuilt once, with pip and npm, in DIR.
The run and its report are stored there too, out of reach of this checkout's own settings.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import groupby
from pathlib import Path
from statistics import fmean

from platformdirs import user_cache_path

from benchmarks.release_pair import build, built_once, git
from brunt.bench.cases import load_cases
from brunt.bench.matching import match
from brunt.bench.records import Found
from brunt.pipeline.job import Target, prepare

CASES = Path(__file__).with_name("cases.jsonl")
BRUNT = [sys.executable, "-m", "brunt"]


def rebuild(pairs: list[dict], folder: Path) -> None:
    def make(pair: dict, draft: Path) -> None:
        print(f"Building {pair['id']}", file=sys.stderr)
        releases = (pair[key] for key in ("ecosystem", "package", "base", "head"))
        build(*releases, draft, pair["paths"])

    for pair in pairs:
        built_once(folder / pair["id"], partial(make, pair))


def write_cases(pairs: list[dict], folder: Path) -> Path:
    repos = folder / "repos"
    repos.mkdir(parents=True, exist_ok=True)
    # One thread for each package, so that no release is downloaded twice at once.
    ordered = sorted(pairs, key=lambda pair: pair["package"])
    groups = [list(group) for _, group in groupby(ordered, lambda pair: pair["package"])]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda group: rebuild(group, repos), groups))
    cases = [
        {"id": p["id"], "repo": f"repos/{p['id']}", "base": "master", "head": "change"}
        | {"bugs": p["bugs"]}
        for p in pairs
    ]
    path = folder / "release-pairs.jsonl"
    path.write_text("".join(f"{json.dumps(case)}\n" for case in cases), "utf-8")
    return path


def recall_by_chance(cases: Path) -> float:
    """What a reviewer would score by flagging one changed line of each case at random."""
    shares = []
    for case in load_cases(cases).values():
        if case.bugs:
            target = Target(Path(case.repo), f"{case.base}..{case.head}")
            files = prepare(target, {"provider": "rules"}, os.environ).change.files
            lines = [(file.path, file.rows[i].number) for file in files for i in file.changed]
            guesses = [
                Found.model_construct(path=path, line=line, end_line=line) for path, line in lines
            ]
            shares.append(fmean(len(match(case.bugs, [g])) for g in guesses) / len(case.bugs))
    return fmean(shares or [0])


def scan_logs(folder: Path) -> set[tuple[str, int]]:
    logs = folder.glob(".brunt/runs/*/scans.jsonl")
    return {(log.parent.name, log.stat().st_size) for log in logs}


def main() -> int:
    parser = argparse.ArgumentParser(usage=__doc__, allow_abbrev=False)
    parser.add_argument("--only", nargs="+", metavar="ID", help="these cases, not all")
    parser.add_argument("--folder", type=Path, default=user_cache_path("brunt-benchmarks"))
    parser.add_argument("--chance", action="store_true", help="only score a random guess")
    args, passed_on = parser.parse_known_args()
    pairs = {pair["id"]: pair for pair in map(json.loads, CASES.read_bytes().splitlines())}
    if unknown := set(args.only or ()) - pairs.keys():
        parser.error(f"{CASES.name} has no case {', '.join(sorted(unknown))}")
    folder = args.folder.absolute()
    cases = write_cases([pairs[name] for name in dict.fromkeys(args.only or pairs)], folder)
    if args.chance:
        print(f"Flagging one changed line at random has a recall of {recall_by_chance(cases):.0%}.")
        return 0
    git(folder, "init", "-q")  # or bench would take an enclosing checkout's settings
    passed_on = [str(Path(a).absolute()) if Path(a).is_file() else a for a in passed_on]
    command = [*BRUNT, "bench", "run", "--cases", str(cases), *passed_on]
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for bench, which stops in good order
    before = scan_logs(folder)
    status = subprocess.run(command, cwd=folder).returncode
    for run, _ in scan_logs(folder) - before:  # the run that was started, or resumed
        subprocess.run([*BRUNT, "bench", "report", run], cwd=folder, stdout=sys.stderr)
    return status


if __name__ == "__main__":
    sys.exit(main())
