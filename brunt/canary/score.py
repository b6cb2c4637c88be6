"""From catches and flagged decoys to a verdict."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from brunt.canary.model import Canary

Standing = Literal["trusted", "untrusted", "undecided"]

ROUND_SIZE = 4  # three bugs, then a decoy
_TRUST_AT = (3, 5, 6, 7)
_REJECT_AT = (-1, 0, 3, math.inf)
_Z = 1.959964  # 95% of a normal distribution lies within this many deviations


@dataclass(frozen=True)
class Tally:
    planted: int  # bugs whose request was answered; decoys are counted apart
    caught: int
    decoys: int
    decoys_flagged: int
    missed_kinds: tuple[str, ...]
    interval: tuple[float, float]  # Wilson, 95%, for the share of canaries caught


def count(answers: Sequence[tuple[Canary, bool]]) -> Tally:
    """`answers` pairs each answered canary with whether it was flagged."""
    bugs = [flagged for canary, flagged in answers if not canary.is_decoy]
    decoys = [flagged for canary, flagged in answers if canary.is_decoy]
    missed = {canary.kind for canary, flagged in answers if not (canary.is_decoy or flagged)}
    interval = wilson(sum(bugs) / len(bugs), len(bugs)) if bugs else (0.0, 1.0)
    return Tally(len(bugs), sum(bugs), len(decoys), sum(decoys), tuple(sorted(missed)), interval)


def sequential_verdict(rounds: int, caught: int, decoys_flagged: int) -> Standing:
    score = caught - decoys_flagged
    if score >= _TRUST_AT[rounds - 1] and decoys_flagged < rounds:
        return "trusted"
    return "untrusted" if score <= _REJECT_AT[rounds - 1] else "undecided"


def fixed_verdict(tally: Tally) -> Standing:
    """The rule for a number of canaries that the user chose."""
    is_guessing = tally.decoys >= 2 and tally.decoys_flagged == tally.decoys
    return "untrusted" if 2 * tally.caught < tally.planted or is_guessing else "trusted"


def misses_to_fail_a_host(hosts: int) -> int:
    """So many that a reviewer who misses 1 in 10 fails any of these hosts in 0.2% of scans."""
    return math.ceil(math.log10(hosts * 500))


def wilson(share: float, trials: float, critical: float = _Z) -> tuple[float, float]:
    pad = critical**2 / trials
    centre = share + pad / 2
    half = math.sqrt(pad * max(share * (1 - share), 0) + pad**2 / 4)
    low, high = (centre - half) / (1 + pad), (centre + half) / (1 + pad)
    return (low if share > 0 else 0.0, high if share < 1 else 1.0)
