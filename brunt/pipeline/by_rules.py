"""A review by rules: alone, in place of a missing model, or beside a model."""

from collections.abc import Sequence
from functools import partial

from anyio import to_thread

from brunt.canary.library import load_library
from brunt.canary.planter import Planter
from brunt.canary.score import Score, tally
from brunt.canary.templates import Template
from brunt.pipeline.canary_test import run_canary_test
from brunt.pipeline.job import HOW_TO_GET_A_MODEL, Job
from brunt.pipeline.ledger import Ledger
from brunt.repo.rows import ChangedFile
from brunt.report.model import CROSS_FILE, RULES, Canaries
from brunt.review.packs import Pack
from brunt.review.units import Unit
from brunt.rules import NO_RULE, RuleResult, check, covered_kinds

_MOST_HOSTS = 12


async def apply_rules(job: Job) -> dict[ChangedFile, RuleResult]:
    files = [file for file in job.change.files if file.path not in job.change.unread]
    results = await to_thread.run_sync(check, files, job.vector_names, abandon_on_cancel=True)
    return dict(zip(files, results, strict=True))


async def review_by_rules(job: Job, ledger: Ledger) -> None:
    results = await apply_rules(job)
    ledger.candidates += [
        hit for each in results.values() for hit in (*each.candidates, *each.leads)
    ]
    ledger.skip_stage(CROSS_FILE, "it needs a model")
    if job.provider_name != RULES:
        if results:
            ledger.stopped = "no model is available, so only the rules ran"
            ledger.fail_stage("review", f"No model is available. {HOW_TO_GET_A_MODEL}")
        return
    hosts = []
    for file, result in results.items():
        if file.remarks and not (file.changed and file.head_indexes):
            ledger.skip(file.path, f"{NO_RULE} a change of name, mode, link or encoding")
        elif result.skipped:
            ledger.skip(file.path, result.skipped)
        elif result.failed:
            ledger.fail(file.path, result.failed)
        else:
            for run in range(job.settings.runs):
                ledger.cover(file.path, file.changed, run)
            hosts.append(file)
    if hosts and job.settings.canaries != 0:
        ledger.canaries = Canaries(verdict="undecided")
        test = await run_canary_test([], partial(_test_rules, job, hosts), job.settings.canaries)
        ledger.canaries = tally(test.scores, test.standing, job.settings.canaries)


async def _test_rules(
    job: Job, hosts: Sequence[ChangedFile], turn: int, decoys: Sequence[bool]
) -> list[Score]:
    """Shows that the rules ran and work, with bugs of the kinds that they cover."""

    def is_covered(template: Template) -> bool:
        return template.rules and template.kind in covered_kinds(template.language)

    near = Pack(tuple(Unit(file, file.changed, ()) for file in hosts[:_MOST_HOSTS]))
    planter = Planter(load_library(), str(job.seed), job.change.listing.head.files, is_covered)
    vectors = planter.tested(job.policy.vectors, near)
    planted = planter.plant(near, vectors, turn, decoys, apart=True)
    results = await to_thread.run_sync(check, list(planted.files.values()), vectors)
    hits = [hit for each in results for hit in (*each.candidates, *each.leads)]
    return [canary.score(hits) for canary in planted.canaries]
