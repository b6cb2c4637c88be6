"""Decides what a scan does to a pull request. Nothing here calls a forge."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from brunt.forges.comments import Approval, Marked, State, Summary, in_brief, thread_body
from brunt.forges.forge import Hunks, NewThread, Thread
from brunt.memory.compare import covered_by, named
from brunt.memory.stored import Memory, joined, memory_of
from brunt.report.model import NO_PROVIDER, Finding, Report, SetAside

MOST_THREADS = 50  # from one scan; the summary has the rest
_MOST_CLOSED = 100


@dataclass(frozen=True)
class Page:
    """What brunt has written on a pull request so far."""

    summaries: Sequence[Summary] = ()
    threads: Sequence[Marked] = ()

    def summary_of(self, category: str, job: str) -> Summary | None:
        own = [s for s in self.summaries if s.category == category and is_same_job(s.job, job)]
        return max(own, key=lambda summary: summary.job == job, default=None)


@dataclass(frozen=True)
class Actions:
    post: list[NewThread]
    resolve: list[Thread]
    reopen: list[Thread]
    commented: set[str]  # the fingerprints of the findings that already have a thread


def is_same_job(stored: str | None, job: str) -> bool:
    """A job is `OPTIONS/PROVIDER`. One that lost its key, or one from release 1.0, is any."""
    if stored is None:
        return True
    (options, provider), (own_options, own_provider) = (
        each.partition("/")[::2] for each in (stored, job)
    )
    is_same_provider = provider == own_provider or NO_PROVIDER in (provider, own_provider)
    return options == own_options and is_same_provider


def unseen_by(report: Report, memory: Memory) -> list[Finding]:
    """Those of these findings that the scan knew nothing of, as another run posted them since."""
    told = [*report.findings, *report.suppressed, *report.dismissed, *report.fixed]
    told += memory_of(report).dormant
    known = {each.lasting_id for each in told}
    return [each for each in memory.all_findings if each.lasting_id not in known]


def next_state(report: Report, before: State, approval: Approval | None, is_whole: bool) -> State:
    """Only a scan of the whole pull request as it now stands can close a finding."""
    memory = memory_of(report)
    kept = unseen_by(report, before.memory) if is_whole else before.memory.all_findings
    if kept:
        memory = joined(memory, Memory(findings=tuple(kept))) or memory
    standing = {each.lasting_id for each in memory.all_findings}

    def closed(*findings: Finding) -> tuple[Finding, ...]:
        gone = {each.lasting_id: each for each in findings if each.lasting_id not in standing}
        return tuple(map(in_brief, gone.values()))[-_MOST_CLOSED:]

    return State(
        memory=memory,
        fixed=closed(*before.fixed, *report.fixed),
        refuted=closed(*before.refuted, *(each for each in report.dismissed if each.was_reported)),
        suppressed=tuple(each.lasting_id for each in report.suppressed),
        approval=approval,
    )


def decide(
    report: Report, before: State, state: State, page: Page, hunks: Hunks, job: str, suggestion: str
) -> Actions:
    actions = Actions([], [], [], set())
    closed = [*state.fixed, *state.refuted]
    # A thread that a person resolved stays so. One that brunt resolved follows its finding.
    were_closed = {*before.suppressed, *(e.lasting_id for e in (*before.fixed, *before.refuted))}
    for marked in page.threads:
        thread = marked.thread
        about = _findings_of(marked, [*report.findings, *report.suppressed], report)
        still_open = [each for each in about if not isinstance(each, SetAside)]
        actions.commented.update(each.fingerprint for each in still_open)
        if not is_same_job(marked.job, job):
            continue
        if thread.is_resolved and any(each.lasting_id in were_closed for each in still_open):
            actions.reopen.append(thread)
        is_closed = not still_open and (about or named(marked.fingerprint, marked.kind, closed))
        if is_closed and not thread.is_resolved:
            actions.resolve.append(thread)
    unposted = [each for each in report.findings if each.fingerprint not in actions.commented]
    hunks = hunks or _added_lines(unposted)
    for finding in _worth_a_thread(unposted, report, hunks)[:MOST_THREADS]:
        # A suggestion replaces the thread's lines, so they must be all of the finding's.
        is_whole = _in_one_hunk(hunks, finding.path, finding.line, finding.end_line)
        last = finding.end_line if is_whole else finding.line
        language = suggestion.format(more=last - finding.line) if is_whole else None
        body = thread_body(finding, report, job, language)
        actions.post.append(NewThread(finding.fingerprint, finding.path, finding.line, last, body))
    return actions


def _findings_of(marked: Marked, findings: Sequence[Finding], report: Report) -> list[Finding]:
    """A forge moves a thread along with its line, which holds where a fingerprint may not."""
    if marked.has_a_dismissal:  # a bug that it does not cover needs a thread of its own
        return covered_by(marked.fingerprint, marked.kind, marked.severity, findings)
    thread = marked.thread
    place = (thread.path, thread.line, marked.kind, thread.commit)
    return named(marked.fingerprint, marked.kind, findings) or [
        each
        for each in findings
        if (each.path, each.line, each.kind, report.scan.head_commit) == place
    ]


def _worth_a_thread(findings: Iterable[Finding], report: Report, hunks: Hunks) -> list[Finding]:
    """Those that are sure enough, and well enough placed, to interrupt a reader of the diff."""
    return [
        each
        for each in (findings if report.status != "untrusted" else ())
        if _in_one_hunk(hunks, each.path, each.line, each.line)
        and not (each.approximate or each.outside_change or each.votes < report.scan.min_votes)
    ]


def _added_lines(findings: Iterable[Finding]) -> Hunks:
    """For when the forge lists no files: its hunks hold at least the lines that the change adds."""
    hunks: Hunks = {}
    for finding in findings:
        added = (row.line for row in finding.excerpt if row.mark == "+")
        hunks.setdefault(finding.path, []).extend(range(line, line + 1) for line in added)
    return hunks


def _in_one_hunk(hunks: Hunks, path: str, first: int, last: int) -> bool:
    return any(first in lines and last in lines for lines in hunks.get(path, ()))
