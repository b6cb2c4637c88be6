"""How often the canary trial trusts simulated reviewers. No model is involved.

python -m benchmarks.canary_odds [SCANS]
"""

import random
import sys
from collections import Counter
from functools import partial

import anyio

from brunt.canary.score import Score, attempts_allowed
from brunt.pipeline.canary_test import conversations_counted, run_canary_test

REVIEWERS = {
    "catches 90%, flags 10% of decoys": (0.9, 0.1),
    "catches 70%, flags 10% of decoys": (0.7, 0.1),
    "guesses: 30% on both": (0.3, 0.3),
    "reports nothing": (0.0, 0.0),
    "reports every line": (1.0, 1.0),
}


async def simulate(catches, flags, packs, scans, seed=1):
    """Counts of verdicts, of "silenced" scans that failed a pack, and of "short" requests."""
    rng, outcomes = random.Random(seed), Counter()

    def scores(decoys):
        return [Score(decoy, rng.random() < (flags if decoy else catches), "") for decoy in decoys]

    async def test(_, decoys):
        outcomes["short"] += 1
        return scores(decoys)

    async def given(result):
        return result

    for _ in range(scans):
        firsts = [scores([False, True]) for _ in range(packs)]
        counted = [partial(given, each) for each in firsts[: conversations_counted(None)]]
        standing = (await run_canary_test(counted, test, None)).standing
        missed = sum(not bug.flagged for bug, _ in firsts)
        for _ in range(attempts_allowed(packs) - 1):
            missed = sum(not bug.flagged for bug in scores([False] * missed))
        outcomes[standing] += 1
        outcomes["silenced"] += standing == "trusted" and missed > 0
    return outcomes


def main(scans=20_000):
    print("| Reviewer | Packs | Untrusted | Trusted, with a pack failed | Short requests a scan |")
    print("|---|---|---|---|---|")
    for name, (catches, flags) in REVIEWERS.items():
        for packs in (1, 3, 12) if catches == 0.9 else (3,):
            seen = anyio.run(simulate, catches, flags, packs, scans)
            untrusted, failed, short = (seen[k] / scans for k in ("untrusted", "silenced", "short"))
            print(
                f"| {name} | {packs} | {untrusted:.2%} | {failed:.2%} | {short:.1f} |", flush=True
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
