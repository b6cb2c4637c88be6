"""A report as a compiler would print it. What went wrong comes last, where the eye ends up."""

import textwrap
from collections.abc import Callable, Iterator

from click import style

from brunt.report import wording
from brunt.report.model import Finding, Location, Report
from brunt.text import count, inert

_SEVERITY_COLOURS = {"critical": "magenta", "high": "red", "medium": "yellow", "low": "cyan"}
_MOST_FILES_READ = 8
_MARK_COLOURS = {"+": "green", "-": "red", " ": None}


def render_text(report: Report, width: int = 0, shown: Callable[[str], str] = str) -> str:
    """With colour codes, which `click.echo` drops in a pipe. A width of 0 wraps nothing, and
    `shown` gives a path as it is to be printed."""
    page = _TextPage(width, shown)
    blocks = [page.wrap(report.summary)] if report.summary else []
    blocks += [list(page.finding(finding, report)) for finding in report.findings]
    blocks += [list(page.asides(report)), list(page.failures(report))]
    colour = {0: "green", 1: "red"}.get(report.exit_code, "yellow")
    blocks.append(page.labelled(wording.closing_line(report), wording.outcome(report), colour))
    return "\n\n".join("\n".join(block) for block in blocks if block) + "\n"


class _TextPage:
    def __init__(self, width: int, shown: Callable[[str], str]) -> None:
        self._width, self._shown = width, shown

    def place(self, at: Finding | Location) -> str:
        return f"{self._shown(at.path)}:{at.line}"

    def wrap(self, text: str, first: str = "", rest: str = "") -> list[str]:
        if not self._width:
            return [first + inert(text)]
        return textwrap.wrap(
            inert(text),
            self._width,
            initial_indent=first,
            subsequent_indent=rest,
            break_long_words=False,
            break_on_hyphens=False,
        )

    def labelled(self, text: str, label: str, colour: str | None, indent: str = "") -> list[str]:
        first, *rest = self.wrap(text, indent, indent + "  ")
        return [first.replace(label, style(label, fg=colour, bold=True), 1), *rest]

    def finding(self, finding: Finding, report: Report) -> Iterator[str]:
        severity, colour = finding.severity, _SEVERITY_COLOURS[finding.severity]
        tags = ", ".join([f"{finding.vector}/{finding.kind}", *wording.labels(finding, report)])
        heading = f"{self.place(finding)}: {severity}: {finding.title} [{tags}]"
        yield from self.labelled(heading, f" {severity}:", colour)
        digits = len(str(max((code.line for code in finding.excerpt), default=0)))
        for code in finding.excerpt:
            number = "" if code.mark == "-" else str(code.line)
            gutter = f"{'>' if code.flagged else ' '} {number:>{digits}} {code.mark}| "
            text = inert(code.text.expandtabs(4))
            if self._width and not code.flagged and len(gutter + text) > self._width:
                text = text[: self._width - len(gutter) - 3] + "..."
            shade = _MARK_COLOURS[code.mark] if code.flagged else None
            yield style((gutter + text).rstrip(), fg=shade, dim=not code.flagged)
        details = [("why:", finding.scenario)]
        details += [("also:", f"{self.place(at)}: {at.text}") for at in finding.related]
        details += [
            ("fix:", finding.fix),
            ("proof:", finding.proof.reason if finding.proof else ""),
        ]
        for label, text in details:
            if text:
                yield from self.labelled(f"{label} {text}", label, None, "  ")
        for line in finding.replacement.split("\n") if finding.replacement else ():
            yield style(f"  {'':>{digits}} =| {inert(line.expandtabs(4))}", fg="green")
        yield from self.labelled(f"id: {finding.short_id}", "id:", None, "  ")

    def asides(self, report: Report) -> Iterator[str]:
        for reason, paths in wording.by_reason(report.files_in("skipped")).items():
            listed = ", ".join(map(self._shown, paths))
            yield from self.labelled(f"skipped ({reason}): {listed}", "skipped", None)
        if listed := ", ".join(map(self._shown, report.files_read[:_MOST_FILES_READ])):
            more = len(report.files_read[_MOST_FILES_READ:])
            listed += f" and {more} more" if more else ""
            yield from self.labelled(f"also read: {listed}", "also read", None)
        for old in report.fixed:
            yield from self.labelled(f"fixed: {self.place(old)}: {old.title}", "fixed", "green")
        for word, group in (("refuted", report.refuted), ("suppressed", report.suppressed)):
            for each in group:
                line = f"{word} ({each.reason}): {self.place(each)}: {each.title}"
                yield from self.labelled(line, word, None)
        for note in filter(None, [*report.notes, wording.missed_canaries(report)]):
            yield from self.labelled(f"note: {note}", "note:", "cyan")

    def failures(self, report: Report) -> Iterator[str]:
        reasons = wording.by_reason(report.files_in("failed"))
        for reason, paths in reasons.items():
            heading = f"NOT REVIEWED, {count(len(paths), 'file')}: {reason}"
            yield from self.labelled(heading, "NOT REVIEWED", "red")
            yield from (f"  - {inert(self._shown(path))}" for path in paths)
        for stage in report.failed_stages:
            why = stage.reason or ""
            for reason in reasons:
                why = why.replace(reason, "as above")
            yield from self.labelled(f"FAILED STEP {stage.name}: {why}", "FAILED STEP", "red")
