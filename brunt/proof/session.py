"""The proofs of one scan: checks before it, the proofs, saved files, and the amended report."""

import os
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

from brunt.concurrency import gather
from brunt.errors import BruntError
from brunt.pipeline.job import Job
from brunt.proof.executor import Executor
from brunt.proof.flagged_code import file_stem
from brunt.proof.options import ProofOptions
from brunt.proof.project import Project
from brunt.proof.prover import ProofResult, Prover
from brunt.proof.pull_request import find_target_branch, propose_fixes
from brunt.proof.sandbox import find_sandbox
from brunt.proof.scratch import inside, scratch_folder
from brunt.proof.working_tree import apply_fixes
from brunt.providers.cache import default_cache_path
from brunt.providers.client import Client
from brunt.report.model import Finding, Report, Stage
from brunt.text import count, one_line

STAGE = "proof"


class ProofSession:
    """Create it before the scan, give `prove` to `run_job`, and give the report to `finish`."""

    def __init__(self, job: Job, options: ProofOptions, on_proof: Callable[[Finding], None]):
        """Raises BruntError for what cannot work, before any request is paid for."""
        if job.provider is None:
            raise BruntError(
                "Tests and fixes are written by a model, and this scan has none. "
                "Set ANTHROPIC_API_KEY or OPENAI_API_KEY, or name a model's --provider."
            )
        self._options, self._on_proof = options, on_proof
        self._project = project = Project(job.change, job.env)
        if options.runs_tests:
            if os.name != "posix":
                raise BruntError("brunt runs tests on Linux and macOS only. On Windows, use WSL.")
            if Path(tempfile.gettempdir()).resolve().is_relative_to(project.root):
                raise BruntError("Tests run in a copy outside the project. Point TMPDIR elsewhere.")
        sandboxed = options.runs_tests and not options.unsafe_no_sandbox
        self._sandbox = find_sandbox(project.env) if sandboxed else None
        self._target = find_target_branch(project) if options.pr else None
        # By fingerprint. Each is stored as it ends, so that Ctrl-C keeps the finished ones.
        self._results: dict[str, ProofResult] = {}
        self._started = self._finished = False

    async def prove(self, report: Report, client: Client) -> Report:
        """Writes only scratch files. The results join the report in `finish`."""
        self._started = True
        options, findings = self._options, self._chosen(report)
        with ExitStack() as stack:
            executor = None
            if options.runs_tests and findings:
                folder = stack.enter_context(scratch_folder())
                executor = Executor(self._project, folder, self._sandbox, options)
            prover = Prover(self._project, options, client, executor)
            results = await gather(partial(self._prove_one, prover, each) for each in findings)
            for result in results:
                if (options.fix or options.pr) and result.passes_on:
                    self._results[result.finding.fingerprint] = await prover.fix(result)
        self._finished = True
        return report

    def finish(self, report: Report) -> Report:
        """Saves tests and patches, applies or proposes fixes, and adds the proofs to the report."""
        results = [
            self._results.get(finding.fingerprint) or ProofResult(finding)
            for finding in self._chosen(report)
        ]
        faults, notes = [], []
        if (wanted := self._options.finding) is not None and not results:
            faults.append(f"this scan has no finding with the id '{one_line(wanted, 100)}'")
        elif not self._started:
            if not results:
                return report
            faults.append("the scan stopped before any finding was tried")
        if any(result.test for result in results):
            try:
                results, note = self._save(results)
                notes.append(note)
            except (OSError, BruntError) as error:
                faults.append(f"the tests and patches could not be saved: {one_line(str(error))}")
        # After Ctrl-C, patches are only saved.
        if self._finished and (accepted := [each for each in results if each.has_accepted_fix]):
            try:
                if self._target:
                    url = propose_fixes(self._project, self._target, accepted)
                    done = [each.with_fix(status="proposed", pull_request=url) for each in accepted]
                    notes.append(f"The patches are proposed in {url}")
                else:
                    done = apply_fixes(self._project, accepted)
                results = [*done, *(each for each in results if not each.has_accepted_fix)]
            except (OSError, BruntError) as error:
                verb = "proposed" if self._target else "applied"
                faults.append(f"the patches could not be {verb}: {one_line(str(error), 900)}")
            except KeyboardInterrupt:  # as during a slow push; the report is still worth having
                faults.append("interrupted while the patches were delivered; see `git status`")
        return _amended(report, results, faults, notes, only_proven=self._options.only_proven)

    def _chosen(self, report: Report) -> list[Finding]:
        wanted = self._options.finding
        return [
            each for each in report.findings if wanted in (None, each.short_id, each.fingerprint)
        ]

    async def _prove_one(self, prover: Prover, finding: Finding) -> ProofResult:
        result = self._results[finding.fingerprint] = await prover.prove(finding)
        self._on_proof(result.as_finding())
        return result

    def _save(self, results: Sequence[ProofResult]) -> tuple[list[ProofResult], str]:
        """Returns the results with the paths of their files, and a note that names the folder."""
        if (folder := self._options.proof_dir) is None:
            parent = default_cache_path(self._project.env).with_name("proofs")
            parent.mkdir(parents=True, exist_ok=True)
            folder = Path(tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-"), dir=parent))
        what = "Tests and patches" if any(result.patch for result in results) else "Tests"
        # Notes reach pull requests, which should not show the user's name.
        home = self._project.home
        shown = "~" / folder.relative_to(home) if folder.is_relative_to(home) else folder
        return list(_write_files(results, folder)), f"{what} are saved in {shown}."


def _write_files(results: Sequence[ProofResult], folder: Path) -> Iterator[ProofResult]:
    """Tests go under their paths in the project. Patches are numbered in the order they apply."""
    number = 0
    for result in results:
        saved, number = result, number + result.has_accepted_fix
        if test := result.test:
            place = _write(folder, test.path, test.code.encode())
            saved = replace(saved, test=test.model_copy(update={"saved_to": place}))
        if result.patch and result.patch.after:
            prefix = f"{number:03}" if result.has_accepted_fix else "unchecked"
            name = f"{prefix}-{file_stem(result.finding)}.patch"
            saved = saved.with_fix(saved_to=_write(folder, name, result.patch.as_diff()))
        yield saved


def _write(folder: Path, path: str, data: bytes) -> str:
    place = inside(folder, path)
    if place is None:
        raise BruntError(f"{one_line(str(folder / path))} lies behind a symlink")
    place.parent.mkdir(parents=True, exist_ok=True)
    place.write_bytes(data)
    return str(place)


def _amended(
    report: Report,
    results: Sequence[ProofResult],
    faults: list[str],
    notes: list[str],
    *,
    only_proven: bool,
) -> Report:
    """The report with each finding's proof. Work that was not done makes the scan incomplete."""
    earlier = [stage.reason for stage in report.stages if stage.name == STAGE and stage.reason]
    faults = [*earlier, *faults, *(result.fault for result in results if result.fault)]
    tried = {result.finding.fingerprint: result.as_finding() for result in results}
    if only_proven:
        unproven = [each for each in results if each.finding.gates and not each.passes_on]
        for result in unproven:
            tried[result.finding.fingerprint] = result.as_finding(gates=False)
        if unproven:
            lifted = count(len(unproven), "unproven finding")
            notes = [*notes, f"Without --only-proven, {lifted} would have gated."]
        if untried := [result.finding for result in unproven if not result.attempted]:
            places = one_line(", ".join(f"{each.path}:{each.line}" for each in untried))
            number = count(len(untried), "finding")
            faults.append(f"--only-proven cannot judge {number} that had no test run ({places})")
    findings = (tried.get(finding.fingerprint, finding) for finding in report.findings)
    stages = [stage for stage in report.stages if stage.name != STAGE]
    update = {
        "findings": tuple(sorted(findings, key=lambda finding: not finding.gates)),
        "stages": tuple(stages if faults else [*stages, Stage(name=STAGE, state="done")]),
        "notes": (*report.notes, *notes),
    }
    report = report.model_copy(update=update)
    return report.with_failed_stage(STAGE, "; ".join(dict.fromkeys(faults))) if faults else report
