"""What an Actions run can show without a token: annotations and the job summary."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from urllib.parse import quote

from brunt.report import wording
from brunt.report.markdown import render_markdown
from brunt.report.model import Report
from brunt.text import inert, one_line

SUMMARY_BYTES = 2**20  # for one step; GitHub shows nothing of a longer one
_MOST_OF_A_LEVEL = 10  # GitHub shows no more from one step
_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def annotations(report: Report, commented: Collection[str] = ()) -> Iterator[str]:
    """Workflow commands. Findings whose fingerprints are `commented` are on the page already."""
    room = dict.fromkeys(_COMMANDS, _MOST_OF_A_LEVEL)
    if report.status != "complete":
        room["error"] -= 1
        yield annotation("error", _failures(report), title=f"brunt: {wording.outcome(report)}")
    for finding in report.findings:
        weight = wording.level(finding, report)
        if room[weight] and finding.fingerprint not in commented:
            room[weight] -= 1
            lines = [finding.title, *map(": ".join, wording.explanation(finding))]
            tags = [finding.severity, finding.kind, *wording.labels(finding, report)]
            yield annotation(
                _COMMANDS[weight],
                lines,
                file=finding.path,
                line=finding.line,
                endLine=finding.end_line,
                title=f"brunt: {', '.join(tags)}",
            )


def annotation(command: str, lines: list[str], **properties: str | int) -> str:
    named = [
        f"{key}={inert(str(each)).translate(_IN_PROPERTY)}" for key, each in properties.items()
    ]
    message = "\n".join(map(inert, lines)).translate(_IN_MESSAGE)
    return f"::{command} {','.join(named)}::{message}"


def add_job_summary(report: Report, file: Path, env: Mapping[str, str]) -> None:
    with file.open("ab") as opened:
        room = SUMMARY_BYTES - opened.tell() - 1
        text = render_markdown(report, most_bytes=room, files_url=files_url(report, env))
        opened.write(f"\n{text}".encode())


def files_url(report: Report, env: Mapping[str, str]) -> str | None:
    """Where the scanned files can be read on the web, if that is known."""
    server, repository = env.get("GITHUB_SERVER_URL"), env.get("GITHUB_REPOSITORY")
    scan = report.scan
    if (
        not (server and repository and scan.head_commit)
        or scan.uncommitted
        or scan.input == "patch"
    ):
        return None
    return f"{quote(server, safe=':/')}/{quote(repository)}/blob/{scan.head_commit}"


def _failures(report: Report) -> list[str]:
    lines = [wording.closing_line(report)]
    lines += [f"Failed step {stage.name}: {stage.reason}" for stage in report.failed_stages]
    reasons = list(wording.by_reason(report.files_in("failed")).items())[:_MOST_OF_A_LEVEL]
    return lines + [f"Not reviewed: {one_line(', '.join(paths))}: {why}" for why, paths in reasons]
