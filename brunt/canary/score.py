"""Decides from caught bugs and flagged decoys whether the reviewer can be trusted."""

import math
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from brunt.report.model import Canaries

Standing = Literal["trusted", "untrusted", "undecided"]

BUGS_IN_A_ROUND = 3  # and one decoy
# The sequential test's score is bugs caught less decoys flagged. After each round, these are the
# lowest score that earns trust and the highest that loses it. benchmarks/canary_odds.py gives the
# odds that follow from them.
_TRUST_AT = (3, 5, 6, 7)
_REJECT_AT = (-1, 0, 3, math.inf)
_Z = 1.959964  # 95% of a normal distribution lies within this many deviations


class Score(NamedTuple):
    """What became of one canary whose request was answered."""

    is_decoy: bool
    flagged: bool
    kind: str


class CanaryProgress(NamedTuple):
    standing: Standing
    needed: tuple[bool, ...] = ()  # while undecided: the canaries still to send, True for a decoy


def judge(scores: Sequence[Score], exactly: int | None = None) -> CanaryProgress:
    """The sequential test, or with `exactly`, the test by that many canaries."""
    bugs = [each.flagged for each in scores if not each.is_decoy]
    decoys = [each.flagged for each in scores if each.is_decoy]
    rounds = range(1, len(_TRUST_AT) + 1)
    sizes = [(BUGS_IN_A_ROUND * n, n) for n in rounds] if exactly is None else [_parts(exactly)]
    for bugs_wanted, decoys_wanted in sizes:
        needed = (False,) * (bugs_wanted - len(bugs)) + (True,) * (decoys_wanted - len(decoys))
        if needed:
            return CanaryProgress("undecided", needed)
        caught, flagged = sum(bugs[:bugs_wanted]), sum(decoys[:decoys_wanted])
        if exactly is not None:
            is_guessing = flagged == decoys_wanted >= 2
            return CanaryProgress(
                "untrusted" if 2 * caught < bugs_wanted or is_guessing else "trusted"
            )
        if (standing := sequential_verdict(decoys_wanted, caught, flagged)) != "undecided":
            break
    return CanaryProgress(standing)


def sequential_verdict(rounds: int, caught: int, decoys_flagged: int) -> Standing:
    score = caught - decoys_flagged
    if score >= _TRUST_AT[rounds - 1] and decoys_flagged < rounds:
        return "trusted"
    return "untrusted" if score <= _REJECT_AT[rounds - 1] else "undecided"


def attempts_allowed(conversations: int) -> int:
    """Enough that a reviewer who misses 1 bug in 10 fails a conversation in only 0.1% of scans."""
    return math.ceil(math.log10(max(1, conversations) * 1000))


def tally(scores: Sequence[Score], standing: Standing, exactly: int | None = None) -> Canaries:
    """With `exactly`, only the canaries of that test are counted."""
    most_bugs, most_decoys = (None, None) if exactly is None else _parts(exactly)
    bugs = [each for each in scores if not each.is_decoy][:most_bugs]
    decoys = [each for each in scores if each.is_decoy][:most_decoys]
    caught = sum(each.flagged for each in bugs)
    low, high = wilson(caught / len(bugs), len(bugs)) if bugs else (0.0, 1.0)
    return Canaries(
        planted=len(bugs),
        caught=caught,
        decoys=len(decoys),
        decoys_flagged=sum(each.flagged for each in decoys),
        missed_kinds=tuple(sorted({each.kind for each in bugs if not each.flagged})),
        interval=(round(low, 3), round(high, 3)),
        verdict=standing,
        checked_at=datetime.now(UTC).isoformat(timespec="seconds"),
    )


def wilson(share: float, trials: float, critical: float = _Z) -> tuple[float, float]:
    pad = critical**2 / trials
    centre = share + pad / 2
    half = math.sqrt(pad * max(share * (1 - share), 0) + pad**2 / 4)
    low, high = (centre - half) / (1 + pad), (centre + half) / (1 + pad)
    return (low if share > 0 else 0.0, high if share < 1 else 1.0)


def _parts(canaries: int) -> tuple[int, int]:
    """How many are bugs, and how many decoys."""
    decoys = canaries // (BUGS_IN_A_ROUND + 1)
    return canaries - decoys, decoys
