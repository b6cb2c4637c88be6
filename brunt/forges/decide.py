"""Decides what a scan does to a pull request. Nothing here calls a forge."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from brunt.forges.comments import Approval, Marked, State, Summary, in_brief, thread_body
from brunt.forges.forge import Hunks, NewThread, Thread
from brunt.memory.compare import named
from brunt.memory.stored import memory_of
from brunt.report.model import NO_PROVIDER, Finding, Report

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


def next_state(report: Report, before: State, approval: Approval | None) -> State:
    memory = memory_of(report)
    standing = {each.lasting_id for each in memory.findings}

    def closed(*findings: Finding) -> tuple[Finding, ...]:
        gone = {each.lasting_id: each for each in findings if each.lasting_id not in standing}
        return tuple(map(in_brief, gone.values()))[-_MOST_CLOSED:]

    fixed = closed(*before.fixed, *report.fixed)
    standing |= {each.lasting_id for each in fixed}
    dropped = closed(*before.dropped, *before.memory.findings)
    return State(memory=memory, fixed=fixed, dropped=dropped, approval=approval)


def decide(
    report: Report, state: State, page: Page, hunks: Hunks, job: str, suggestion: str
) -> Actions:
    actions = Actions([], [], [], set())
    closed = [*state.fixed, *state.dropped]
    now = [*report.findings, *report.suppressed]
    open_now = {each.fingerprint for each in report.findings}
    for marked in page.threads:
        thread = marked.thread
        about = {each.fingerprint for each in _findings_of(marked, now, report)}
        actions.commented.update(about & open_now)
        if not is_same_job(marked.job, job):
            continue
        if about & open_now:
            # One that a person resolved stays so, unless its bug was gone and has come back.
            is_back = report.still_open is not None and not about & set(report.still_open)
            actions.reopen.extend([thread] * (thread.is_resolved and is_back))
        elif not thread.is_resolved and (about or named(marked.fingerprint, marked.kind, closed)):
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
