"""The GitHub side of `scan` and `audit`. Outside Actions, and unasked, it does nothing."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from brunt.cli.console import say
from brunt.cli.options import option, together
from brunt.errors import BruntError

if TYPE_CHECKING:
    from brunt.github.event import Event
    from brunt.pipeline.job import Target
    from brunt.report.model import Report

pull_request_options = together(
    option("--pr-comment", is_flag=True, help="Review the pull request on GitHub."),
    option(
        "--pr-number",
        type=click.IntRange(min=1),
        metavar="N",
        help="The pull request to comment on [from Actions].",
    ),
    option(
        "--trust-label",
        metavar="NAME",
        help="In Actions: --trust-change for the commit on which a maintainer adds this label.",
    ),
)


@dataclass(frozen=True)
class OnGitHub:
    env: Mapping[str, str]
    event: "Event | None" = None
    number: int | None = None  # of the pull request to comment on
    trust_label: str | None = None

    def target(self, target: "Target") -> "Target":
        if self.event is None or target.audit:
            return target
        from brunt.github.target import choose_target

        target = choose_target(target, self.event, self.number, self.env)
        pull = self.event.pull_request
        is_labelled_commit = pull is not None and target.range == pull.range
        if target.trust_change is None and is_labelled_commit and self._label_trusts():
            return replace(target, trust_change=True)
        return target

    def publish(self, report: "Report") -> None:
        """A failure here is a warning: the exit status stays the scan's."""
        commented = self._comment(report, self.number) if self.number else set()
        if not self._in_actions:
            return
        from brunt.github import runner

        for line in runner.annotations(report, commented):
            click.echo(line, err=True)  # the runner reads both streams, and stdout is the report's
        if summary := self.env.get("GITHUB_STEP_SUMMARY"):
            try:
                runner.add_job_summary(report, Path(summary), self.env)
            except OSError as error:
                self._warn(f"Cannot write the job summary to {summary}: {error.strerror}.")

    @property
    def _in_actions(self) -> bool:
        return any(self.env.get(name) for name in ("GITHUB_ACTIONS", "GITHUB_STEP_SUMMARY"))

    def _comment(self, report: "Report", number: int) -> set[str]:
        from brunt.github.client import GitHub
        from brunt.github.comments import post_report
        from brunt.github.runner import files_url

        with GitHub(self.env, Path.cwd()) as github:
            posted = post_report(github, number, report, files_url(report, self.env))
        for problem in posted.problems:
            self._warn(problem)
        if posted.summary_url:
            say(f"Commented on pull request {number}: {posted.summary_url}")
        return posted.commented

    def _label_trusts(self) -> bool:
        from brunt.github.client import GitHub

        if not (self.trust_label and self.event and self.event.adds_label(self.trust_label)):
            return False
        try:
            with GitHub(self.env, Path.cwd()) as github:
                trusts = self.event.sent_by_maintainer(github)
        except BruntError as error:
            self._warn(f"The label {self.trust_label} is ignored: who added it is unknown. {error}")
            return False
        if trusts:
            say(f"The label {self.trust_label} turns on --trust-change for this commit.", "note")
        else:
            self._warn(f"The label {self.trust_label} is ignored: it takes write access.")
        return trusts

    def _warn(self, message: str) -> None:
        from brunt.github.runner import annotation

        if self._in_actions:
            click.echo(annotation("warning", [message], title="brunt"), err=True)
        else:
            say(message, label="warning")


def take_github(options: dict[str, Any]) -> OnGitHub:
    """Takes its own out of `options`."""
    env = dict(os.environ)
    comment, number = options.pop("pr_comment", False), options.pop("pr_number", None)
    label = options.pop("trust_label", None)
    if number and not comment:
        raise BruntError("--pr-number says where to comment. Add --pr-comment.")
    if not (comment or env.get("GITHUB_EVENT_PATH")):
        return OnGitHub(env)
    from brunt.github.event import read_event

    event = read_event(env)
    if comment and not number:
        if event.number is None:
            raise BruntError(
                "--pr-comment needs a pull request. Run it on a pull request's event in GitHub "
                "Actions, or pass --pr-number."
            )
        number = event.number
    return OnGitHub(env, event, number, label)
