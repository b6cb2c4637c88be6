"""Where a report goes, and in which format."""

import os
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import click

from brunt.cli.console import emit, in_actions, say, terminal_width
from brunt.errors import BruntError
from brunt.files import check_writable, writing
from brunt.pipeline.estimate import Estimate
from brunt.policy.settings import BASELINE_FILE
from brunt.repo.filetypes import is_source
from brunt.repo.git import Git, GitError
from brunt.report import wording
from brunt.report.formats import EXTENSIONS, render
from brunt.report.json import render_json
from brunt.report.model import Report
from brunt.report.text import render_text
from brunt.text import count, inert

_ENDINGS = {
    ".sarif.json": "sarif",
    "codequality.json": "codequality",
    "gl-code-quality-report.json": "codequality",  # GitLab's usual name
}


@dataclass(frozen=True)
class Outputs:
    stdout: str | None
    files: dict[Path, str]

    def write(self, report: Report) -> None:
        if self.stdout == "text":
            emit(render_text(report, terminal_width(), _paths_from_here(report)))
        elif self.stdout:
            emit(render(report, self.stdout))
        if self.stdout != "text":
            for reason, paths in wording.by_reason(report.files_in("failed")).items():
                shown = ", ".join(paths[:5]) + (" and more" if len(paths) > 5 else "")
                say(f"{shown}: {reason}", label="not reviewed")
            for stage in report.failed_stages:
                say(f"{stage.name}: {stage.reason}", label="failed step")
            for note in report.notes:
                say(note, label="note")
            say(wording.closing_line(report))
        for path, name in self.files.items():
            write_file(path, click.unstyle(render(report, name)))

    def show_estimate(self, estimate: Estimate) -> None:
        """Never in a report's file, which a later step could take for a review."""
        format_ = self.stdout or next(iter(self.files.values()))
        emit(render_json(estimate) if format_ == "json" else _estimate_as_text(estimate))
        if format_ not in ("json", "text"):
            say(f"A dry run has no {format_} form, only text and json.", label="note")
        for path in self.files:
            say(f"A dry run has no report, so {path} was not written.", label="note")


def choose_outputs(format_: str | None, paths: Sequence[Path]) -> Outputs:
    """One file takes `--format`. Otherwise extensions tell the formats, and stdout gets one too."""
    files = [path for path in paths if str(path) != "-"]
    for path in files:
        check_writable(path)
        if str(path) in EXTENSIONS.values():
            raise BruntError(f"--output takes a file. For the format, use --format {path}.")
        if path.name == BASELINE_FILE:
            raise BruntError(f"A report would overwrite {path}. Write that with `brunt baseline`.")
        if is_source(path.name):
            raise BruntError(
                f"{path} is named like a source file, and --output is for reports. To review only "
                f"that file, use --scope; for a report, end the name in {', '.join(EXTENSIONS)}."
            )
    if format_ and len(paths) == len(files) == 1:
        return Outputs(None, {files[0]: format_})
    formats = {}
    for path in files:
        name = path.name.lower()
        told = [each for end, each in (_ENDINGS | EXTENSIONS).items() if name.endswith(end)]
        if not told and len(files) > 1:
            raise BruntError(
                f"Cannot tell a format from {path}. End it in {', '.join(EXTENSIONS)}."
            )
        formats[path] = next(iter(told), "text")
    return Outputs(format_ or "text", formats)


def write_file(path: Path, text: str) -> None:
    """In place, as it may be a pipe or a device."""
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8", newline="\n")


def show_in_actions(report: Report, commented: Collection[str]) -> None:
    """Annotations and the job summary. A failure is a warning: the exit code stays the scan's."""
    if not in_actions():
        return
    from brunt.forges.github import runner

    for line in runner.annotations(report, commented):
        click.echo(line, err=True)  # the runner reads both streams, and stdout is the report's
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        try:
            runner.add_job_summary(report, Path(summary), os.environ)
        except OSError as error:
            say(f"Cannot write the job summary to {summary}: {error.strerror}.", label="warning")


def _paths_from_here(report: Report) -> Callable[[str], str]:
    """So that a terminal or an editor can open them. Reports name paths from the root."""
    here = Path.cwd()
    try:
        root = Git.discover(here, dict(os.environ)).root.resolve()
    except GitError:  # a patch needs no repository
        return str

    def from_here(path: str) -> str:
        # A patch's paths can start anywhere, as those of `git diff --relative` do.
        if report.scan.input == "patch" and not os.path.lexists(root / path):
            return path
        return Path(os.path.relpath(root / path, here)).as_posix()

    return from_here


def _estimate_as_text(planned: Estimate) -> str:
    lines = []
    for file in planned.files:
        detail = file.reason or (f"about {file.tokens:,} tokens" if file.tokens else "")
        lines.append(f"{file.state:8}{file.path}" + (f" ({detail})" if detail else ""))
    lines += [
        f"quote   {path} (a few lines, for a fact about the change)" for path in planned.other_files
    ]
    lines += [f"quote   {path} (as guidelines)" for path in planned.guidelines]
    lines += ["quote   the stated intent, such as commit messages"] * planned.sends_intent
    if planned.lookups:
        lines.append(
            f"look up any other file that is not withheld ({count(planned.lookups, 'round')}, "
            f"about {planned.lookup_tokens:,} of the tokens in)"
        )
    lines += [f"note: {note}" for note in planned.notes]
    reviewer = " ".join(filter(None, [planned.provider, planned.model]))
    lines.append(
        f"DRY RUN: nothing was sent or reviewed. With provider {reviewer}: "
        f"{count(planned.requests, 'request')}, about {planned.input_tokens:,} tokens in and "
        f"{planned.output_tokens:,} out, {wording.dollars(planned.cost_usd)}, "
        "before the summary pass and caches."
    )
    return "".join(f"{inert(line)}\n" for line in lines)
