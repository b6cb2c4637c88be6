"""How often the canary trial trusts simulated reviewers. No model is involved.

python -m benchmarks.canary_odds [SCANS]
"""

import random
import sys
from collections import Counter

from brunt.canary.library import load_library
from brunt.canary.trial import Trial
from brunt.repo.rows import ChangedFile, Row
from brunt.review.candidates import Candidate
from brunt.review.units import Unit

VECTORS = ("correctness", "security")
REVIEWERS = {
    "catches 90%, flags 10% of decoys": (0.9, 0.1),
    "catches 70%, flags 10% of decoys": (0.7, 0.1),
    "guesses: 30% on both": (0.3, 0.3),
    "reports nothing": (0.0, 0.0),
    "reports every line": (1.0, 1.0),
}


def change(files):
    units = []
    for number in range(files):
        rows = (Row("+", 1, "def load_order(db):"), Row("+", 2, "    return db.first()"))
        units.append(Unit(ChangedFile(f"shop/part{number}.py", "added", rows), (0, 1), (0, 1)))
    return units


def claim(canary):
    return Candidate(canary.unit.file, canary.planted[0], canary.vector, canary.kind, "high", "Bug")


def simulate(catches, flags, files, scans, seed=1):
    """Counts of verdicts, of scans that failed a host ("hiding"), and of canaries "sent"."""
    rng, units, library = random.Random(seed), change(files), load_library()
    outcomes = Counter()
    for _ in range(scans):
        trial = Trial(units, library, vectors=VECTORS, rng=rng)
        while canaries := trial.next_round():
            outcomes["sent"] += len(canaries)
            for canary in canaries:
                is_flagged = rng.random() < (flags if canary.is_decoy else catches)
                trial.record(canary, [claim(canary)] if is_flagged else [])
        outcomes[trial.verdict] += 1
        outcomes["hiding"] += bool(trial.hiding_hosts)
    return outcomes


def main(scans=5000):
    print("| Reviewer | Files | Untrusted | Trusted, with a file failed | Canaries a scan |")
    print("|---|---|---|---|---|")
    for name, (catches, flags) in REVIEWERS.items():
        for files in (1, 2, 12) if catches == 0.9 else (12,):
            seen = simulate(catches, flags, files, scans)
            untrusted, hiding, sent = (seen[key] / scans for key in ("untrusted", "hiding", "sent"))
            print(f"| {name} | {files} | {untrusted:.2%} | {hiding:.2%} | {sent:.1f} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
