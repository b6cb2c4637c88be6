"""A review by rules: alone, in place of a missing model, or beside a model."""

import random
from collections.abc import Sequence

from anyio import to_thread

from brunt.canary.check import trial_result
from brunt.canary.library import load_library
from brunt.canary.trial import Trial
from brunt.pipeline.job import HOW_TO_GET_A_MODEL, Job
from brunt.pipeline.ledger import Ledger
from brunt.repo.rows import ChangedFile
from brunt.report.model import CROSS_FILE, RULES, Canaries
from brunt.review.units import build_units
from brunt.rules import NO_RULE, Checked, check, covered_kinds

_MOST_HOSTS = 12
_HOST_TOKENS = 1500


async def apply_rules(job: Job, ledger: Ledger) -> dict[ChangedFile, Checked]:
    files = [file for file in job.change.files if file.changed]
    results = await to_thread.run_sync(check, files, job.vector_names, abandon_on_cancel=True)
    for result in results:
        for candidate in result.candidates:
            ledger.add(candidate)
    return dict(zip(files, results, strict=True))


async def review_by_rules(job: Job, ledger: Ledger) -> None:
    results = await apply_rules(job, ledger)
    ledger.skip_stage(CROSS_FILE, "it needs a model")
    if job.provider_name != RULES:
        if results:
            ledger.stopped = "no model is available, so only the rules ran"
            ledger.fail_stage("review", f"No model is available. {HOW_TO_GET_A_MODEL}")
        return
    for file in job.change.files:
        if file.remarks and not (file.changed and file.head_indexes):
            ledger.skip(file.path, f"{NO_RULE} a change of name, mode, link or encoding")
    hosts = []
    for file, result in results.items():
        if result.skipped:
            ledger.skip(file.path, result.skipped)
        elif result.failed:
            ledger.fail(file.path, result.failed)
        else:
            ledger.cover(file.path, len(file.changed) * job.settings.runs)
            hosts.append(file)
    if hosts and job.settings.canaries != 0:
        ledger.canaries = Canaries(verdict="undecided")
        ledger.canaries = await to_thread.run_sync(_try_rules, job, hosts, abandon_on_cancel=True)


def _try_rules(job: Job, files: Sequence[ChangedFile]) -> Canaries:
    """Shows that the rules ran and work, with bugs of the kinds that they cover."""
    rng = random.Random()
    hosts = rng.sample(files, min(len(files), _MOST_HOSTS))
    trial = Trial(
        [build_units(file, _HOST_TOKENS)[0] for file in hosts],
        load_library(),
        vectors=job.vector_names,
        rng=rng,
        exactly=job.settings.canaries,
        covered_kinds=covered_kinds,
    )
    while canaries := trial.next_round():
        results = check([canary.unit.file for canary in canaries], trial.vectors)
        for canary, result in zip(canaries, results, strict=True):
            trial.record(canary, None if result.failed else result.candidates)
    return trial_result(trial)
