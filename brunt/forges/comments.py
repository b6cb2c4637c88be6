"""The text of brunt's comments, written and read back. Their markers are stored.

Only a comment's first lines count as markers, as the rest quotes code and the model.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, get_args

from pydantic import ValidationError

from brunt.forges.forge import Comment, Thread
from brunt.memory.stored import Memory, decode_stored, encode_stored
from brunt.report.markdown import finding_paragraphs, finding_title, render_markdown
from brunt.report.markup import code, fenced
from brunt.report.model import Finding, Report
from brunt.report.value import Value
from brunt.report.wording import category
from brunt.text import one_line
from brunt.vectors import Severity

COMMENT_BYTES = 65_000  # GitHub takes 65,536 characters
_STATE_BYTES = 40_000
_JOB = r"(?:\s+<!-- brunt job (?P<job>\S+) -->)?"
_THREAD = re.compile(rf"<!-- brunt finding (?P<fingerprint>\S+) (?P<kind>\S+) -->{_JOB}")
_SUMMARY = re.compile(
    rf"<!-- brunt summary (?P<category>\S+) (?P<commit>\S+) -->{_JOB}"
    r"(?:\s+<!-- brunt state (?P<state>\S+) -->)?"
)
_TITLE = re.compile(r"\s*\*\*\w+:\*\* (.*) \(`?([^\s/`]+)/([^()]*)\)")
_DISMISSAL = re.compile(r"\s*[/@`]?brunt:? +dismiss\b[\s`:,-]*(\S.*)", re.IGNORECASE | re.DOTALL)
_HOW_TO_DISMISS = "Wrong? With write access, reply `brunt: dismiss REASON`, and run the job again."


class Approval(Value):
    """Someone with write access added the trust label while this commit was the head."""

    commit: str
    who: str


class SummaryState(Value):
    """What a summary keeps for the next scan."""

    version: Literal[1] = 1
    memory: Memory = Memory()
    fixed: tuple[Finding, ...] = ()  # by any push so far
    refuted: tuple[Finding, ...] = ()
    suppressed: tuple[str, ...] = ()  # ids
    approval: Approval | None = None


@dataclass(frozen=True)
class SummaryComment:
    id: int
    category: str
    commit: str
    job: str | None  # release 1.0 wrote neither this nor a state
    state: SummaryState | None
    markers: str


@dataclass(frozen=True)
class FindingThread:
    """A thread, and the finding that it is about."""

    thread: Thread
    fingerprint: str
    kind: str
    job: str | None
    severity: Severity  # as the thread's text gives it

    @property
    def has_a_dismissal(self) -> bool:
        return any(map(dismissal_reason, self.thread.replies))


def read_summary(comment: Comment) -> SummaryComment | None:
    if not (found := _SUMMARY.match(comment.body)):
        return None
    state = decode_stored(found["state"] or "", SummaryState)
    name, commit, job = found.group("category", "commit", "job")
    return SummaryComment(comment.id, name, commit, job, state, markers=found[0])


def read_thread(thread: Thread) -> FindingThread | None:
    if not (found := _THREAD.match(thread.body)):
        return None
    told = thread.body[found.end() :].lstrip()
    severity: Any = next(
        (s for s in get_args(Severity) if told.startswith(f"**{s.title()}:")), "low"
    )
    return FindingThread(thread, found["fingerprint"], found["kind"], found["job"], severity)


def finding_in(own: FindingThread) -> Finding | None:
    """The finding as far as its thread tells it, for when no summary remembers it."""
    thread = own.thread
    told = _TITLE.match(_THREAD.sub("", thread.body, count=1))
    why, fix = (re.search(rf"^\*\*{word}:\*\* (.*)", thread.body, re.M) for word in ("Why", "Fix"))
    if told is None:
        return None
    title, vector, tags = told.groups()
    rule = re.search(r"\b[\w-]+:[\w./-]+", tags)
    with suppress(ValidationError):
        return Finding(
            path=thread.path,
            line=thread.line or 1,
            end_line=thread.line or 1,
            vector=vector,
            kind=own.kind,
            severity=own.severity,
            title=title,
            scenario=why[1].strip() if why else "",
            fix=fix[1].strip() if fix else "",
            fingerprint=own.fingerprint,
            gates="does not gate" not in tags,
            confirmed="unverified" not in tags,
            on_removed_code="removed code" in tags,
            **({"source": rule[0]} if rule else {}),  # type: ignore[arg-type]
        )
    return None


def dismissal_reason(reply: Comment) -> str | None:
    found = _DISMISSAL.match(reply.body)
    return one_line(found[1], 300) if found else None


def thread_body(finding: Finding, report: Report, job: str, suggestion: str | None) -> str:
    """`suggestion` is the language of its fence, or None if the forge could not apply one."""
    blocks = [finding_title(finding, report.model_copy(update={"still_open": None}))]
    blocks += [*finding_paragraphs(finding), _HOW_TO_DISMISS]
    # GitLab takes a line such as `/merge` for a command.
    if finding.replacement and not re.search(r"^/[a-z]", finding.replacement, re.M | re.I):
        lead = f"**Replace lines {finding.line} to {finding.end_line} with:**\n\n"
        blocks.append(lead * (not suggestion) + fenced([finding.replacement], suggestion or ""))
    body = f"<!-- brunt finding {finding.lasting_id} {finding.kind} -->\n<!-- brunt job {job} -->"
    for block in blocks:
        if len(f"{body}\n\n{block}".encode()) <= COMMENT_BYTES:
            body += f"\n\n{block}"
    return body


def summary_body(
    report: Report,
    job: str,
    state: SummaryState,
    notices: Sequence[str],
    files_url: str | None,
    commented: Collection[str],
) -> str:
    for kept in _ever_smaller(state):
        if len(packed := encode_stored(kept)) <= _STATE_BYTES:
            break
    if lost := len(state.memory.findings) - len(kept.memory.findings):
        notices = [*notices, f"There is no room here to remember the {lost:,} least findings."]
    markers = (
        f"<!-- brunt summary {category(report)} {report.scan.head_commit} -->\n"
        f"<!-- brunt job {job} -->\n<!-- brunt state {packed} -->\n\n"
    )
    notes = list(report.notes)
    if approval := state.approval:
        notes.append(f"{approval.who} trusted this commit, so its own suppressions apply.")
    return markers + render_markdown(
        report.model_copy(update={"fixed": state.fixed, "notes": tuple(notes)}),
        most_bytes=COMMENT_BYTES - len(markers),
        notices=notices,
        files_url=files_url,
        explained=commented,
    )


def not_started_body(earlier: SummaryComment) -> str:
    """It keeps the state. The error stays in the log, where the CI system masks secrets."""
    return (
        f"{earlier.markers}\n\n## brunt NOT STARTED: the latest scan has no result\n\n"
        f"The job's log says why. The scan before it was of {code(earlier.commit[:12])}, and its "
        "open findings still count in the next scan.\n"
    )


def in_brief(finding: Finding) -> Finding:
    """Only the parts that a later scan needs to find the finding's code and thread."""
    flagged = tuple(line for line in finding.excerpt if line.flagged)
    cut = {"scenario": finding.scenario[:300], "fix": "", "replacement": None, "excerpt": flagged}
    return finding.model_copy(update=cut)


def _ever_smaller(state: SummaryState) -> Iterator[SummaryState]:
    """The state, and then less and less of it. The gravest findings come first, and go last."""
    yield state
    findings = tuple(map(in_brief, state.memory.findings))
    yield state.model_copy(
        update={"memory": state.memory.model_copy(update={"findings": findings})}
    )
    while True:
        yield SummaryState(memory=Memory(findings=findings), approval=state.approval)
        findings = findings[: len(findings) * 3 // 4]
