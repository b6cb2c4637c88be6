"""The proof step of one scan, from the checks before it to the amended report."""

import os
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from brunt.errors import BruntError
from brunt.pipeline.job import Job
from brunt.proof import delivery
from brunt.proof.branch import find_destination, propose
from brunt.proof.execute import Limits
from brunt.proof.project import Project
from brunt.proof.prover import Case, Plan, Prover
from brunt.proof.rig import Isolation
from brunt.proof.sandbox import Sandbox, find_sandbox
from brunt.providers.client import Client
from brunt.report.model import Report
from brunt.text import one_line


@dataclass(frozen=True)
class Wishes:
    verify: bool
    only_proven: bool
    fix: bool
    pull_request: bool  # fixes go there, and not to the working tree
    repairs: int
    fix_retries: int
    limits: Limits
    sandboxed: bool
    folder: Path | None
    finding: str | None = None  # the id of the only one to try


class ProofStep:
    """Make it before the scan: it raises BruntError for what can be known by then."""

    def __init__(self, job: Job, wishes: Wishes, on_step: Callable[[Case], None]) -> None:
        if job.provider is None:
            raise BruntError(
                "Tests and fixes are written by a model, and this scan has none. "
                "Set ANTHROPIC_API_KEY or OPENAI_API_KEY, or name a model's --provider."
            )
        self._wishes, self._on_step = wishes, on_step
        self._project = Project(job.change, job.env)
        isolation = self._isolation() if wishes.verify else None
        self._plan = Plan(isolation, wishes.repairs, wishes.fix, wishes.fix_retries)
        self._destination = find_destination(self._project) if wishes.pull_request else None
        self._cases: list[Case] | None = None
        self._finished = False

    async def prove(self, report: Report, client: Client) -> Report:
        """Writes nothing but scratch files. Its results join the report in `finish`."""
        self._cases = self._cases_in(report)
        await Prover(self._project, self._plan, client, self._on_step).run(self._cases)
        self._finished = True
        return report

    def finish(self, report: Report) -> Report:
        cases, faults = self._cases or self._cases_in(report), []
        if (wanted := self._wishes.finding) is not None and not cases:
            faults.append(f"this scan has no finding with the id '{one_line(wanted, 100)}'")
        elif self._cases is None:
            if not cases:
                return report
            faults.append("the scan stopped before any finding was tried")
        if any(case.proof.test for case in cases):
            try:
                report = self._save(report, cases)
            except (OSError, BruntError) as error:
                faults.append(f"the tests and patches could not be saved: {one_line(str(error))}")
        # After Ctrl-C, patches are only saved.
        if self._finished and (fixes := delivery.accepted(cases)):
            try:
                report = self._deliver(report, fixes)
            except (OSError, BruntError) as error:
                verb = "proposed" if self._destination else "applied"
                faults.append(f"the patches could not be {verb}: {one_line(str(error), 900)}")
            except KeyboardInterrupt:  # as during a slow push; the report is still worth having
                faults.append("interrupted while the patches were delivered; see `git status`")
        return delivery.amended(report, cases, faults, only_proven=self._wishes.only_proven)

    def _cases_in(self, report: Report) -> list[Case]:
        wanted = self._wishes.finding
        return [
            Case(finding)
            for finding in report.findings
            if wanted in (None, finding.short_id, finding.fingerprint)
        ]

    def _isolation(self) -> Isolation:
        if os.name != "posix":
            raise BruntError("brunt runs tests on Linux and macOS only. On Windows, use WSL.")
        if Path(tempfile.gettempdir()).resolve().is_relative_to(self._project.root):
            raise BruntError("Tests run in a copy outside the project. Point TMPDIR elsewhere.")
        sandbox = find_sandbox(self._project.env) if self._wishes.sandboxed else Sandbox("none")
        return Isolation(sandbox, self._wishes.limits)

    def _save(self, report: Report, cases: list[Case]) -> Report:
        named = self._wishes.folder
        folder = named.absolute() if named else delivery.new_folder(self._project)
        delivery.save(cases, folder)
        what = "Tests and patches" if any(case.patch for case in cases) else "Tests"
        # Notes reach pull requests, which have no need of the user's name.
        home = self._project.env.get("HOME")
        shown = "~" / folder.relative_to(home) if home and folder.is_relative_to(home) else folder
        return _with_note(report, f"{what} are saved in {shown}.")

    def _deliver(self, report: Report, fixes: list[Case]) -> Report:
        if self._destination is None:
            delivery.apply(self._project, fixes)
            return report
        url = propose(self._project, self._destination, fixes)
        for case in fixes:
            delivery.note_fix(case, status="proposed", pull_request=url)
        return _with_note(report, f"The patches are proposed in {url}")


def _with_note(report: Report, note: str) -> Report:
    return report.model_copy(update={"notes": (*report.notes, note)})
