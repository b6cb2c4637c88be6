"""Whole-process time and tokens of a scan against the stand-in. Provider time is simulated.

    python -m benchmarks.latency [PAIR ...] [--regressions FOLDER] [--pr-agent PROGRAM]

FOLDER holds the repositories of benchmarks.quality; the one with the median diff is timed too.
PR-Agent runs only where loopback is the only network: see BENCHMARK.md.
"""

import argparse
import socket
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import product
from pathlib import Path

from benchmarks import timing
from benchmarks.standin import Simulator, seconds_for

PR_AGENT_ANSWER = "review:\n  key_issues_to_review: []\n  security_concerns: 'No'\n"
AGENT_TURNS = [2_000] * 4  # new tokens, after the turn that reads the diff
SETTINGS = ("", "--lookups 0", "--pack-tokens 2500")


def diff_of(repo: Path) -> bytes:
    return subprocess.check_output(["git", "diff", "master..HEAD"], cwd=repo)


def share_sent(repo: Path, stand_in: Simulator) -> float:
    """Of the added lines that are long enough to be recognised in a prompt."""
    lines = diff_of(repo).decode(errors="replace").split("\n")
    added = {line[1:].strip() for line in lines if line[:1] == "+" and line[:4] != "+++ "}
    sent = "\n".join(stand_in.prompts)
    found = [line in sent for line in added if len(line) >= 20]
    return sum(found) / len(found)


def cell(seconds: float, repo: Path, stand_in: Simulator) -> str:
    share = share_sent(repo, stand_in)
    partial_read = f", {share:.0%} sent" if share < 0.99 else ""
    return f"{seconds:.0f} s, {stand_in.totals['billed_tokens'] / 1000:.0f}k{partial_read}"


def time_agent(repo: Path) -> str:
    """A model of a coding agent. Nothing is run."""
    return f"{sum(map(seconds_for, [len(diff_of(repo)) // 4, *AGENT_TURNS])):.0f} s"


def time_brunt(flags: str, repo: Path) -> str:
    with tempfile.TemporaryDirectory() as home, timing.provider(repo) as stand_in:
        command = [timing.BRUNT, "scan", "master..HEAD", *flags.split()]
        run = timing.timed(command, repo, timing.environment(Path(home), stand_in))
    return cell(timing.finished(run).seconds, repo, stand_in)


def time_pr_agent(program: Path, repo: Path) -> str:
    tables = next(program.parents[1].glob("lib/*/site-packages/litellm/*/tokenizers"))
    with (
        tempfile.TemporaryDirectory() as home,
        Simulator(schemaless_answer=PR_AGENT_ANSWER) as stand_in,
    ):
        env = timing.environment(Path(home)) | {
            "TIKTOKEN_CACHE_DIR": str(tables),
            "LITELLM_LOCAL_MODEL_COST_MAP": "True",
            "OPENAI__KEY": "made-up",
            "OPENAI__API_BASE": f"{stand_in.url}/v1",
            "CONFIG__MODEL": f"openai/{stand_in.model}",
            "CONFIG__FALLBACK_MODELS": "[]",
            "CONFIG__CUSTOM_MODEL_MAX_TOKENS": str(stand_in.context),
        }
        run = timing.timed([str(program), "--stdin", "review"], repo, env, diff_of(repo))
    if not stand_in.totals["answered"]:
        sys.exit(f"PR-Agent sent nothing:\n{run.output[-2000:]}")
    return cell(run.seconds, repo, stand_in)


def second_push(repo: Path, flags: str, files: int = 30) -> list[float]:
    """The tokens of pushes that each edit one of 30 changed files, over the first scan's."""

    def git(*args: str) -> str:
        who = ["-c", "user.name=x", "-c", "user.email=x@example.com"]
        return subprocess.check_output(["git", *who, *args], cwd=clone, text=True)

    def billed() -> int:
        before = stand_in.totals["billed_tokens"]
        command = [timing.BRUNT, "scan", "origin/master..HEAD", *flags.split()]
        timing.finished(timing.timed(command, clone, timing.environment(home, stand_in)))
        return stand_in.totals["billed_tokens"] - before

    with (
        tempfile.TemporaryDirectory() as folder,
        timing.provider(clone := Path(folder, "clone"), speedup=1e6) as stand_in,
    ):
        home = Path(folder, "home")
        subprocess.run(["git", "clone", "-q", repo, clone], check=True)
        head = git("rev-parse", "HEAD").strip()
        edited = git("diff", "--name-only", "--diff-filter=M", "origin/master", "--", "*.py")
        paths = edited.split()[:files]
        git("reset", "-q", "--hard", "origin/master")
        git("checkout", head, "--", *paths)
        git("commit", "-qm", "Upgrade")
        first, shares = billed(), []
        for path in paths[::3]:
            with (clone / path).open("a") as file:
                file.write("edited = True\n")
            git("commit", "-qam", "Edit one file")
            shares.append(billed() / first)
    return sorted(shares)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("pairs", nargs="*", default=[n for n in timing.PAIRS if n != "django"])
    parser.add_argument("--regressions", type=Path)
    parser.add_argument("--pr-agent", type=Path)
    parser.add_argument("--second-push", action="store_true", help="measure only that")
    args = parser.parse_args()
    if args.pr_agent and any(name != "lo" for _, name in socket.if_nameindex()):
        parser.error("run PR-Agent inside `unshare -n`, with only loopback up")
    repos = {name: timing.pair(name) for name in args.pairs}
    if args.second_push:
        timing.table("Change", "Options", "Median", "Most")
        for (name, repo), flags in product(repos.items(), SETTINGS[::2]):
            shares = second_push(repo, flags)
            timing.row(name, flags, f"{shares[len(shares) // 2]:.0%}", f"{shares[-1]:.0%}")
        return
    if args.regressions:
        by_size = sorted(args.regressions.iterdir(), key=lambda repo: len(diff_of(repo)))
        repos = {"median regression": by_size[len(by_size) // 2]} | repos
    tools = {f"brunt {flags}".strip(): partial(time_brunt, flags) for flags in SETTINGS}
    tools["Agent"] = partial(time_agent)
    if args.pr_agent:
        tools["PR-Agent"] = partial(time_pr_agent, args.pr_agent.absolute())
    timing.table("Change", *tools)
    with ThreadPoolExecutor(2) as pool:  # they mostly wait, so two hardly slow each other
        cells = {
            name: [pool.submit(tool, repo) for tool in tools.values()]
            for name, repo in repos.items()
        }
        for name, row in cells.items():
            timing.row(name, *(each.result() for each in row))


if __name__ == "__main__":
    main()
