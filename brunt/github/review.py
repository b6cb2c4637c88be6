"""One review, with a comment on each finding that has none yet and that GitHub's diff shows."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from brunt.github.client import GitHub
from brunt.github.pulls import Comment, own_comments
from brunt.policy.baseline import Accepted, Baseline
from brunt.report import wording
from brunt.report.markdown import finding_paragraphs, finding_title
from brunt.report.markup import fenced
from brunt.report.model import Finding, Report
from brunt.report.value import Value
from brunt.text import count

COMMENT_BYTES = 65_000  # GitHub takes 65,536 characters
MOST_COMMENTS = 50  # in one review; the summary has the rest
# Only a comment's first line counts, as the rest quotes code and the model. This is stored.
_MARKER = re.compile(r"<!-- brunt finding (\S+) (\S+) -->")
_HUNK = re.compile(r"^@@ -\S+ \+(\d+)(?:,(\d+))? @@", re.MULTILINE)

Hunks = dict[str, list[range]]  # the head's lines, by path


class _File(Value):
    filename: str
    patch: str | None = None  # left out for a large or binary file


def already_commented(github: GitHub, number: int, login: str | None, report: Report) -> set[str]:
    """The fingerprints of the findings that an earlier review covers."""
    earlier = [
        (comment, Accepted(fingerprint=found[1], kind=found[2]))
        for comment in own_comments(github, f"/pulls/{number}/comments", login)
        if (found := _MARKER.match(comment.body))
    ]
    known = Baseline(version=1, accepted=tuple(entry for _, entry in earlier))
    # GitHub moves a comment along with its line. That holds where a fingerprint does not, as when
    # the function around it is renamed.
    places = {
        (comment.path, _first_line(comment), entry.kind)
        for comment, entry in earlier
        if comment.commit_id == report.scan.head_commit
    }
    return known.covered(report.findings) | {
        each.fingerprint for each in report.findings if (each.path, each.line, each.kind) in places
    }


def shown_lines(github: GitHub, number: int) -> Hunks:
    return {
        file.filename: [
            range(int(start), int(start) + int(length or 1))
            for start, length in _HUNK.findall(file.patch or "")
        ]
        for file in github.pages(_File, f"/pulls/{number}/files")
    }


def added_lines(findings: Iterable[Finding]) -> Hunks:
    """For when GitHub lists no files: its hunks hold at least the lines that the change adds."""
    hunks: Hunks = {}
    for finding in findings:
        added = (row.line for row in finding.excerpt if row.mark == "+")
        hunks.setdefault(finding.path, []).extend(range(line, line + 1) for line in added)
    return hunks


def choose_inline(findings: Iterable[Finding], report: Report, hunks: Hunks) -> list[Finding]:
    """Those that are sure enough, and well enough placed, to interrupt a reader of the diff."""
    if report.status == "untrusted":
        return []
    return [
        each
        for each in findings
        if _in_one_hunk(hunks, each.path, each.line, each.line)
        and not (each.approximate or each.outside_change or each.votes < report.scan.min_votes)
    ][:MOST_COMMENTS]


def post_review(
    github: GitHub, number: int, findings: Sequence[Finding], report: Report, hunks: Hunks
) -> None:
    body = f"brunt has {count(len(findings), 'new finding')}."
    if report.status != "complete":
        body += f" **The scan is {wording.outcome(report)}**, so there may be more."
    review = {
        "commit_id": report.scan.head_commit,
        "event": "COMMENT",
        "body": f"{body} Its summary comment has the whole result.",
        "comments": [_comment(each, report, hunks) for each in findings],
    }
    github.send(Value, "POST", f"/pulls/{number}/reviews", review)


def _comment(finding: Finding, report: Report, hunks: Hunks) -> dict[str, Any]:
    whole = _in_one_hunk(hunks, finding.path, finding.line, finding.end_line)
    place = {"path": finding.path, "line": finding.line, "side": "RIGHT"}
    if whole and finding.end_line > finding.line:
        place |= {"start_line": finding.line, "start_side": "RIGHT", "line": finding.end_line}
    blocks = [finding_title(finding, report), *finding_paragraphs(finding)]
    if finding.replacement:
        # A suggestion replaces the commented lines, so they must be all of the finding's.
        language = "suggestion" if whole else ""
        lead = [] if whole else [f"**Replace lines {finding.line} to {finding.end_line} with:**"]
        blocks.append("\n\n".join([*lead, fenced([finding.replacement], language)]))
    body = f"<!-- brunt finding {finding.fingerprint} {finding.kind} -->"
    for block in blocks:
        if len(f"{body}\n\n{block}".encode()) <= COMMENT_BYTES:
            body += f"\n\n{block}"
    return place | {"body": body}


def _first_line(comment: Comment) -> int | None:
    return comment.line and (comment.start_line or comment.line)


def _in_one_hunk(hunks: Hunks, path: str, first: int, last: int) -> bool:
    return any(first in lines and last in lines for lines in hunks.get(path, ()))
