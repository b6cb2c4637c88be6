"""Scores a reviewer on the real regressions of regressions.jsonl, which are model-labelled.

    python -m benchmarks.quality --provider anthropic [--model ID] [--only CASE ...] [--folder DIR]

It fetches each change from GitHub into DIR, scans it, and has the same model match the findings to
the known bugs by meaning. Any other option goes to `brunt scan`. With `--reports A [B]` it scores
reports that are already there, one CASE.json for each, and counts the gates that differ. With
`--bench-cases FILE` it writes them as cases for `brunt bench run` and `brunt bench tune`.
"""

import argparse
import json
import os
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import mkdtemp

import anyio
from platformdirs import user_cache_path

from benchmarks.release_pair import built_once, git
from brunt.bench.judge import judge_findings
from brunt.bench.records import KnownBug, StoredFinding
from brunt.bench.runner import stored_findings
from brunt.concurrency import gather
from brunt.errors import BruntError
from brunt.pipeline.job import Target, choose_provider, prepare
from brunt.policy.settings import Settings
from brunt.providers.base import Provider
from brunt.providers.client import Client
from brunt.report.model import Report, load_report

CASES = Path(__file__).with_name("regressions.jsonl")


def known_bugs(case: dict) -> list[KnownBug]:
    return [
        KnownBug(path=bug["path"], lines=bug["lines"], summary=bug["what"]) for bug in case["bugs"]
    ]


def write_bench_cases(cases: list[dict], repos: Path, file: Path) -> None:
    lines = []
    for case in cases:
        bugs = [bug.model_dump(exclude_defaults=True) for bug in known_bugs(case)]
        change = {"repo": str(repos / case["id"]), "base": "master", "head": "HEAD"}
        lines.append(json.dumps({"id": case["id"], **change, "bugs": bugs}) + "\n")
    file.write_text("".join(lines), "utf-8")


def fetch(case: dict, source: str, folder: Path) -> None:
    """Nothing after the change is fetched, so no look-up can find its fix."""
    print(f"Fetching {case['id']}", file=sys.stderr)
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "-qb", "change")
    git(folder, "fetch", "-q", source.format(repo=case["repo"]), case["head"])
    git(folder, "branch", "master", case["base"])
    git(folder, "reset", "-q", "--hard", case["head"])


def scan(repo: Path, reports: Path, options: list[str]) -> None:
    command = [sys.executable, "-P", "-m", "brunt", "scan", "master..HEAD", "--no-cache", *options]
    output = ["--format", "json", "--output", str(reports / f"{repo.name}.json")]
    if subprocess.run([*command, *output], cwd=repo).returncode == 2:
        sys.exit(f"{repo.name} could not be scanned.")


async def judge_all(
    provider: Provider, cases: list[dict], reports: list[Report], repos: Path, seconds: float | None
) -> list[list[StoredFinding] | None]:
    async def judge(case: dict, report: Report) -> list[StoredFinding] | None:
        if not report.findings:
            return []
        target = Target(repos / case["id"], "master..HEAD")
        change = prepare(target, {"provider": "rules"}, os.environ).change
        findings = stored_findings(report, for_judge=True)
        try:
            judged = await judge_findings(client, known_bugs(case), findings, change)
            if all(each.judgement for each in judged):
                return judged
            failure = "the judge said nothing of the findings"
        except BruntError as error:
            failure = str(error)
        print(f"{case['id']}: {failure}", file=sys.stderr)
        return None

    limits = {"concurrency": None, "retries": 2, "timeout": seconds, "max_cost": None}
    async with Client(provider, **limits) as client:
        return await gather(partial(judge, *pair) for pair in zip(cases, reports, strict=True))


def found_bugs(judged: list[StoredFinding]) -> set[int]:
    """Numbered from 1."""
    return {index + 1 for each in judged for index in each.judgement.bugs}


