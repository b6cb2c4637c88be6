"""The result of a scan. Its JSON form is a stored format: see docs/report.md before changing it."""

from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from brunt.errors import BruntError
from brunt.files import read_file
from brunt.report.proof import Proof
from brunt.report.value import Value, first_problem
from brunt.text import decode
from brunt.vectors import Severity

_MOST_MEGABYTES = 200
_SHORT_ID = 8
EXCERPT_WIDTH = 400

Status = Literal["complete", "incomplete", "untrusted"]
TURNED_OFF = "turned off"  # the reason of a stage that the user chose to leave out
RULES, NO_PROVIDER = "rules", "none"  # in place of a provider's name
MODEL, CROSS_FILE = "model", "cross-file"  # the second names the summary pass as a stage
FileState = Literal["reviewed", "skipped", "failed"]


class FileEntry(Value):
    path: str
    state: FileState
    reason: str | None = None
    change: Literal["added", "modified", "deleted", "renamed"] = "modified"


class Stage(Value):
    """A step that concerns the whole change: `review`, `canaries`, `cross-file` or `proof`."""

    name: str
    state: Literal["done", "skipped", "failed"]
    reason: str | None = None


class CodeLine(Value):
    line: int
    mark: Literal["+", "-", " "]
    text: str
    flagged: bool = False


class Location(Value):
    path: str
    line: int
    text: str


class Finding(Value):
    path: str
    line: int
    """At the head, from 1. For removed code, the line that stands in its place."""
    end_line: int
    vector: str
    kind: str
    severity: Severity
    title: str
    scenario: str = ""
    fix: str = ""
    replacement: str | None = None
    """Code to stand in place of the lines from `line` to `end_line`."""
    fingerprint: str
    """Stays the same when lines move or the wording changes."""
    first_fingerprint: str | None = None
    """Its fingerprint when it was first reported, if a rename has changed that since."""
    surroundings: str = ""
    """A hash of the code around it. When that changes, the finding gets a second look."""
    copies: tuple[int, int] = (1, 1)
    """How many lines read like its first: in its symbol, and among all changed lines."""
    symbol: str = ""
    source: str = MODEL
    """`model`, or the id of the rule or check that found it. Release 1.0 had `cross-file` too."""
    votes: int = 1
    """In how many of the scan's runs it was found."""
    gates: bool = False
    """Whether it makes the scan exit 1."""
    confirmed: bool = False
    """Whether the summary pass gave a verdict to keep it."""
    approximate: bool = False
    """Its quote was found nowhere, so the line is a guess."""
    on_removed_code: bool = False
    outside_change: bool = False
    """It is in old code that the change neither touches nor breaks."""
    excerpt: tuple[CodeLine, ...] = ()
    related: tuple[Location, ...] = ()
    """The other code that it rests on."""
    proof: Proof | None = None

    @property
    def place(self) -> str:
        """The hash in its fingerprint, which findings on one line share."""
        return self.fingerprint.partition(":")[0]

    @property
    def short_id(self) -> str:
        return self.place[:_SHORT_ID] + self.fingerprint.removeprefix(self.place)

    @property
    def lasting_id(self) -> str:
        return self.first_fingerprint or self.fingerprint

    @property
    def is_built_in(self) -> bool:
        """From a check that every scan makes, such as the one for secrets."""
        return self.source.startswith("brunt:")

    def set_aside(self, reason: str) -> "SetAside":
        return SetAside(**{**dict(self), "gates": False}, reason=reason, would_gate=self.gates)


class SetAside(Finding):
    """A finding that was dismissed or suppressed."""

    reason: str
    would_gate: bool = False
    was_reported: bool = False
    """Whether an earlier scan reported it, and a second look has now dismissed it."""
    duplicate_of: int | None = None
    """The line of the finding that took this one in."""
    duplicate_in: str | None = None
    """That finding's path, if it is in another file."""


