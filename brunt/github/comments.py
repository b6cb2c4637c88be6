"""Puts a report on a pull request: one review for what is new, and one summary kept up to date."""

from contextlib import suppress
from dataclasses import dataclass, field

from brunt.github import review
from brunt.github.client import GitHub, GitHubError
from brunt.github.pulls import Page, find_pull_request, own_comments, starts_early_enough
from brunt.report.markdown import render_markdown
from brunt.report.model import Report
from brunt.report.standing import category


@dataclass
class Posted:
    summary_url: str | None = None
    commented: set[str] = field(default_factory=set)  # fingerprints, earlier reviews' too
    problems: list[str] = field(default_factory=list)


def post_report(github: GitHub, number: int, report: Report, files_url: str | None) -> Posted:
    """Does what it can. What it could not do is among the problems."""
    posted = Posted()
    try:
        login = github.own_login()
        try:
            _post_inline(github, number, login, report, posted)
        except GitHubError as error:
            posted.problems.append(f"The inline comments were not posted. {error}")
        _post_summary(github, number, login, report, files_url, posted)
    except GitHubError as error:
        posted.problems.append(f"The pull request's summary comment was not written. {error}")
    return posted


def _post_inline(
    github: GitHub, number: int, login: str | None, report: Report, posted: Posted
) -> None:
    if not report.findings:
        return
    posted.commented = review.already_commented(github, number, login, report)
    fresh = [each for each in report.findings if each.fingerprint not in posted.commented]
    if not fresh:
        return
    hunks = review.shown_lines(github, number) or review.added_lines(fresh)
    chosen = review.choose_inline(fresh, report, hunks)
    # Asked after the hunks, so that they are known to be this commit's.
    pull = find_pull_request(github, number) if chosen else None
    if chosen and (pull is None or pull.head.sha == report.scan.head_commit):
        review.post_review(github, number, chosen, report, hunks)
        posted.commented |= {each.fingerprint for each in chosen}


def _post_summary(
    github: GitHub,
    number: int,
    login: str | None,
    report: Report,
    files_url: str | None,
    posted: Posted,
) -> None:
    marker = f"<!-- brunt summary {category(report)} "  # this is stored
    comments = own_comments(github, f"/issues/{number}/comments", login)
    earlier = next((each for each in comments if each.body.startswith(marker)), None)
    pull, notices = find_pull_request(github, number), []
    if pull and pull.head.sha != report.scan.head_commit:
        moved = (
            f"The pull request has moved on to {pull.head.sha[:12]}, which this scan did not see."
        )
        notices.append(moved)
        posted.problems.append(moved)
        if earlier and earlier.body.startswith(f"{marker}{pull.head.sha}"):
            return  # a scan of the newer commit was quicker
    elif pull:
        with suppress(GitHubError):  # the summary names its range, and must replace the last one
            if not starts_early_enough(github, report.scan.base_commit, pull):
                notices.append("This scan leaves out the pull request's earlier commits.")
    body = f"{marker}{report.scan.head_commit} -->\n\n" + render_markdown(
        report,
        most_bytes=review.COMMENT_BYTES - len(marker),
        notices=notices,
        files_url=files_url,
        explained=posted.commented,
    )
    if earlier:
        page = github.send(Page, "PATCH", f"/issues/comments/{earlier.id}", {"body": body})
    else:
        page = github.send(Page, "POST", f"/issues/{number}/comments", {"body": body})
    posted.summary_url = github.quote(page.html_url)
