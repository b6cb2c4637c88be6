"""Decides what a scan does to a pull request. Nothing here calls a forge."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from brunt.forges.comments import Approval, FindingThread, SummaryState, in_brief, thread_body
from brunt.forges.forge import Hunks, NewThread, Thread
from brunt.forges.own_comments import is_same_job
from brunt.memory.compare import FindingsByPlace
from brunt.memory.stored import Memory, memory_of, merge_memories
from brunt.report.model import Finding, Report, SetAside

MOST_THREADS = 50  # from one scan; the summary has the rest
_MOST_CLOSED = 100


@dataclass(frozen=True)
class ThreadUpdates:
    resolve: list[Thread] = field(default_factory=list)
    reopen: list[Thread] = field(default_factory=list)
    commented: set[str] = field(default_factory=set)  # fingerprints of findings with a thread


def unseen_by(report: Report, memory: Memory) -> list[Finding]:
    """The remembered findings that the scan knew nothing of, as another run posted them since."""
    told = [*report.findings, *report.suppressed, *report.dismissed, *report.fixed]
    known = {each.lasting_id for each in (*told, *memory_of(report).dormant)}
    return [each for each in memory.all_findings if each.lasting_id not in known]


def next_state(
    report: Report, before: SummaryState, approval: Approval | None, is_whole: bool
) -> SummaryState:
    """Only a scan of the whole pull request as it now stands can close a finding."""
    memory = memory_of(report)
    kept = unseen_by(report, before.memory) if is_whole else before.memory.all_findings
    if kept:
        memory = merge_memories(memory, Memory(findings=tuple(kept))) or memory
    standing = {each.lasting_id for each in memory.all_findings}

    def closed(*findings: Finding) -> tuple[Finding, ...]:
        gone = {each.lasting_id: each for each in findings if each.lasting_id not in standing}
        return tuple(map(in_brief, gone.values()))[-_MOST_CLOSED:]

    return SummaryState(
        memory=memory,
        fixed=closed(*before.fixed, *report.fixed),
        refuted=closed(*before.refuted, *report.refuted),
        suppressed=tuple(each.lasting_id for each in report.suppressed),
        approval=approval,
    )


def thread_updates(
    report: Report,
    before: SummaryState,
    state: SummaryState,
    threads: Iterable[FindingThread],
    job: str,
) -> ThreadUpdates:
    """A thread that brunt resolved follows its finding. A thread that a person resolved stays."""
    updates = ThreadUpdates()
    present = FindingsByPlace([*report.findings, *report.suppressed])
    closed = FindingsByPlace([*state.fixed, *state.refuted, *_closed_by(report, state)])
    were_closed = {*before.suppressed, *(e.lasting_id for e in (*before.fixed, *before.refuted))}
    for each in threads:
        about = _findings_of(each, present, report)
        still_open = [finding for finding in about if not isinstance(finding, SetAside)]
        updates.commented.update(finding.fingerprint for finding in still_open)
        if not is_same_job(each.job, job):
            continue
        if each.thread.is_resolved:
            if any(finding.lasting_id in were_closed for finding in still_open):
                updates.reopen.append(each.thread)
        elif not still_open and (about or closed.named_by(each.fingerprint, each.kind)):
            updates.resolve.append(each.thread)
    return updates


def worth_a_thread(report: Report, commented: set[str]) -> list[Finding]:
    """The findings with no thread that are sure enough to interrupt a reader of the diff."""
    return [
        each
        for each in (report.findings if report.status != "untrusted" else ())
        if each.fingerprint not in commented
        and not (each.approximate or each.outside_change or each.votes < report.scan.min_votes)
    ]


def new_threads(
    findings: Sequence[Finding], hunks: Hunks, report: Report, job: str, suggestion: str
) -> list[NewThread]:
    """A forge takes a thread only on a line that its diff shows."""
    hunks = hunks or _added_lines(findings)

    def is_shown(finding: Finding, last: int) -> bool:
        return any(finding.line in lines and last in lines for lines in hunks.get(finding.path, ()))

    threads = []
    for finding in [each for each in findings if is_shown(each, each.line)][:MOST_THREADS]:
        # A suggestion replaces the thread's lines, so they must be all of the finding's.
        is_whole = is_shown(finding, finding.end_line)
        last = finding.end_line if is_whole else finding.line
        language = suggestion.format(more=last - finding.line) if is_whole else None
        body = thread_body(finding, report, job, language)
        threads.append(NewThread(finding.fingerprint, finding.path, finding.line, last, body))
    return threads


def _closed_by(report: Report, state: SummaryState) -> list[Finding]:
    """What this scan closed beyond the few findings that the state has room to list."""
    listed = (*state.memory.all_findings, *state.fixed, *state.refuted)
    known = {each.lasting_id for each in listed}
    return [each for each in (*report.fixed, *report.refuted) if each.lasting_id not in known]


def _findings_of(own: FindingThread, findings: FindingsByPlace, report: Report) -> list[Finding]:
    thread = own.thread
    if own.has_a_dismissal:  # a bug that the dismissal does not cover needs a thread of its own
        return findings.dismissed_by(own.fingerprint, own.kind, own.severity)
    # A forge moves a thread along with its line, which holds where a fingerprint may not.
    spot = (thread.path, thread.line, own.kind, thread.commit)
    return findings.named_by(own.fingerprint, own.kind) or [
        each
        for each in findings.all
        if (each.path, each.line, each.kind, report.scan.head_commit) == spot
    ]


def _added_lines(findings: Iterable[Finding]) -> Hunks:
    """For when the forge lists no files: its hunks hold at least the lines that the change adds."""
    hunks: Hunks = {}
    for finding in findings:
        added = (row.line for row in finding.excerpt if row.mark == "+")
        hunks.setdefault(finding.path, []).extend(range(line, line + 1) for line in added)
    return hunks
