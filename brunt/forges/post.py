"""Puts a report on a pull request: threads for what is new, and one summary kept up to date."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from brunt.forges.api import ForgeError
from brunt.forges.comments import (
    Approval,
    SummaryState,
    not_started_body,
    read_summary,
    summary_body,
)
from brunt.forges.decide import new_threads, next_state, thread_updates, worth_a_thread
from brunt.forges.forge import Forge, NewThread, PullRequest
from brunt.forges.own_comments import OwnComments, is_same_job
from brunt.memory.stored import Memory
from brunt.report import wording
from brunt.report.model import NO_PROVIDER, Report
from brunt.text import count


@dataclass
class Posted:
    summary_url: str | None = None
    commented: set[str] = field(default_factory=set)  # fingerprints, of earlier threads too
    problems: list[str] = field(default_factory=list)

    @contextmanager
    def on_failure(self, consequence: str) -> Iterator[None]:
        try:
            yield
        except ForgeError as error:
            self.problems.append(f"{consequence} {error}")


def post_report(
    forge: Forge,
    comments: OwnComments,
    report: Report,
    job: str,
    approval: Approval | None = None,
    files_url: str | None = None,
) -> Posted:
    """Does what it can, and lists the rest as problems."""
    posted, category = Posted(), wording.category(report)
    earlier = comments.summary_of(category, job)
    memory = comments.memory(category, job) or Memory()
    before = (earlier.state if earlier else None) or SummaryState(memory=memory)
    with posted.on_failure("The summary comment was not written."):
        pull = forge.pull_request()
        notices = list(_what_the_scan_missed(forge, pull, report)) if pull else []
        state = next_state(report, before, approval, is_whole=not notices)
        updates = thread_updates(report, before, state, comments.threads, job)
        posted.commented = updates.commented
        if pull and pull.head.sha != report.scan.head_commit:
            posted.problems += notices
            if earlier and earlier.commit == pull.head.sha:
                return posted  # a scan of the newer commit was quicker
        else:
            with posted.on_failure("The inline comments were not posted."):
                if threads := _threads_to_post(forge, report, posted.commented, job):
                    commit, lead = report.scan.head_commit or "", _review_text(threads, report)
                    posted.commented.update(forge.post_threads(threads, commit, lead))
            with posted.on_failure("The threads of findings that are gone were not resolved."):
                for thread in (*updates.resolve, *updates.reopen):
                    forge.set_resolved(thread, not thread.is_resolved)
        body = summary_body(report, job, state, notices, files_url, posted.commented)
        posted.summary_url = forge.put_comment(body, earlier.id if earlier else None)
    return posted


def post_not_started(forge: Forge, options_hash: str, scanned: PullRequest | None) -> None:
    """Takes the result out of this job's summary, where it would pass for that of a later scan."""
    pull = forge.pull_request()
    if pull and scanned and pull.number == scanned.number and pull.head != scanned.head:
        return  # the summary is for the newer commit's job to write
    for summary in filter(None, map(read_summary, forge.own_comments())):
        if is_same_job(summary.job, f"{options_hash}/{NO_PROVIDER}"):
            forge.put_comment(not_started_body(summary), summary.id)


def _what_the_scan_missed(forge: Forge, pull: PullRequest, report: Report) -> Iterator[str]:
    if (head := pull.head.sha) != report.scan.head_commit:
        yield f"The pull request has moved on to {head[:12]}, which this scan did not see."
        return
    with suppress(ForgeError):  # the summary names its range, and must replace the last one
        if not forge.covers_all_commits(report.scan.base_commit, pull):
            yield "This scan leaves out the pull request's earlier commits."


def _threads_to_post(
    forge: Forge, report: Report, commented: set[str], job: str
) -> list[NewThread]:
    if not (findings := worth_a_thread(report, commented)):
        return []
    hunks = forge.hunks()
    # The forge gives the hunks of its present head, and a push may have just moved that.
    if (pull := forge.pull_request()) and pull.head.sha != report.scan.head_commit:
        raise ForgeError(f"The pull request has moved on to {pull.head.sha[:12]}.")
    return new_threads(findings, hunks, report, job, forge.suggestion)


def _review_text(threads: list[NewThread], report: Report) -> str:
    text = f"brunt has {count(len(threads), 'new finding')}."
    if report.status != "complete":
        text += f" **The scan is {wording.outcome(report)}**, so there may be more."
    return f"{text} Its summary comment has the whole result."
