from math import comb

import anyio
import pytest

from benchmarks.canary_odds import simulate
from brunt.canary.score import Score, attempts_allowed, judge, sequential_verdict, wilson


def scores(bugs, decoys=""):
    """In each text, x is a flagged canary and . one that was not."""
    return [Score(False, each == "x", "") for each in bugs] + [
        Score(True, each == "x", "") for each in decoys
    ]


@pytest.mark.parametrize(
    ("bugs", "decoys", "exactly", "standing", "needed"),
    [
        ("x", ".", None, "undecided", (False, False)),
        ("xxx", "", None, "undecided", (True,)),
        ("xxx", ".", None, "trusted", ()),
        ("xx.", "...", None, "undecided", (False,) * 3),
        ("xx.xxx", "..", None, "trusted", ()),
        ("...", "x", None, "untrusted", ()),
        ("......", "..", None, "untrusted", ()),
        ("x" * 12, "xxxx", None, "untrusted", ()),
        ("x", "x", 1, "trusted", ()),
        (".", ".", 1, "untrusted", ()),
        ("xxx", "...", 8, "undecided", (False,) * 3),
        ("xxx...", "x.", 8, "trusted", ()),
        ("xx....", "..", 8, "untrusted", ()),
        ("xxxxxx", "xx", 8, "untrusted", ()),
    ],
)
def test_the_verdict_and_what_it_still_needs(bugs, decoys, exactly, standing, needed):
    assert judge(scores(bugs, decoys), exactly) == (standing, needed)


def chance_of_rejection(catch, flag, rounds=0, caught=0, flagged=0):
    if rounds and (verdict := sequential_verdict(rounds, caught, flagged)) != "undecided":
        return verdict == "untrusted"
    total = 0
    for more in range(4):
        chance = comb(3, more) * catch**more * (1 - catch) ** (3 - more)
        for decoy, share in ((0, 1 - flag), (1, flag)):
            rest = chance_of_rejection(catch, flag, rounds + 1, caught + more, flagged + decoy)
            total += chance * share * rest
    return total


def test_the_sequential_test_has_its_stated_odds():
    assert chance_of_rejection(0.9, 0.1) == pytest.approx(0.0028, abs=0.0001)
    assert chance_of_rejection(0.3, 0.3) == pytest.approx(0.966, abs=0.001)


@pytest.mark.parametrize("packs", [1, 5])
def test_a_scan_keeps_those_odds_however_its_canaries_are_spread(packs):
    good, guessing = (anyio.run(simulate, *odds, packs, 300) for odds in [(0.9, 0.1), (0.3, 0.3)])
    assert good["untrusted"] + good["silenced"] <= 4
    assert guessing["untrusted"] >= 280


def test_a_large_scan_allows_more_attempts_so_that_luck_fails_no_pack():
    assert [attempts_allowed(packs) for packs in (1, 10, 11, 1000)] == [3, 4, 5, 6]


def test_the_wilson_interval():
    assert wilson(1, 3) == pytest.approx((0.4385, 1), abs=1e-4)
    assert wilson(0.5, 10) == pytest.approx((0.2366, 0.7634), abs=1e-4)
