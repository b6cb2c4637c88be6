"""Whole-process time and tokens of a scan against the stand-in. Provider time is simulated.

    python -m benchmarks.latency [PAIR ...] [--repeat 3] [--slots 4] [--pr-agent PROGRAM]

PR-Agent runs only where loopback is the only network: see BENCHMARK.md.
"""

import argparse
import socket
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import timing
from benchmarks.standin import Simulator

PR_AGENT_ANSWER = "review:\n  key_issues_to_review: []\n  security_concerns: 'No'\n"


def added_lines(repo: Path) -> tuple[bytes, set[str]]:
    """The diff, and its added lines that are long enough to be recognised in a prompt."""
    diff = subprocess.check_output(["git", "diff", "master..HEAD"], cwd=repo)
    lines = diff.decode(errors="replace").split("\n")
    added = {line[1:].strip() for line in lines if line[:1] == "+" and line[:4] != "+++ "}
    return diff, {line for line in added if len(line) >= 20}


def share_sent(lines: set[str], stand_in: Simulator) -> str:
    sent = "\n".join(stand_in.prompts)
    return f"{sum(line in sent for line in lines) / len(lines):.1%}"


def time_brunt(name: str, slots: int, repeat: int) -> None:
    repo = timing.pair(name)
    runs = {}
    for _ in range(repeat):
        with tempfile.TemporaryDirectory() as home, timing.provider(repo, slots=slots) as stand_in:
            command = [timing.BRUNT, "scan", "master..HEAD", "--no-cache"]
            run = timing.timed(command, repo, timing.environment(Path(home), stand_in))
            runs[timing.finished(run).seconds] = stand_in
    seconds = statistics.median_high(runs)
    stand_in = runs[seconds]
    totals = stand_in.totals
    busy = totals["answered"] + totals["input_tokens"] / 5000 + totals["output_tokens"] / 60
    spread = f"{min(runs):.1f} to {max(runs):.1f}"
    last = (
        f"{seconds / (busy / slots):.2f}"
        if slots < 32
        else share_sent(added_lines(repo)[1], stand_in)
    )
    tokens = f"{totals['input_tokens']:,}"
    timing.row(name, "brunt", f"{seconds:.1f} ({spread})", totals["answered"], tokens, last)


def time_pr_agent(name: str, program: Path) -> None:
    repo = timing.pair(name)
    diff, lines = added_lines(repo)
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
        run = timing.timed([str(program), "--stdin", "review"], repo, env, diff)
    if not (answered := stand_in.totals["answered"]):
        sys.exit(f"PR-Agent sent nothing:\n{run.output[-2000:]}")
    tokens = f"{stand_in.totals['input_tokens']:,}"
    timing.row(
        name, "PR-Agent", f"{run.seconds:.1f}", answered, tokens, share_sent(lines, stand_in)
    )


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("pairs", nargs="*", default=[n for n in timing.PAIRS if n != "django"])
    parser.add_argument("--repeat", type=int, default=3)
    parser.add_argument("--slots", type=int, default=Simulator.slots)
    parser.add_argument("--pr-agent", type=Path)
    args = parser.parse_args()
    if args.pr_agent and any(name != "lo" for _, name in socket.if_nameindex()):
        parser.error("run PR-Agent inside `unshare -n`, with only loopback up")
    last = "Time / ideal" if args.slots < 32 else "Added lines sent"
    timing.table("Change", "Tool", "Seconds", "Requests", "Input tokens", last)
    for name in args.pairs:
        time_brunt(name, args.slots, args.repeat)
        if args.pr_agent:
            time_pr_agent(name, args.pr_agent.absolute())


if __name__ == "__main__":
    main()
