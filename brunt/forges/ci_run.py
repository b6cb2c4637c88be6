"""One scan's dealings with a forge, in order: its target, its memory, and then its comments."""

import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from hashlib import sha256
from typing import Any

from brunt.errors import BruntError
from brunt.forges.api import ForgeError
from brunt.forges.comments import Approval
from brunt.forges.decide import Page, unseen_by
from brunt.forges.forge import PullRequest
from brunt.forges.github.runner import files_url
from brunt.forges.post import Posted, post_report
from brunt.forges.recall import approval_on, dismissals_on, memory_on, read_page
from brunt.forges.target import choose_target
from brunt.forges.trigger import read_trigger
from brunt.memory.stored import Dismissal, joined
from brunt.pipeline.job import Job, Target
from brunt.report.model import Report
from brunt.report.standing import category, category_of

# Jobs that differ in one of these keep their own summary and memory.
_JOB_OPTIONS = (
    *("provider", "model", "config", "effort", "vectors", "runs", "min_votes", "lookups"),
    *("fail_on", "baseline", "baseline_path", "intent"),
)


class CIRun:
    def __init__(
        self,
        env: Mapping[str, str],
        comment: bool,
        number: int | None,
        trust_label: str | None,
        options: Mapping[str, Any],
        warn: Callable[[str], None],
    ) -> None:
        self._trigger, self._label, self._warn = read_trigger(env), trust_label, warn
        self._number = (number or self._trigger.number) if comment else None
        if comment and not (self._number or self._trigger.is_queued):
            raise BruntError(
                "--pr-comment needs a pull request. Run it on a pull request's event in GitHub "
                "Actions or in a merge request's pipeline, or pass --pr-number."
            )
        asked = [options.get(name) or env.get(f"BRUNT_{name.upper()}") for name in _JOB_OPTIONS]
        asked += [options.get(name) is False for name in _JOB_OPTIONS]
        self._options = sha256(json.dumps(asked, default=str).encode()).hexdigest()[:12]
        self._page, self._replies = Page(), list[Dismissal | str]()
        self._unread: str | None = None  # why the pull request's comments are unknown
        self.approval: Approval | None = None

    def target(self, target: Target) -> Target:
        target, pull = choose_target(target, self._trigger, self._number)
        if self._number:
            self._read(self._number)
        is_its_change = pull and (self._trigger.is_queued or target.range == pull.range)
        if pull and is_its_change and self._label and target.trust_change is None:
            self.approval = self._approval(pull, self._label)
        return replace(target, trust_change=True) if self.approval else target

    def with_memory(self, job: Job) -> Job:
        name = category_of(
            job.provider_name, job.settings.canaries != 0, job.vector_names, job.scope
        )
        memory = memory_on(self._page, name, self._job(job.provider_name))
        dismissals = tuple(each for each in self._replies if isinstance(each, Dismissal))
        return replace(job, memory=joined(job.memory, memory), dismissals=dismissals)

    def checked(self, report: Report) -> Report:
        """A scan that could not learn of the open findings must not pass."""
        ignored = dict.fromkeys(each for each in self._replies if isinstance(each, str))
        report = report.model_copy(update={"notes": (*report.notes, *ignored)})
        if report.exit_code or not self._number:
            return report
        if not self._unread:
            self._read(self._number)
        memory = memory_on(self._page, category(report), self._job(report.scan.provider))
        is_behind = memory and any(each.gates for each in unseen_by(report, memory))
        why = self._unread or (is_behind and "another run has posted findings; run this job again")
        return report.with_failed_stage("memory", why) if why else report

    def post(self, report: Report) -> Posted | None:
        if not self._number or self._trigger.is_queued:
            return None
        if self._unread:  # a summary without the earlier findings would lose them for good
            self._warn(f"Nothing was posted, as {self._unread}")
            return None
        job, url = self._job(report.scan.provider), files_url(report, self._trigger.env)
        with self._trigger.forge(self._number) as forge:
            posted = post_report(forge, report, job, self.approval, url)
        for problem in posted.problems:
            self._warn(problem)
        return posted

    def _job(self, provider: str) -> str:
        return f"{self._options}/{provider}"

    def _read(self, number: int) -> None:
        try:
            with self._trigger.forge(number) as forge:
                self._page = read_page(forge)
                self._replies = list(dismissals_on(self._page, forge))
        except ForgeError as error:
            if not error.denied:  # a token that may not read comments has written none
                self._unread = f"the earlier comments could not be read. {error}"

    def _approval(self, pull: PullRequest, label: str) -> Approval | None:
        commit, event = pull.head.sha, self._trigger.event
        if event and not event.adds_label(label):
            return None if pull.lacks_label(label) else approval_on(self._page, commit)
        try:
            with self._trigger.forge(pull.number) as forge:
                author = forge.labelled_by(label, commit)
                if author and forge.may_write(author):
                    return Approval(commit=commit, who=author.name)
        except BruntError as error:
            self._warn(f"The label {label} is ignored: who added it is unknown. {error}")
            return None
        if author:
            self._warn(f"The label {label} is ignored: it takes write access.")
        return None
