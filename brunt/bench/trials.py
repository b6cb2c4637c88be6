"""Whether a note helped, and the record of each that was tried."""

from collections.abc import Sequence
from typing import Literal

from brunt.bench.compare import Shift, shift
from brunt.bench.measures import MEASURES, Repeats
from brunt.bench.stats import ALPHA
from brunt.report.value import Value


class Trial(Value):
    note: str
    kept: bool
    reason: str
    f1: Shift | None = None
    run: str | None = None


class Tuning(Value):
    version: Literal[1] = 1
    practice_cases: tuple[str, ...]
    held_out_cases: tuple[str, ...]
    baseline_run: str
    trials: tuple[Trial, ...]
    stopped: str | None
    """Why it ended early."""
    charged_usd: float


def judge(
    before: Sequence[Repeats], after: Sequence[Repeats], tried: int
) -> tuple[Shift | None, str]:
    """The shift in F1, and what speaks against the note, if anything does.

    The more notes are tried, the likelier one is lucky, so each must clear a higher bar.
    """
    f1 = shift(MEASURES["f1"], before, after, ALPHA / tried)
    if f1 is None:
        return None, "no held-out case has a complete scan both with it and without"
    if f1.verdict != "better":
        return f1, "it made F1 worse" if f1.verdict == "worse" else "its effect is within noise"
    for name in ("recall", "completed"):
        if (other := shift(MEASURES[name], before, after)) and other.verdict == "worse":
            return f1, f"it made '{MEASURES[name].title}' worse"
    return f1, ""
