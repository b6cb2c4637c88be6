"""Starts a run, or takes up the unfinished one that has the same plan."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime

import anyio

from brunt.bench.records import Case, Manifest, Run, Scan, StoredVariant
from brunt.bench.runner import Runner, keeps_a_cap
from brunt.bench.setup import snapshot
from brunt.bench.store import Busy, Store
from brunt.bench.survey import Forecast, Survey, survey
from brunt.bench.variants import make_variant
from brunt.bench.workspace import Variant, Workspace
from brunt.errors import BruntError
from brunt.providers.budget import DEFAULT_CAP_USD, HOW_TO_KEEP_A_CAP
from brunt.report.wording import dollars


@dataclass(frozen=True)
class Plan:
    workspace: Workspace
    variants: Sequence[Variant]
    survey: Survey
    manifest: Manifest

    @property
    def store(self) -> Store:
        return Store(self.workspace.home)

    def forecast(self, run: Run) -> Forecast:
        return self.survey.forecast((variant, case) for variant, case, _ in run.owed)

    async def carry_out(
        self, run: Run, on_scan: Callable[[Scan], None], interrupt: anyio.Event
    ) -> Run:
        await Runner(self.workspace, run, self.variants, self.survey, on_scan).run(interrupt)
        return self.store.load(run.id)


def make_plan(
    workspace: Workspace,
    cases: Mapping[str, Case],
    variants: Sequence[Variant],
    *,
    label: str,
    repeats: int,
    jobs: int,
) -> Plan:
    stored = tuple(
        StoredVariant(
            name=each.name,
            overrides=dict(each.overrides),
            setup=anyio.run(snapshot, workspace, each),
        )
        for each in variants
    )
    surveyed = survey(workspace, cases, variants)
    manifest = Manifest(
        label=label,
        started_at=datetime.now(UTC).isoformat(timespec="seconds"),
        repeats=repeats,
        jobs=jobs,
        max_cost=DEFAULT_CAP_USD,
        config=str(workspace.named_config) if workspace.named_config else None,
        variants=stored,
        cases=surveyed.cases,
    )
    return Plan(workspace, variants, surveyed, manifest)


def plan_again(workspace: Workspace, run_id: str, old: Manifest) -> Plan:
    """Refuses if the set-up has changed: one run must not mix two."""
    variants = [make_variant(workspace, each.name, each.overrides) for each in old.variants]
    cases = {f"Case {case.id}": case for case in old.cases}
    plan = make_plan(
        workspace, cases, variants, label=old.label, repeats=old.repeats, jobs=old.jobs
    )
    for then, now in zip(old.variants, plan.manifest.variants, strict=True):
        for key in then.setup | now.setup:
            if (before := then.setup.get(key, "unset")) != (after := now.setup.get(key, "unset")):
                raise BruntError(
                    f"Run {run_id} cannot go on, as its set-up has changed: {key} was {before}, "
                    f"and is {after}. Put that back, or start a new run."
                )
    return plan


def unfinished_twins(plan: Plan) -> Iterator[str]:
    """The runs that would go on to do just what this plan does, newest first."""

    def essence(manifest: Manifest) -> object:
        setups = [(each.name, each.setup) for each in manifest.variants]
        return manifest.label, manifest.repeats, manifest.jobs, setups, manifest.cases

    for run_id, manifest in plan.store.manifests():
        if essence(manifest) == essence(plan.manifest):
            if not plan.store.load(run_id).owed:
                return  # anything older was given up for this one
            yield run_id


@contextmanager
def open_run(plan: Plan, run_id: str | None, max_cost: float | None, fresh: bool) -> Iterator[Run]:
    """The run to work on, held against other processes. Refuses one that the cap cannot cover."""
    store = plan.store
    with ExitStack() as held:
        if run_id:
            held.enter_context(store.holding(run_id))
        elif not fresh:
            run_id = next((i for i in unfinished_twins(plan) if _hold(held, store, i)), None)
        run = as_it_stands(plan, run_id, max_cost)
        check_cap(plan.forecast(run).cost_usd, run.manifest.max_cost, run.charged_usd)
        if not run_id:
            run_id = store.new_id(datetime.now(UTC))
            held.enter_context(store.holding(run_id))
        store.save(run_id, run.manifest)
        yield run.model_copy(update={"id": run_id})


def as_it_stands(plan: Plan, run_id: str | None, max_cost: float | None) -> Run:
    run = plan.store.load(run_id) if run_id else Run(id="", manifest=plan.manifest, attempts=())
    if max_cost is None:
        return run
    return run.model_copy(
        update={"manifest": run.manifest.model_copy(update={"max_cost": max_cost})}
    )


def require_prices(workspace: Workspace, variants: Sequence[Variant]) -> None:
    for variant in variants:
        if not keeps_a_cap(workspace, variant):
            raise BruntError(
                f"--max-cost cannot be kept: the price of {variant.name}'s model is not known. "
                f"{HOW_TO_KEEP_A_CAP}"
            )


def check_cap(expected: float, cap: float, spent: float) -> None:
    if expected and spent + expected > cap:
        so_far = f" on top of the {dollars(spent)} spent" if spent else ""
        raise BruntError(
            f"This would cost about {dollars(expected)}{so_far}, and the cap is {dollars(cap)}. "
            "Nothing was sent. Raise --max-cost, or use fewer cases or --runs."
        )


def _hold(held: ExitStack, store: Store, run_id: str) -> bool:
    try:
        held.enter_context(store.holding(run_id))
    except Busy:
        return False
    return True
