"""Reads a pull request before a scan: earlier findings, dismissals and the trust label."""

from collections.abc import Iterator
from functools import cache

from brunt.forges.api import unless_denied
from brunt.forges.comments import (
    Approval,
    dismissal_reason,
    finding_in,
    read_summary,
    read_thread,
)
from brunt.forges.decide import Page, is_same_job
from brunt.forges.forge import Author, Forge
from brunt.memory.stored import Dismissal, Memory


def read_page(forge: Forge) -> Page:
    return Page(
        list(filter(None, map(read_summary, forge.own_comments()))),
        list(filter(None, map(read_thread, forge.own_threads()))),
    )


def memory_on(page: Page, category: str, job: str) -> Memory | None:
    """The summary's. If that is lost, or from release 1.0, the threads stand in for it."""
    summary = page.summary_of(category, job)
    if summary and summary.state:
        return summary.state.memory
    # Release 1.0's threads name no job, so they go with its summary.
    has_old_threads = summary is not None or not page.summaries
    findings = {
        finding.fingerprint: finding
        for marked in page.threads
        if (is_same_job(marked.job, job) if marked.job else has_old_threads)
        if (finding := finding_in(marked))  # resolved or not, as an author may resolve it
    }
    return Memory(findings=tuple(findings.values())) if findings else None


def dismissals_on(page: Page, forge: Forge) -> Iterator[Dismissal | str]:
    """A reply that does not count gives a sentence that says so."""
    may_write = cache(lambda author: _may_write(forge, author))
    for marked in page.threads:
        for reply in marked.thread.replies:
            if not (reply.author and (reason := dismissal_reason(reply))):
                continue
            who = reply.author.name
            if may_write(reply.author):
                yield Dismissal(
                    fingerprint=marked.fingerprint,
                    kind=marked.kind,
                    severity=marked.severity,
                    who=who,
                    reason=reason,
                )
            else:
                yield f"A dismissal by {who} is ignored: it takes write access."


def approval_on(page: Page, commit: str) -> Approval | None:
    approvals = (each.state.approval for each in page.summaries if each.state)
    return next((each for each in approvals if each and each.commit == commit), None)


def _may_write(forge: Forge, author: Author) -> bool:
    with unless_denied():
        return forge.may_write(author)
    return False
