"""The CI side of `scan` and `audit`. Outside CI, and unasked, it does nothing."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from brunt.cli.console import say
from brunt.cli.options import option, together
from brunt.errors import BruntError

if TYPE_CHECKING:
    from brunt.forges.ci_run import CIRun
    from brunt.pipeline.job import Job, Target
    from brunt.report.model import Report

_CI_VARIABLES = ("GITHUB_EVENT_PATH", "GITLAB_CI", "CI_MERGE_REQUEST_IID")

pull_request_options = together(
    option("--pr-comment", is_flag=True, help="Review the pull request, on GitHub or GitLab."),
    option(
        "--pr-number",
        type=click.IntRange(min=1),
        metavar="N",
        help="The pull request to comment on [from CI].",
    ),
    option(
        "--trust-label",
        metavar="NAME",
        help="In CI: --trust-change for the commit on which a maintainer adds this label.",
    ),
)


class InCI:
    def __init__(self, options: dict[str, Any]) -> None:
        """Takes its own out of `options`."""
        self._env: Mapping[str, str] = dict(os.environ)
        self._run: CIRun | None = None
        comment, number = options.pop("pr_comment", False), options.pop("pr_number", None)
        label = options.pop("trust_label", None)
        if number and not comment:
            raise BruntError("--pr-number says where to comment. Add --pr-comment.")
        if comment or any(map(self._env.get, _CI_VARIABLES)):
            from brunt.forges import ci_run

            self._run = ci_run.CIRun(self._env, comment, number, label, options, self._warn)

    def target(self, target: "Target") -> "Target":
        if self._run is None or target.audit:
            return target
        target = self._run.target(target)
        if approval := self._run.approval:
            say(f"A label from {approval.who} turns on --trust-change for this commit.", "note")
        return target

    def with_memory(self, job: "Job") -> "Job":
        return self._run.with_memory(job) if self._run else job

    def checked(self, report: "Report") -> "Report":
        return self._run.checked(report) if self._run else report

    def publish(self, report: "Report") -> None:
        """A failure here is a warning: the exit status stays the scan's."""
        posted = self._run.post(report) if self._run else None
        if posted and posted.summary_url:
            say(f"Commented on {posted.title}: {posted.summary_url}")
        if not self._in_actions:
            return
        from brunt.forges.github import runner

        for line in runner.annotations(report, posted.commented if posted else ()):
            click.echo(line, err=True)  # the runner reads both streams, and stdout is the report's
        if summary := self._env.get("GITHUB_STEP_SUMMARY"):
            try:
                runner.add_job_summary(report, Path(summary), self._env)
            except OSError as error:
                self._warn(f"Cannot write the job summary to {summary}: {error.strerror}.")

    @property
    def _in_actions(self) -> bool:
        return any(self._env.get(name) for name in ("GITHUB_ACTIONS", "GITHUB_STEP_SUMMARY"))

    def _warn(self, message: str) -> None:
        from brunt.forges.github.runner import annotation

        if self._in_actions:
            click.echo(annotation("warning", [message], title="brunt"), err=True)
        else:
            say(message, label="warning")
