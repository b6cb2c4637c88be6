"""A report as GitHub's Markdown. What went wrong comes first, and is the last thing to be cut."""

import sys
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple
from urllib.parse import quote

from brunt.report import wording
from brunt.report.markup import code, fenced, prose
from brunt.report.model import Finding, Report, SetAside
from brunt.text import inert, one_line

_ROOM_FOR_CUTS = 1000  # bytes, for the sections' headings and their "more" lines
_LONGEST_REASON = 600


class _ListItem(NamedTuple):
    brief: str
    detail: str = ""  # goes first when room is short


def render_markdown(
    report: Report,
    *,
    most_bytes: int = sys.maxsize,
    notices: Sequence[str] = (),
    files_url: str | None = None,
    explained: Collection[str] = (),
) -> str:
    """Findings whose fingerprints are `explained` elsewhere get one line each."""
    findings = [_finding(each, report, files_url, explained) for each in report.findings]
    notes = [*report.notes, wording.missed_canaries(report)]
    sections = {
        "Failed steps": [_bullet(stage.name, stage.reason) for stage in report.failed_stages],
        "Not reviewed": list(_failed_files(report)),
        "Findings": findings,
        "Fixed": [_bullet(f"{each.path}:{each.line}", each.title) for each in report.fixed],
        "Refuted": list(map(_set_aside, report.refuted)),
        "The change": [_ListItem(f"In short: {prose(report.summary)}\n")] if report.summary else [],
        "Notes": [_ListItem(f"- Note: {prose(note)}\n") for note in notes if note],
        "Suppressed": list(map(_set_aside, report.suppressed)),
        "Skipped": [_bullet(file.path, file.reason) for file in report.files_in("skipped")],
    }
    head = _head(report, notices)
    return head + _fit(sections, most_bytes - _size(head) - _ROOM_FOR_CUTS)


def finding_title(finding: Finding, report: Report) -> str:
    tags = [f"{finding.vector}/{finding.kind}", *wording.labels(finding, report)]
    tags += [] if finding.gates else ["does not gate"]
    title = f"**{finding.severity.title()}:** {prose(finding.title)} ({prose(', '.join(tags))})"
    return f"{title} {code(finding.short_id)}"


def finding_paragraphs(finding: Finding) -> list[str]:
    return [
        *(f"**{label}:** {prose(text)}" for label, text in wording.explanation(finding)),
        *(f"**Also:** {code(f'{at.path}:{at.line}')} {prose(at.text)}" for at in finding.related),
    ]


def _head(report: Report, notices: Sequence[str]) -> str:
    scan = report.scan
    reviewer = " ".join(filter(None, [scan.provider, scan.model]))
    scanned = code(one_line(scan.label, 100))
    if scan.head_commit and not scan.uncommitted and scan.head_commit[:12] not in scan.label:
        scanned += f" at {code(scan.head_commit[:12])}"
    if scan.scope:
        scanned += f", only in {code(one_line(', '.join(scan.scope)))}"
    warnings = [*notices]
    if report.status != "complete":
        warnings.insert(0, "This scan cannot vouch for the code. What went wrong is listed below.")
    lines = [
        f"## brunt {wording.outcome(report)}: {wording.findings(report)}\n",
        *(f"> **Warning:** {prose(warning)}\n" for warning in warnings),
        f"- Scanned: {scanned}, with {code(one_line(reviewer, 100))}",
        f"- Coverage: {wording.coverage(report)}",
        f"- Canaries: {prose(wording.canaries(report))}",
        f"- Cost: {wording.cost(report.usage)}, {scan.seconds:.1f} s",
    ]
    return "\n".join(lines) + "\n"


def _bullet(name: str, reason: str | None) -> _ListItem:
    return _ListItem(f"- {code(name)}: {prose(one_line(reason or '', _LONGEST_REASON))}\n")


def _set_aside(finding: SetAside) -> _ListItem:
    return _bullet(f"{finding.path}:{finding.line}", f"{finding.title} ({finding.reason})")


def _failed_files(report: Report) -> Iterator[_ListItem]:
    for reason, paths in wording.by_reason(report.files_in("failed")).items():
        lead = f"- Because {prose(one_line(reason, _LONGEST_REASON))}\n"
        for index, path in enumerate(paths):
            yield _ListItem(f"{'' if index else lead}  - {code(path)}\n")


def _finding(
    finding: Finding, report: Report, files_url: str | None, explained: Collection[str]
) -> _ListItem:
    place = code(f"{finding.path}:{finding.line}")
    if files_url:
        place = f"[{place}]({files_url}/{quote(finding.path)}#L{finding.line})"
    brief = f"- {place} {finding_title(finding, report)}\n"
    if finding.fingerprint in explained:
        return _ListItem(f"{brief.rstrip()}. See its comment.\n")
    excerpt = [inert(f"{row.mark} {row.text}") for row in finding.excerpt]
    blocks = [*([fenced(excerpt, "diff")] if excerpt else []), *finding_paragraphs(finding)]
    if finding.replacement:
        blocks += ["**Replace with:**", fenced(map(inert, finding.replacement.split("\n")))]
    lines = "".join(f"\n{block}\n" for block in blocks).split("\n")
    # Four spaces, a tab stop: a line's own tabs then stay whole.
    return _ListItem(brief, "\n".join(f"    {line}" if line else "" for line in lines) + "\n")


def _fit(sections: dict[str, list[_ListItem]], room: int) -> str:
    """Every item in brief, in order, for as long as there is room; then their details."""
    kept: dict[str, list[_ListItem]] = {heading: [] for heading in sections}
    for heading, items in sections.items():
        for item in items:
            if _size(item.brief) <= room:
                room -= _size(item.brief)
                kept[heading].append(item)
            else:
                break
    parts = []
    for heading, items in kept.items():
        parts += [f"\n### {heading}\n\n"] if sections[heading] else []
        for brief, detail in items:
            fits = _size(detail) <= room
            room -= _size(detail) if fits else 0
            parts.append(brief + detail if fits else brief)
        if left_out := len(sections[heading]) - len(items):
            parts.append(f"\n**{left_out:,} more did not fit here.** See the full report.\n")
    return "".join(parts)


def _size(text: str) -> int:
    return len(text.encode())
