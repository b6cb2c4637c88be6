"""What a scan would send and cost, without sending anything."""

from collections import Counter
from typing import Literal

from brunt.canary.score import ROUND_SIZE
from brunt.pipeline.job import Job
from brunt.pipeline.ledger import Ledger
from brunt.pipeline.plan import Plan, make_plan, request_tokens
from brunt.providers.base import Tokens
from brunt.providers.budget import Budget, price
from brunt.report.model import RULES
from brunt.report.value import Value
from brunt.rules import skip_reason
from brunt.text import estimate_tokens

_OUTPUT_SHARE = 0.2  # an assumption; reasoning models can write far more


class PlannedFile(Value):
    path: str
    state: Literal["review", "skipped", "failed"]
    reason: str | None = None
    tokens: int = 0


class Estimate(Value):
    version: Literal[1] = 1
    dry_run: Literal[True] = True
    provider: str
    model: str | None
    files: tuple[PlannedFile, ...]
    other_files: tuple[str, ...] = ()
    """Files outside the review, of which a few lines go to the cross-file search."""
    guidelines: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = 0.0


def estimate(job: Job) -> Estimate:
    """As if nothing were cached. Verdicts and further canary rounds depend on the answers."""
    ledger = Ledger(job.change, runs=1)
    for file in job.change.files:
        if job.provider_name == RULES and (reason := skip_reason(file, job.vector_names)):
            ledger.skip(file.path, reason)
        ledger.cover(file.path, len(file.changed))
    plan = None if job.provider_name == RULES else make_plan(job)
    tokens: Counter[str] = Counter()
    for unit in plan.units if plan else ():
        tokens[unit.file.path] += estimate_tokens(unit.text)
    files = tuple(
        PlannedFile(
            path=entry.path,
            state="review" if entry.state == "reviewed" else entry.state,
            reason=entry.reason,
            tokens=tokens[entry.path],
        )
        for entry in ledger.entries()
    )
    model = job.provider.model if job.provider else None
    if plan is None:
        return Estimate(provider=job.provider_name, model=model, files=files, notes=job.notes)
    sizes = list(map(request_tokens, plan.reviews))
    canaries = ROUND_SIZE if job.settings.canaries is None else job.settings.canaries
    typical = sum(sizes) // len(sizes) if sizes else 0
    sizes = sizes * job.settings.runs + ([typical] * canaries if sizes else [])
    sizes += [request_tokens(plan.summary)] if plan.summary else []
    used = Tokens(sum(sizes), round(sum(sizes) * _OUTPUT_SHARE))
    quoted = {use.file.path for fact in plan.facts for use in fact.uses}
    cost = price(job.provider, used) if job.provider else None
    return Estimate(
        provider=job.provider_name,
        model=model,
        files=files,
        notes=(*job.notes, *_cap_warning(job, plan, cost)),
        other_files=tuple(sorted(quoted - tokens.keys())),
        guidelines=job.policy.guidelines.paths,
        requests=len(sizes),
        input_tokens=used.input,
        output_tokens=used.output,
        cost_usd=cost,
    )


def _cap_warning(job: Job, plan: Plan, cost: float | None) -> list[str]:
    """The last request must still find room for its worst case."""
    if not (job.provider and cost and plan.reviews):
        return []
    budget = Budget(job.provider, job.settings.max_cost)
    needed = cost + budget.worst_case(max(plan.reviews, key=request_tokens))
    if needed <= budget.cap:
        return []
    return [
        f"The ${budget.cap:g} cap is likely to stop this scan: each request reserves room for a "
        f"full answer. Raise --max-cost to ${needed:.2f} or more, or lower --max-tokens."
    ]
