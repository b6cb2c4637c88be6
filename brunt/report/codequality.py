"""A report as GitLab's Code Quality report: a flat list, which GitLab compares with the base's."""

from collections.abc import Iterator
from hashlib import sha256
from typing import Any

from pydantic import RootModel

from brunt.report import wording
from brunt.report.json import render_json
from brunt.report.model import Finding, Report
from brunt.text import inert

_SEVERITIES = {"critical": "blocker", "high": "critical", "medium": "major", "low": "minor"}


def render_codequality(report: Report) -> str:
    issues = [*_failures(report), *(_finding(each, report) for each in report.findings)]
    return render_json(RootModel[Any](issues))


def _finding(finding: Finding, report: Report) -> dict[str, Any]:
    tags = ", ".join([*wording.labels(finding, report), f"id {finding.short_id}"])
    told = [f"{label}: {text}" for label, text in wording.explanation(finding)]
    return _issue(
        " ".join([f"{finding.title.rstrip('.')}.", *told, f"({tags})"]),
        f"{finding.vector}/{finding.kind}",
        finding.lasting_id,
        "info" if wording.is_held_back(finding, report) else _SEVERITIES[finding.severity],
        finding.path,
        finding.line,
    )


def _failures(report: Report) -> Iterator[dict[str, Any]]:
    """The format has no status, and an empty list would read as a clean result."""
    failed = {file.path: f"Not reviewed: {file.reason}" for file in report.files_in("failed")}
    if report.status != "complete" and not failed:
        failed[report.files[0].path if report.files else "."] = wording.closing_line(report)
    for path, text in failed.items():
        name = sha256(f"incomplete {path}".encode()).hexdigest()[:20]
        yield _issue(text, "incomplete", name, "blocker", path, 1)


def _issue(text: str, check: str, name: str, severity: str, path: str, line: int) -> dict[str, Any]:
    return {
        "description": inert(text),
        "check_name": f"brunt/{check}",
        "fingerprint": name,
        "severity": severity,
        "location": {"path": path, "lines": {"begin": max(line, 1)}},
    }
