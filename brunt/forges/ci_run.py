"""One scan's work with a forge, in order: choose the commits, read the comments, check, post."""

import json
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cached_property
from hashlib import sha256
from typing import Any, Self

from brunt.errors import BruntError
from brunt.forges import CIOptions
from brunt.forges.api import ForgeError
from brunt.forges.comments import Approval
from brunt.forges.decide import unseen_by
from brunt.forges.forge import Forge, PullRequest
from brunt.forges.github.client import GitHub
from brunt.forges.github.pull_request import GitHubPullRequest
from brunt.forges.github.runner import files_url
from brunt.forges.gitlab import GitLab, GitLabMergeRequest
from brunt.forges.own_comments import OwnComments, read_dismissals, read_own_comments
from brunt.forges.post import post_not_started, post_report
from brunt.forges.trigger import read_trigger
from brunt.memory.stored import merge_memories
from brunt.pipeline.job import Job, Target
from brunt.repo.git import Git
from brunt.report.model import Report
from brunt.report.wording import category, category_of

# Jobs that differ in one of these keep their own summary and memory. Their hash is stored.
_JOB_SETTINGS = (
    *("provider", "model", "effort", "vectors", "runs", "min_votes", "lookups"),
    *("fail_on", "baseline", "baseline_path", "intent"),
)


