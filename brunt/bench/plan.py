"""Plans a run before anything is sent, and opens it: a new run, or an unfinished one like it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import takewhile

import anyio

from brunt.bench.cases import check_case, check_repository
from brunt.bench.judge import USUAL_JUDGE_TOKENS
from brunt.bench.records import BenchCase, BenchRun, RunManifest, Slot
from brunt.bench.store import RunStore
from brunt.bench.variants import make_variant, record_judge, record_variant
from brunt.bench.workspace import Variant, Workspace
from brunt.change.load import Change
from brunt.errors import BruntError
from brunt.pipeline.estimate import Estimate, estimate
from brunt.providers.budget import DEFAULT_CAP_USD, HOW_TO_KEEP_A_CAP, price
from brunt.report.value import Value
from brunt.report.wording import dollars


class CostForecast(Value):
    scans: int
    requests: int
    input_tokens: int
    output_tokens: int
    cost_usd: float
    """Of the models whose price is known."""
    unpriced: tuple[str, ...]


@dataclass(frozen=True)
class RunPlan:
    workspace: Workspace
    variants: Sequence[Variant]
    judge: Variant | None
    manifest: RunManifest
    estimates: Mapping[tuple[str, str], Estimate]  # of one scan, by variant and case

    @property
    def store(self) -> RunStore:
        return RunStore(self.workspace.home)

    @property
    def reviewers_and_judge(self) -> list[Variant]:
        return [*self.variants, self.judge] if self.judge else [*self.variants]

    def forecast(self, scans: Sequence[Slot], already_scanned: Iterable[Slot] = ()) -> CostForecast:
        """The judge is counted once for each scan of a case with bugs."""
        to_scan = set(scans).difference(already_scanned)
        costs = [(slot[0], self.estimates[slot[:2]]) for slot in scans if slot in to_scan]
        if self.judge:
            with_bugs = {case.id for case in self.manifest.cases if case.bugs}
            judging = self.judge.name, _estimate_judging(self.judge)
            costs += [judging for _, case, _ in scans if case in with_bugs]
        return CostForecast(
            scans=len(scans),
            requests=sum(each.requests for _, each in costs),
            input_tokens=sum(each.input_tokens for _, each in costs),
            output_tokens=sum(each.output_tokens for _, each in costs),
            cost_usd=round(sum(each.cost_usd or 0 for _, each in costs), 6),
            unpriced=tuple(sorted({name for name, each in costs if each.cost_usd is None})),
        )

    def require_prices(self) -> None:
        for variant in self.reviewers_and_judge:
            if not variant.can_be_capped:
                raise BruntError(
                    f"--max-cost cannot be kept: the price of {variant.name}'s model is not known. "
                    f"{HOW_TO_KEEP_A_CAP}"
                )

    def runs_like_this(self) -> Iterator[BenchRun]:
        """The stored runs with the same label, set-up and cases, newest first."""

        def identity(manifest: RunManifest) -> object:
            setups = [
                each and (each.name, each.setup) for each in (*manifest.variants, manifest.judge)
            ]
            return manifest.label, manifest.repeats, manifest.jobs, setups, manifest.cases

        for run_id, manifest in self.store.manifests():
            if identity(manifest) == identity(self.manifest):
                yield self.store.load(run_id)

    def unfinished_run(self) -> str | None:
        """The run to take up. One that is older than a finished run was given up."""
        unfinished = takewhile(lambda run: run.remaining, self.runs_like_this())
        return next((run.id for run in unfinished if not self.store.is_locked(run.id)), None)

    def load_run(self, run_id: str | None, max_cost: float | None) -> BenchRun:
        """The stored run, or with no id an empty one. `max_cost` replaces its cap."""
        run = (
            self.store.load(run_id)
            if run_id
            else BenchRun(id="", manifest=self.manifest, attempts=())
        )
        cap = run.manifest.max_cost if max_cost is None else max_cost
        return run.model_copy(
            update={"manifest": run.manifest.model_copy(update={"max_cost": cap})}
        )

    @contextmanager
    def open_run(self, run_id: str | None, max_cost: float | None) -> Iterator[BenchRun]:
        """Locks the stored run, or with no id a new one. Refuses if the cap cannot cover it."""
        with ExitStack() as locks:
            if run_id:
                locks.enter_context(self.store.lock(run_id))
            run = self.load_run(run_id, max_cost)
            expected = self.forecast(run.remaining, run.awaiting_judge).cost_usd
            check_cap(expected, run.manifest.max_cost, run.charged_usd)
            if not run_id:
                run_id = self.store.new_id(datetime.now(UTC))
                locks.enter_context(self.store.lock(run_id))
            self.store.save(run_id, run.manifest)
            yield run.model_copy(update={"id": run_id})


def plan_run(
    workspace: Workspace,
    cases: Mapping[str, BenchCase],
    variants: Sequence[Variant],
    judge: Variant | None,
    *,
    label: str,
    repeats: int,
    jobs: int,
) -> RunPlan:
    """Checks and prices each case, and pins its commits. A case's key names it in errors."""
    stored = tuple(anyio.run(record_variant, workspace, each) for each in variants)
    pinned, estimates = [], {}
    for place, case in cases.items():
        try:
            check_repository(case, workspace.env)
            # Variants that ignore the same files share a change, and so its search index.
            changes: dict[tuple[str, ...], Change] = {}
            for variant in variants:
                job = workspace.job(case, variant)
                change = changes.setdefault(job.settings.ignore, job.change)
                check_case(case, change, by_meaning=judge is not None)
                estimates[variant.name, case.id] = estimate(replace(job, change=change))
        except BruntError as error:
            raise BruntError(f"{place}: {error}") from None
        listing = job.change.listing
        base = listing.base.commit or listing.base.git.empty_tree()
        pinned.append(case.model_copy(update={"base": base, "head": listing.head_commit}))
    if judge and not any(case.bugs for case in pinned):
        raise BruntError("There is no known bug to match by meaning. Give --cases that have bugs.")
    manifest = RunManifest(
        label=label,
        started_at=now(),
        repeats=repeats,
        jobs=jobs,
        max_cost=DEFAULT_CAP_USD,
        config=str(workspace.named_config) if workspace.named_config else None,
        variants=stored,
        judge=anyio.run(record_judge, judge) if judge else None,
        cases=tuple(pinned),
    )
    return RunPlan(workspace, variants, judge, manifest, estimates)


