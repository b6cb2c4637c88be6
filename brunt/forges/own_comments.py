"""What brunt has written on a pull request so far: earlier findings, dismissals and approvals."""

from collections.abc import Sequence
from dataclasses import dataclass

from brunt.forges.api import ForgeError
from brunt.forges.comments import (
    Approval,
    FindingThread,
    SummaryComment,
    dismissal_reason,
    finding_in,
    read_summary,
    read_thread,
)
from brunt.forges.forge import Forge
from brunt.memory.stored import Dismissal, Memory
from brunt.report.model import NO_PROVIDER


@dataclass(frozen=True)
class OwnComments:
    summaries: Sequence[SummaryComment] = ()
    threads: Sequence[FindingThread] = ()
    error: ForgeError | None = None  # why some or all of them are missing

    def summary_of(self, category: str, job: str) -> SummaryComment | None:
        own = [s for s in self.summaries if s.category == category and is_same_job(s.job, job)]
        return max(own, key=lambda summary: summary.job == job, default=None)

    def memory(self, category: str, job: str) -> Memory | None:
        """From the summary. If that is lost, or from release 1.0, the threads stand in for it."""
        summary = self.summary_of(category, job)
        if summary and summary.state:
            return summary.state.memory
        # Release 1.0's threads name no job, so they go with its summary.
        has_old_threads = summary is not None or not self.summaries
        findings = {
            finding.fingerprint: finding
            for each in self.threads
            if (is_same_job(each.job, job) if each.job else has_old_threads)
            if (finding := finding_in(each))  # resolved or not, as an author may resolve it
        }
        return Memory(findings=tuple(findings.values())) if findings else None

    def approval_of(self, commit: str) -> Approval | None:
        approvals = (each.state.approval for each in self.summaries if each.state)
        return next((each for each in approvals if each and each.commit == commit), None)


def read_own_comments(forge: Forge) -> OwnComments:
    summaries = []
    try:
        summaries = list(filter(None, map(read_summary, forge.own_comments())))
        return OwnComments(summaries, list(filter(None, map(read_thread, forge.own_threads()))))
    except ForgeError as error:
        return OwnComments(summaries, error=error)


def read_dismissals(comments: OwnComments, forge: Forge) -> tuple[tuple[Dismissal, ...], list[str]]:
    """The replies that dismiss a finding, and a note on each person whose replies do not count."""
    replies = [
        (each, reply.author, reason)
        for each in comments.threads
        for reply in each.thread.replies
        if reply.author and (reason := dismissal_reason(reply))
    ]
    ignored = {}
    for author in dict.fromkeys(author for _, author, _ in replies):
        why = "it takes write access."
        try:
            if forge.may_write(author):
                continue
        except ForgeError as error:
            why = why if error.status == 404 else f"their access is unknown. {error}"
        ignored[author] = f"A dismissal by {author.name} is ignored: {why}"
    dismissals = tuple(
        Dismissal(each.fingerprint, each.kind, each.severity, author.name, reason)
        for each, author, reason in replies
        if author not in ignored
    )
    return dismissals, list(ignored.values())


def is_same_job(stored: str | None, job: str) -> bool:
    """A job is `OPTIONS/PROVIDER`. A run that had no model's key matches every provider, and a
    comment of release 1.0, which names no job, matches every job."""
    if stored is None:
        return True
    options, _, provider = stored.partition("/")
    own_options, _, own_provider = job.partition("/")
    is_same_provider = provider == own_provider or NO_PROVIDER in (provider, own_provider)
    return options == own_options and is_same_provider
