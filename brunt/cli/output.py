"""Where a report goes, and in which format."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import click

from brunt.cli.console import emit, say, terminal_width
from brunt.errors import BruntError
from brunt.files import check_writable, writing
from brunt.policy.settings import BASELINE_FILE
from brunt.repo.filetypes import is_source
from brunt.repo.git import Git, GitError
from brunt.report import wording
from brunt.report.formats import EXTENSIONS, render
from brunt.report.model import Report
from brunt.report.paths import seen_from
from brunt.report.text import render_text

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
            emit(render_text(_from_here(report), terminal_width()))
        elif self.stdout:
            emit(render(report, self.stdout))
        if self.stdout != "text":
            for reason, paths in wording.by_reason(report.files_in("failed")).items():
                shown = ", ".join(paths[:5]) + (" and more" if len(paths) > 5 else "")
                say(f"{shown}: {reason}", label="not reviewed")
            for stage in report.stages:
                if stage.state == "failed":
                    say(f"{stage.name}: {stage.reason}", label="failed step")
            for note in report.notes:
                say(note, label="note")
            say(wording.closing_line(report))
        for path, name in self.files.items():
            write_file(path, click.unstyle(render(report, name)))


def _from_here(report: Report) -> Report:
    """So that a terminal or an editor can open the paths."""
    here = Path.cwd()
    try:
        root = Git.discover(here, dict(os.environ)).root.resolve()
    except GitError:  # a patch needs no repository
        return report
    return seen_from(here, report, root)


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