def count(case: dict, report: Report, judged: list[StoredFinding]) -> Counter:
    """An incomplete scan counts as no stop."""
    found, counts = found_bugs(judged), Counter()
    for number, bug in enumerate(case["bugs"], 1):
        sorts = {"defects": True, "fixed": bug["fixed_later"], "serious": bug["blocks"]}
        for sort in filter(sorts.get, sorts):
            counts[sort] += 1
            counts[f"found {sort}"] += number in found
    counts["findings"] = len(report.findings)
    counts["right"] = sum(each.judgement.verdict == "real" for each in judged)
    sort = "to stop" if any(bug["blocks"] for bug in case["bugs"]) else "to pass"
    counts[sort] += 1
    counts[f"stopped {sort}"] += report.exit_code == 1
    counts["incomplete"] += report.status != "complete"
    return counts


def summary(counts: Counter) -> str:
    recall = counts["found defects"] / max(1, counts["defects"])
    precision = counts["right"] / max(1, counts["findings"])
    f1 = 200 * recall * precision / (recall + precision or 1)
    return (
        "later fixed {found fixed} of {fixed}, defects {found defects} of {defects}, serious "
        "{found serious} of {serious}, right {right} of {findings}, stops {stopped to stop} of "
        "{to stop}, wrong stops {stopped to pass} of {to pass}, incomplete {incomplete}"
    ).format_map(counts) + f"; precision {precision:.0%}, F1 {f1:.1f}"


def score(
    provider: Provider, cases: list[dict], folder: Path, repos: Path, seconds: float | None
) -> list[int]:
    """Prints the figures, writes the judgements beside the reports, and gives the exit codes."""
    reports = [load_report(folder / f"{case['id']}.json") for case in cases]
    judged = anyio.run(judge_all, provider, cases, reports, repos, seconds)
    if None in judged:
        print(f"{folder} is not scored, as {judged.count(None)} cases were not judged.")
        return []
    rows = list(zip(cases, reports, judged, strict=True))
    details = {
        case["id"]: {
            "found": sorted(found_bugs(given)),
            "judgements": [{"title": each.title, **each.judgement.model_dump()} for each in given],
        }
        for case, _, given in rows
    }
    (folder / "judgements.txt").write_text(json.dumps(details, indent=1), "utf-8")
    print(f"{folder}: {summary(sum((count(*row) for row in rows), Counter()))}")
    return [report.exit_code for report in reports]


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(usage=__doc__, allow_abbrev=False)
    parser.add_argument("--provider")
    parser.add_argument("--model")
    parser.add_argument("--only", nargs="+", metavar="CASE", help="these cases, not all")
    parser.add_argument("--folder", type=Path, default=user_cache_path("brunt-benchmarks"))
    parser.add_argument("--reports", nargs="+", type=Path, help="score these, and scan nothing")
    parser.add_argument("--timeout", type=float, help="seconds for a request, the judge's too")
    parser.add_argument("--bench-cases", type=Path, help="write this cases file, and scan nothing")
    parser.add_argument("--cases", type=Path, default=CASES)
    parser.add_argument("--source", default="https://github.com/{repo}", help="where to fetch")
    args, options = parser.parse_known_args(arguments)
    known = {case["id"]: case for case in map(json.loads, args.cases.read_bytes().splitlines())}
    if unknown := set(args.only or ()) - known.keys():
        parser.error(f"{args.cases.name} has no case {', '.join(sorted(unknown))}")
    cases, repos = [known[name] for name in args.only or known], args.folder.absolute() / "repos"
    settings = Settings(provider=args.provider or "rules", model=args.model)
    provider = choose_provider(settings, os.environ)[1]
    if provider is None and not args.bench_cases:
        parser.error("it takes a model to match findings to bugs: give --provider")
    for case in cases:
        built_once(repos / case["id"], partial(fetch, case, args.source))
    if args.bench_cases:
        write_bench_cases(cases, repos, args.bench_cases)
        return 0
    folders = args.reports or [Path(mkdtemp(prefix="reports-", dir=repos.parent))]
    if not args.reports:
        options += ["--provider", args.provider, *(["--model", args.model] if args.model else [])]
        options += ["--timeout", str(args.timeout)] if args.timeout else []
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda case: scan(repos / case["id"], folders[0], options), cases))
    codes = [score(provider, cases, folder, repos, args.timeout) for folder in folders]
    if len(codes) > 1 and all(codes):
        flips = sum(len(set(each)) > 1 for each in zip(*codes, strict=True))
        print(f"Gates that differ: {flips} of {len(cases)}")
    return int(not all(codes))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except BruntError as error:
        sys.exit(str(error))
