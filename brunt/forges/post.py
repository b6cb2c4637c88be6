"""Puts a report on a pull request: threads for what is new, and one summary kept up to date."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from brunt.forges.api import ForgeError
from brunt.forges.comments import Approval, State, summary_body
from brunt.forges.decide import Actions, decide, next_state
from brunt.forges.forge import Forge, PullRequest
from brunt.forges.recall import memory_on, read_page
from brunt.memory.stored import Memory
from brunt.report import wording
from brunt.report.model import Report
from brunt.report.standing import category
from brunt.text import count


@dataclass
class Posted:
    title: str  # of the pull request
    summary_url: str | None = None
    commented: set[str] = field(default_factory=set)  # fingerprints, earlier threads' too
    problems: list[str] = field(default_factory=list)

    @contextmanager
    def noting(self, what: str) -> Iterator[None]:
        try:
            yield
        except ForgeError as error:
            self.problems.append(f"{what} {error}")


def post_report(
    forge: Forge,
    report: Report,
    job: str,
    approval: Approval | None = None,
    files_url: str | None = None,
) -> Posted:
    """Does what it can. What it could not do is among the problems."""
    posted, commit = Posted(forge.title), report.scan.head_commit or ""
    with posted.noting("The summary comment was not written."):
        page, name = read_page(forge), category(report)
        earlier = page.summary_of(name, job)
        stored = earlier.state if earlier else None
        before = stored or State(memory=memory_on(page, name, job) or Memory())
        hunks = None
        with posted.noting("The inline comments were not posted."):
            hunks = forge.hunks() if report.findings else {}
        # Asked after the hunks, so that they are known to be this commit's.
        pull = forge.pull_request()
        is_stale = pull is not None and pull.head.sha != commit
        notices = list(_what_it_missed(forge, pull, report)) if pull else []
        state = next_state(report, before, approval, is_whole=not notices)
        actions = decide(report, before, state, page, hunks or {}, job, forge.suggestion)
        posted.commented = actions.commented
        if is_stale:
            posted.problems += notices
            if pull and earlier and earlier.commit == pull.head.sha:
                return posted  # a scan of the newer commit was quicker
        elif hunks is not None:
            _update_threads(forge, actions, report, posted)
        body = summary_body(
            report,
            name,
            job,
            state,
            notices=notices,
            files_url=files_url,
            commented=posted.commented,
        )
        posted.summary_url = forge.put_comment(body, earlier.id if earlier else None)
    return posted


def _what_it_missed(forge: Forge, pull: PullRequest, report: Report) -> Iterator[str]:
    if (head := pull.head.sha) != report.scan.head_commit:
        yield f"The pull request has moved on to {head[:12]}, which this scan did not see."
        return
    with suppress(ForgeError):  # the summary names its range, and must replace the last one
        if not forge.covers_all_commits(report.scan.base_commit, pull):
            yield "This scan leaves out the pull request's earlier commits."


def _update_threads(forge: Forge, actions: Actions, report: Report, posted: Posted) -> None:
    lead = f"brunt has {count(len(actions.post), 'new finding')}."
    if report.status != "complete":
        lead += f" **The scan is {wording.outcome(report)}**, so there may be more."
    lead += " Its summary comment has the whole result."
    with posted.noting("The inline comments were not posted."):
        if actions.post:
            commit = report.scan.head_commit or ""
            posted.commented.update(forge.post_threads(actions.post, commit, lead))
    with posted.noting("The threads of findings that are gone were not resolved."):
        for thread in actions.resolve:
            forge.set_resolved(thread, True)
        for thread in actions.reopen:
            forge.set_resolved(thread, False)
