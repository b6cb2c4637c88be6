"""Scores a reviewer on the real regressions of regressions.jsonl, which are model-labelled.

    python -m benchmarks.quality --provider anthropic [--model ID] [--only CASE ...] [--folder DIR]

It fetches each change from GitHub into DIR, scans it, and has the same model match the findings to
the known bugs by meaning. Any other option goes to `brunt scan`. With `--reports A [B]` it scores
reports that are already there, one CASE.json for each, and counts the gates that differ.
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
from typing import Literal

import anyio
from platformdirs import user_cache_path
from pydantic import BaseModel

from benchmarks.release_pair import built_once, git
from brunt.concurrency import gather
from brunt.errors import BruntError
from brunt.pipeline.job import choose_provider
from brunt.policy.settings import Settings
from brunt.providers.base import Provider, Request
from brunt.providers.client import Client, RequestFailed
from brunt.report.model import Report, load_report
from brunt.review.answers import object_schema

CASES = Path(__file__).with_name("regressions.jsonl")
NUMBER = {"type": "integer"}
JUDGEMENT = object_schema(
    {
        "finding": NUMBER,
        "reason": {"type": "string"},
        "known": NUMBER,
        "also": {"type": "array", "items": NUMBER},
        "verdict": {"type": "string", "enum": ["real", "trivial", "false"]},
    }
)


class Judgement(BaseModel):
    finding: int
    reason: str = ""
    known: int
    also: list[int] = []
    verdict: Literal["real", "trivial", "false"]


class Judgements(BaseModel):
    judgements: list[Judgement]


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


def judge_request(case: dict, report: Report, repo: Path) -> Request:
    bugs = [f"{n}. {b['path']}:{b['lines'][0]}: {b['what']}" for n, b in enumerate(case["bugs"], 1)]
    findings = [
        f"{number}. {each.path}:{each.line}: {each.title}. {each.scenario}"
        + "".join(f"\n   {at.path}:{at.line}: {at.text}" for at in each.related)
        for number, each in enumerate(report.findings, 1)
    ]
    paths = sorted({each.path for each in report.findings})
    diff = subprocess.check_output(["git", "diff", "-U8", "master..HEAD", "--", *paths], cwd=repo)
    parts = [f"Change: {case['id']}", "Known bugs:", *bugs, "Findings:", *findings]
    prompt = "\n\n".join([*parts, "The diff of their files:", diff.decode(errors="replace")])
    schema = object_schema({"judgements": {"type": "array", "items": JUDGEMENT}})
    return Request(Path(__file__).with_name("judge.md").read_text("utf-8"), prompt, schema)


async def judge_all(
    provider: Provider, cases: list[dict], reports: list[Report], repos: Path
) -> list[list[Judgement] | None]:
    async def judge(case: dict, report: Report) -> list[Judgement] | None:
        if not report.findings:
            return []
        request = judge_request(case, report, repos / case["id"])
        try:
            return (await client.ask(request, Judgements)).judgements
        except RequestFailed as failure:
            print(f"{case['id']} could not be judged: {failure}", file=sys.stderr)
            return None

    async with Client(provider, concurrency=None, retries=2, timeout=None, max_cost=None) as client:
        return await gather(partial(judge, *pair) for pair in zip(cases, reports, strict=True))


def found_bugs(case: dict, judgements: list[Judgement]) -> set[int]:
    named = {number for each in judgements for number in (each.known, *each.also)}
    return named & set(range(1, len(case["bugs"]) + 1))


def count(case: dict, report: Report, judgements: list[Judgement]) -> Counter:
    """A finding that was not judged counts as wrong, and an incomplete scan as no stop."""
    found, counts = found_bugs(case, judgements), Counter()
    for number, bug in enumerate(case["bugs"], 1):
        sorts = {"defects": True, "fixed": bug["fixed_later"], "serious": bug["blocks"]}
        for sort in filter(sorts.get, sorts):
            counts[sort] += 1
            counts[f"found {sort}"] += number in found
    given = {each.finding: each for each in judgements if 0 < each.finding <= len(report.findings)}
    counts["findings"] = len(report.findings)
    counts["right"] = sum(each.verdict == "real" for each in given.values())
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


def score(provider: Provider, cases: list[dict], folder: Path, repos: Path) -> list[int]:
    """Prints the figures, writes the judgements beside the reports, and gives the exit codes."""
    reports = [load_report(folder / f"{case['id']}.json") for case in cases]
    judged = anyio.run(judge_all, provider, cases, reports, repos)
    if None in judged:
        print(f"{folder} is not scored, as {judged.count(None)} cases were not judged.")
        return []
    rows = list(zip(cases, reports, judged, strict=True))
    details = {
        case["id"]: {
            "found": sorted(found_bugs(case, given)),
            "judgements": [each.model_dump() for each in given],
        }
        for case, _, given in rows
    }
    (folder / "judgements.txt").write_text(json.dumps(details, indent=1), "utf-8")
    print(f"{folder}: {summary(sum((count(*row) for row in rows), Counter()))}")
    return [report.exit_code for report in reports]


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(usage=__doc__, allow_abbrev=False)
    parser.add_argument("--provider", required=True)
    parser.add_argument("--model")
    parser.add_argument("--only", nargs="+", metavar="CASE", help="these cases, not all")
    parser.add_argument("--folder", type=Path, default=user_cache_path("brunt-benchmarks"))
    parser.add_argument("--reports", nargs="+", type=Path, help="score these, and scan nothing")
    parser.add_argument("--cases", type=Path, default=CASES)
    parser.add_argument("--source", default="https://github.com/{repo}", help="where to fetch")
    args, options = parser.parse_known_args(arguments)
    known = {case["id"]: case for case in map(json.loads, args.cases.read_bytes().splitlines())}
    if unknown := set(args.only or ()) - known.keys():
        parser.error(f"{args.cases.name} has no case {', '.join(sorted(unknown))}")
    cases, repos = [known[name] for name in args.only or known], args.folder.absolute() / "repos"
    provider = choose_provider(Settings(provider=args.provider, model=args.model), os.environ)[1]
    if provider is None:
        parser.error("it takes a model to match findings to bugs")
    for case in cases:
        built_once(repos / case["id"], partial(fetch, case, args.source))
    folders = args.reports or [Path(mkdtemp(prefix="reports-", dir=repos.parent))]
    if not args.reports:
        options += ["--provider", args.provider, *(["--model", args.model] if args.model else [])]
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda case: scan(repos / case["id"], folders[0], options), cases))
    codes = [score(provider, cases, folder, repos) for folder in folders]
    if len(codes) > 1 and all(codes):
        flips = sum(len(set(each)) > 1 for each in zip(*codes, strict=True))
        print(f"Gates that differ: {flips} of {len(cases)}")
    return int(not all(codes))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except BruntError as error:
        sys.exit(str(error))