class Canaries(Value):
    """Evidence that the reviewer was awake. It is no estimate of recall on real bugs."""

    planted: int = 0
    caught: int = 0
    decoys: int = 0
    decoys_flagged: int = 0
    missed_kinds: tuple[str, ...] = ()
    interval: tuple[float, float] | None = None
    """The 95% Wilson interval of caught / planted."""
    verdict: Literal["trusted", "untrusted", "undecided", "off"] = "off"
    checked_at: str | None = None
    from_cache: bool = False


class Usage(Value):
    requests: int = 0
    retries: int = 0
    cached_answers: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cost_usd: float | None = None
    unbilled_usd: float = 0
    """The most that attempts with no bill, such as timeouts, may have cost. Known under a cap."""
    cap_reached: bool = False
    models: tuple[str, ...] = ()
    """The models that answered, as the provider names them."""


class ScanInfo(Value):
    brunt_version: str
    input: Literal["range", "working-tree", "staged", "patch", "audit"]
    label: str
    base_commit: str | None = None
    head_commit: str | None = None
    branch: str | None = None
    uncommitted: bool = False
    """Whether it read work that is in no commit."""
    scope: tuple[str, ...] = ()
    provider: str
    model: str | None = None
    vectors: tuple[str, ...]
    lookups: int = 0
    """The rounds of look-ups that each conversation was allowed."""
    seed: int | None = None
    """With `--seed`, it gives the same requests again."""
    runs: int = 1
    min_votes: int = 1
    fail_on: Severity | Literal["never"] = "high"
    started_at: str
    seconds: float


class Report(Value):
    version: Literal[1] = 1
    status: Status
    could_not_start: bool = False
    """The provider turned the scan down before any file was reviewed."""
    summary: str = ""
    scan: ScanInfo
    files: tuple[FileEntry, ...]
    """One entry for each path that git lists as changed."""
    files_read: tuple[str, ...] = ()
    """Other files, of which the reviewer saw lines through its look-ups or the facts."""
    guidelines: tuple[str, ...] = ()
    """The files that the reviewer got as guidelines."""
    stages: tuple[Stage, ...] = ()
    findings: tuple[Finding, ...] = ()
    still_open: tuple[str, ...] | None = None
    """The fingerprints of those that an earlier scan had too. Null if none is remembered."""
    fixed: tuple[Finding, ...] = ()
    """Findings of the earlier scan whose code has changed."""
    dismissed: tuple[SetAside, ...] = ()
    suppressed: tuple[SetAside, ...] = ()
    canaries: Canaries
    usage: Usage
    notes: tuple[str, ...] = ()
    memory: str = ""
    """What else `--previous` needs, in a packed form that only brunt reads."""

    @property
    def exit_code(self) -> int:
        if self.status != "complete":
            return 2 if self.could_not_start else 3
        return int(any(finding.gates for finding in self.findings))

    @property
    def failed_stages(self) -> list[Stage]:
        return [stage for stage in self.stages if stage.state == "failed"]

    @property
    def refuted(self) -> list[SetAside]:
        return [each for each in self.dismissed if each.was_reported]

    def with_failed_stage(self, name: str, reason: str) -> "Report":
        stages = (*self.stages, Stage(name=name, state="failed", reason=reason))
        status = "incomplete" if self.status == "complete" else self.status
        return self.model_copy(update={"stages": stages, "status": status})

    def with_notes(self, *notes: str) -> "Report":
        return self.model_copy(update={"notes": (*self.notes, *notes)})

    def files_in(self, state: FileState) -> list[FileEntry]:
        return [file for file in self.files if file.state == state]


def load_report(path: Path) -> Report:
    data = read_file(path, _MOST_MEGABYTES * 2**20)
    if len(data) > _MOST_MEGABYTES * 2**20:
        raise BruntError(f"{path} is over the limit of {_MOST_MEGABYTES} MB. Scan with --scope.")
    try:
        return Report.model_validate_json(decode(data))
    except ValidationError as error:
        cause = first_problem(error)
        raise BruntError(
            f"{path} is not a report that this brunt can read ({cause}). "
            "Write one with `brunt scan --format json --output FILE`."
        ) from None
