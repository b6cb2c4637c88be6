"""What a run stores. Later releases must read it: give a new field a default, and rename none."""

from typing import Any, Literal

from pydantic import Field

from brunt.report.value import Value
from brunt.vectors import Severity

FORMAT_VERSION = 1

ScanOutcome = Literal[
    "complete",
    "untrusted",
    "failed",
    "not-started",  # failed over the set-up, such as a bad key; tried again when the run resumes
    "unfinished",  # cut short by the user or by the run's cost cap, so it is no sample
]
Slot = tuple[str, str, int]  # a variant, a case and a repeat


class KnownBug(Value):
    path: str
    lines: tuple[int, int]
    vector: str = "correctness"
    summary: str = ""


class BenchCase(Value):
    id: str
    repo: str
    base: str
    head: str
    bugs: tuple[KnownBug, ...] | None
    """Empty for a clean change; None where nobody labelled it."""


class StoredVariant(Value):
    name: str
    overrides: dict[str, Any]
    """The settings that it was given, over those of the settings file."""
    setup: dict[str, str]
    """All that shaped its scans."""


class RunManifest(Value):
    version: int = FORMAT_VERSION
    label: str
    started_at: str
    repeats: int
    jobs: int = 1
    max_cost: float
    config: str | None = None
    variants: tuple[StoredVariant, ...] = Field(min_length=1)
    judge: StoredVariant | None = None
    """The model that matches findings to bugs by meaning. Without it, they match by lines."""
    cases: tuple[BenchCase, ...] = Field(min_length=1)

    def setup_of(self, variant: StoredVariant) -> dict[str, str]:
        """With the judge's, which shapes the variant's scores too."""
        judge = self.judge.setup if self.judge else {}
        return variant.setup | {f"judge.{key}": value for key, value in judge.items()}


class BugJudgement(Value):
    """What the judge said of a finding."""

    bugs: tuple[int, ...]
    """The indexes of the case's bugs that the finding describes."""
    verdict: Literal["real", "trivial", "false"]
    reason: str = ""


class StoredFinding(Value):
    path: str
    line: int
    end_line: int
    vector: str
    kind: str
    severity: Severity
    title: str
    fingerprint: str
    votes: int = 1
    agreed: bool = True
    """Whether it had the votes that the variant's consensus asks for."""
    severe: bool = False
    """Whether it gates once it has those votes."""
    related: tuple[tuple[str, int], ...] = ()
    explanation: str = ""
    """For the judge to read. It can quote code, so only a run with a judge stores it."""
    judgement: BugJudgement | None = None


class StoredScan(Value):
    attempt: int
    """A later record with the same number replaces this one."""
    variant: str
    case: str
    repeat: int
    outcome: ScanOutcome
    reason: str = ""
    charged_usd: float = 0.0
    """What it counts for under the cap: its cost, or the estimate where a bill is missing."""
    cost_usd: float | None = None
    seconds: float = 0.0
    input_tokens: int = 0
    output_tokens: int = 0
    models: tuple[str, ...] = ()
    files_reviewed: int = 0
    canaries_planted: int = 0
    canaries_caught: int = 0
    decoys: int = 0
    decoys_flagged: int = 0
    found: tuple[StoredFinding, ...] = ()
    awaits_judge: bool = False
    """The scan has ended, but is in no score until the judge has matched its findings."""
    judge_failure: str = ""
    judge_usd: float = 0.0

    @property
    def slot(self) -> Slot:
        return self.variant, self.case, self.repeat

    @property
    def findings(self) -> list[StoredFinding]:
        return [each for each in self.found if each.agreed]

    @property
    def gated(self) -> bool:
        return any(each.severe for each in self.findings)


class BenchRun(Value):
    id: str
    manifest: RunManifest
    attempts: tuple[StoredScan, ...]

    @property
    def scans(self) -> list[StoredScan]:
        """The samples: for each variant, case and repeat, the last attempt that ended."""
        ended = {each.slot: each for each in self.attempts if each.outcome != "unfinished"}
        return [each for each in ended.values() if not each.awaits_judge]

    @property
    def awaiting_judge(self) -> dict[Slot, StoredScan]:
        return {each.slot: each for each in self.attempts if each.awaits_judge}

    @property
    def remaining(self) -> list[Slot]:
        """The scans still to do. Variants take turns, so that an early stop affects all alike."""
        done = {scan.slot for scan in self.scans if scan.outcome != "not-started"}
        return [
            (variant.name, case.id, repeat)
            for case in self.manifest.cases
            for repeat in range(1, self.manifest.repeats + 1)
            for variant in self.manifest.variants
            if (variant.name, case.id, repeat) not in done
        ]

    @property
    def why_unfinished(self) -> str:
        """The reason that was recorded last for a scan that is still to do."""
        remaining = set(self.remaining)
        latest = {each.slot: each for each in self.attempts if each.slot in remaining}
        reasons = [each.judge_failure or each.reason for each in latest.values()]
        return next(filter(None, reversed(reasons)), "it was interrupted")

    @property
    def charged_usd(self) -> float:
        return sum(each.charged_usd + each.judge_usd for each in self.attempts)