class CIRun:
    """If an error ends its `with` block, an earlier summary no longer shows a result."""

    def __init__(
        self,
        options: CIOptions,
        target: Target,
        settings: Mapping[str, Any],
        env: Mapping[str, str],
    ) -> None:
        self._options, self._target, self._env = options, target, env
        self._trigger = read_trigger(env)
        self._number = options.number or self._trigger.number
        if options.number and not options.comment:
            raise BruntError("--pr-number says where to comment. Add --pr-comment.")
        if options.comment and not (self._number or self._trigger.is_queued):
            raise BruntError(
                "--pr-comment needs a pull request. Run it on a pull request's event in GitHub "
                "Actions or in a merge request's pipeline, or pass --pr-number."
            )
        self._reads = bool(options.comment and self._number)
        self._posts = self._reads and not (self._trigger.is_queued or target.dry_run)
        self._options_hash = _hash_options(target, settings, env)
        self._connections = ExitStack()
        self._approval: Approval | None = None
        self._ignored_dismissals: list[str] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        with self._connections, suppress(BruntError):  # the first error is the one to report
            if isinstance(error, Exception) and self._posts:
                post_not_started(self._forge, self._options_hash, self._trigger.pull)

    def choose_target(self) -> Target:
        """The target, with the range, stated intent and trust that the pull request gives."""
        target, trigger = self._target, self._trigger
        if target.audit or target.staged or target.patch is not None:
            if self._reads:
                raise BruntError("--pr-comment needs commits. Leave out --staged and --patch.")
            return target
        git, pull = Git.discover(target.folder, self._env), self._pull_request()
        chosen = trigger.choose_range(target.range, pull, git, will_comment=self._reads)
        label = self._options.trust_label if target.trust_change is None else None
        if pull and label and (trigger.is_queued or chosen == pull.range):
            self._approval = self._find_approval(pull, label)
        if self._approval:
            note = f"A label from {self._approval.who} turns on --trust-change for this commit."
            self._options.say(note, "note")
        return replace(
            target,
            range=chosen,
            from_event=target.range is None and chosen is not None,
            pull_request_text=pull.text if pull else "",
            trust_change=True if self._approval else target.trust_change,
        )

    def with_memory(self, job: Job) -> Job:
        """The job, with the findings and dismissals that the pull request's comments hold."""
        if not self._reads:
            return job
        has_canaries = job.settings.canaries != 0
        name = category_of(job.provider_name, has_canaries, job.vector_names, job.scope)
        memory = self._before_scan.memory(name, self._job_name(job.provider_name))
        dismissals, self._ignored_dismissals = read_dismissals(self._before_scan, self._forge)
        return replace(job, memory=merge_memories(job.memory, memory), dismissals=dismissals)

    def checked(self, report: Report) -> Report:
        """A scan that could not learn of the open findings must not pass, or must say so."""
        if not self._reads:
            return report
        report = report.with_notes(*self._ignored_dismissals)
        error = self._before_scan.error or (None if report.exit_code else self._after_scan.error)
        # A token that may not read comments has written none, and release 1.0 let it pass.
        if error and error.denied:
            lacking = "so findings and dismissals of earlier pushes may be missing from this scan"
            return report.with_notes(f"The token may not read the comments, {lacking}. {error}")
        if report.exit_code:
            return report
        if error:
            return report.with_failed_stage("memory", _unread(error))
        memory = self._after_scan.memory(category(report), self._job_name(report.scan.provider))
        if memory and any(each.gates for each in unseen_by(report, memory)):
            reason = "another run has posted findings; run this job again"
            return report.with_failed_stage("memory", reason)
        return report

    def post(self, report: Report) -> set[str]:
        """Gives the fingerprints of the findings that have a thread. A failure is a warning."""
        if not self._posts:
            return set()
        # A summary that lacks the earlier findings would lose them for good.
        if error := self._before_scan.error or self._after_scan.error:
            self._warn(f"Nothing was posted, as {_unread(error)}")
            return set()
        job, url = self._job_name(report.scan.provider), files_url(report, self._env)
        posted = post_report(self._forge, self._after_scan, report, job, self._approval, url)
        for problem in posted.problems:
            self._warn(problem)
        if posted.summary_url:
            self._options.say(f"Commented on {self._forge.title}: {posted.summary_url}", "")
        return posted.commented

    @cached_property
    def _forge(self) -> Forge:
        assert self._number is not None
        if self._trigger.event is None:
            gitlab = self._connections.enter_context(GitLab(self._env))
            return GitLabMergeRequest(gitlab, self._number)
        github = self._connections.enter_context(GitHub(self._env, self._target.folder))
        return GitHubPullRequest(github, self._number, self._trigger.event)

    @cached_property
    def _before_scan(self) -> OwnComments:
        return read_own_comments(self._forge) if self._reads else OwnComments()

    @cached_property
    def _after_scan(self) -> OwnComments:
        """Another run may have posted while this one scanned."""
        return read_own_comments(self._forge)

    def _pull_request(self) -> PullRequest | None:
        known, event = self._trigger.pull, self._trigger.event
        # The event of a comment names its pull request, but not the commits.
        lacks_commits = self._target.range is None and not known and event and event.issue
        if not (self._reads or (lacks_commits and self._number)):
            return known
        forge = self._forge  # a missing token stops the scan here, before it costs anything
        if pull := known if known and known.number == self._number else forge.pull_request():
            return pull
        raise BruntError(
            f"This token cannot see {forge.title} (403 or 404). Check the number, the "
            "repository, and that the token may read pull requests."
        )

    def _find_approval(self, pull: PullRequest, label: str) -> Approval | None:
        commit, event = pull.head.sha, self._trigger.event
        if event and not event.adds_label(label):
            return None if pull.lacks_label(label) else self._before_scan.approval_of(commit)
        try:
            author = self._forge.labelled_by(label, commit)
            if author and self._forge.may_write(author):
                return Approval(commit=commit, who=author.name)
        except BruntError as error:
            self._warn(f"The label {label} is ignored: who added it is unknown. {error}")
            return None
        if author:
            self._warn(f"The label {label} is ignored: it takes write access.")
        return None

    def _job_name(self, provider: str) -> str:
        return f"{self._options_hash}/{provider}"

    def _warn(self, message: str) -> None:
        self._options.say(message, "warning")


def _hash_options(target: Target, settings: Mapping[str, Any], env: Mapping[str, str]) -> str:
    """Of what the job was given, so that it is known even if the settings file cannot be read."""
    given: dict[str, Any] = {n: env.get(f"BRUNT_{n.upper()}") or None for n in _JOB_SETTINGS}
    given |= {name: settings[name] for name in _JOB_SETTINGS if settings.get(name) is not None}
    given |= {"config": target.config, "scope": sorted(target.scope) or None}
    given["no_canary"] = settings.get("canaries") == 0 or None
    # Only what is set counts, so that a new option leaves the hashes of old jobs as they are.
    parts = sorted((name, str(value)) for name, value in given.items() if value is not None)
    return sha256(json.dumps(parts).encode()).hexdigest()[:12]


def _unread(error: ForgeError) -> str:
    return f"the earlier comments could not be read. {error}"
