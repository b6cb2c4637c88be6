"""What a scan would send and cost, without sending anything."""

from collections import Counter
from typing import Literal

from brunt.pipeline.canary_test import extra_requests
from brunt.pipeline.job import Job
from brunt.pipeline.ledger import Ledger
from brunt.pipeline.plan import make_plan, request_tokens
from brunt.providers.base import Request, Tokens
from brunt.providers.budget import Budget, price
from brunt.report.model import RULES
from brunt.report.value import Value
from brunt.review.requests import review_request
from brunt.rules import skip_reason

# Assumptions, near the means in BENCHMARK.md. Reasoning models can write far more.
_OUTPUT_SHARE = 0.2  # of a request's new tokens
_LOOKUP_TOKENS = 4_300  # in a round
_CANARY_TOKENS = 200  # in a conversation
_SHORT_REQUEST_TOKENS = 1_000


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
    """Files outside the review, of which facts quote a few lines. Look-ups may add any other."""
    lookups: int = 0
    """Rounds of look-ups. The figures assume that every conversation uses them all."""
    lookup_tokens: int = 0
    """The part of `input_tokens` that is due to them."""
    sends_intent: bool = False
    guidelines: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = 0.0


def estimate(job: Job) -> Estimate:
    """As if nothing were cached. The summary pass and further canaries depend on the answers."""
    ledger = Ledger(job.change, runs=1)
    plan = None if job.provider_name == RULES else make_plan(job)
    for file in job.change.files:
        reason = plan.skipped.get(file.path) if plan else skip_reason(file, job.vector_names)
        if reason:
            ledger.skip(file.path, reason)
        ledger.cover(file.path, file.changed or [0], 0)
    tokens: Counter[str] = Counter()
    for unit in (unit for pack in plan.packs for unit in pack.units) if plan else ():
        tokens[unit.file.path] += unit.tokens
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
    settings = job.settings
    reviews = [review_request(pack, plan.briefs[pack]) for pack in plan.packs]
    planted = _CANARY_TOKENS * (settings.canaries != 0)
    firsts = [request_tokens(request) + planted for request in reviews] * settings.runs
    later = [n + _LOOKUP_TOKENS * turn for n in firsts for turn in range(1, settings.lookups + 1)]
    short = [_SHORT_REQUEST_TOKENS] * extra_requests(len(firsts), settings.canaries)
    short += [request_tokens(plan.description)] if plan.description else []
    sizes = [*firsts, *later, *short]
    new = sum(firsts) + sum(short) + _LOOKUP_TOKENS * len(later)
    used = Tokens(sum(sizes), round(new * _OUTPUT_SHARE), cache_read=sum(sizes) - new)
    quoted = {file.path for pack in plan.packs for file in pack.shown}
    cost = price(job.provider, used) if job.provider else None
    return Estimate(
        provider=job.provider_name,
        model=model,
        files=files,
        notes=(*job.notes, *plan.notes, *_cap_warning(job, reviews, cost)),
        other_files=tuple(sorted(quoted - tokens.keys())),
        guidelines=plan.guidelines,
        lookups=settings.lookups,
        lookup_tokens=sum(later),
        sends_intent=bool(plan.short_intent),
        requests=len(sizes),
        input_tokens=used.input,
        output_tokens=used.output,
        cost_usd=cost,
    )


def _cap_warning(job: Job, reviews: list[Request], cost: float | None) -> list[str]:
    """The last request must still find room for its worst case."""
    if not (job.provider and cost and reviews):
        return []
    budget = Budget(job.provider, job.settings.max_cost)
    needed = cost + budget.worst_case(max(reviews, key=request_tokens))
    if needed <= budget.cap:
        return []
    return [
        f"The ${budget.cap:g} cap is likely to stop this scan: each request reserves room for a "
        f"full answer. Raise --max-cost to ${needed:.2f} or more, or lower --max-tokens."
    ]