def plan_resumed_run(workspace: Workspace, run_id: str, old: RunManifest) -> RunPlan:
    """Refuses if the set-up has changed, so that one run never mixes two set-ups."""
    variants = [make_variant(workspace, each.name, each.overrides) for each in old.variants]
    judge = make_variant(workspace, old.judge.name, old.judge.overrides) if old.judge else None
    cases = {f"Case {case.id}": case for case in old.cases}
    plan = plan_run(
        workspace, cases, variants, judge, label=old.label, repeats=old.repeats, jobs=old.jobs
    )
    for then, current in zip(old.variants, plan.manifest.variants, strict=True):
        before, after = old.setup_of(then), plan.manifest.setup_of(current)
        for key in before | after:
            if before.get(key) != after.get(key):
                raise BruntError(
                    f"Run {run_id} cannot go on, as its set-up has changed: {key} was "
                    f"{before.get(key, 'unset')}, and is {after.get(key, 'unset')}. "
                    "Put that back, or start a new run."
                )
    return plan


def check_cap(expected: float, cap: float, spent: float) -> None:
    if expected and spent + expected > cap:
        so_far = f" on top of the {dollars(spent)} spent" if spent else ""
        raise BruntError(
            f"This would cost about {dollars(expected)}{so_far}, and the cap is {dollars(cap)}. "
            "Nothing was sent. Raise --max-cost, or use fewer cases or --runs."
        )


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def _estimate_judging(judge: Variant) -> Estimate:
    provider, tokens = judge.new_provider(), USUAL_JUDGE_TOKENS
    assert provider is not None
    return Estimate(
        provider=provider.name,
        model=provider.model,
        files=(),
        requests=1,
        input_tokens=tokens.input,
        output_tokens=tokens.output,
        cost_usd=price(provider, tokens),
    )
