"""The requests that a change needs, in the order to send them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from brunt.canary.hosts import risk
from brunt.canary.steering import unit_addresses_reviewer
from brunt.pipeline.job import Job
from brunt.providers.base import Request
from brunt.repo.rows import ChangedFile
from brunt.review.crossfile.facts import Fact, find_facts
from brunt.review.crossfile.outline import outline
from brunt.review.crossfile.search import shard
from brunt.review.packing import pack
from brunt.review.requests import Requests
from brunt.review.units import Unit, build_units, unit_size
from brunt.text import estimate_tokens

# Below this, the default cost cap is out of reach at any listed price.
_TOKENS_THAT_MAY_MEET_THE_CAP = 200_000


@dataclass(frozen=True)
class Plan:
    requests: Requests
    units: tuple[Unit, ...]
    batches: tuple[tuple[Unit, ...], ...]
    facts: tuple[Fact, ...]
    shards: tuple[tuple[Fact, ...], ...]
    summary: Request | None

    def request(self, parts: Sequence[Unit] | Sequence[Fact]) -> Request:
        build = self.requests.review if isinstance(parts[0], Unit) else self.requests.search
        return build(part.text for part in parts)

    @property
    def reviews(self) -> list[Request]:
        """The requests that look for bugs: one run's, before any is split."""
        return [*map(self.request, self.batches), *map(self.request, self.shards)]


def make_plan(job: Job) -> Plan:
    # Once more, as the change's gate knows the passwords that the change holds.
    guidelines = job.change.reader.mask_text(job.policy.guidelines.text)
    requests = Requests(job.policy.vectors, guidelines)
    files = [file for file in job.change.files if file.changed]
    live = [file for file in files if file.status != "deleted"]
    size = unit_size(live)
    units = [unit for file in live for unit in build_units(file, size)]
    # Text that talks to the reviewer must not be able to silence it about other files.
    alone = {unit for unit in units if unit_addresses_reviewer(unit)}
    batches = [(unit,) for unit in units if unit in alone] + pack(
        [unit for unit in units if unit not in alone],
        size,
        path=lambda unit: unit.file.path,
        tokens=lambda unit: estimate_tokens(unit.text),
    )
    batches.sort(key=_tokens, reverse=True)
    total = _tokens(units) * job.settings.runs
    if job.settings.max_cost is not None or total > _TOKENS_THAT_MAY_MEET_THE_CAP:
        batches.sort(key=lambda batch: max(map(risk, batch)), reverse=True)
    facts = [] if job.change.listing.kind == "audit" else find_facts(job.change)
    return Plan(
        requests=requests,
        units=tuple(units),
        batches=tuple(batches),
        facts=tuple(facts),
        shards=tuple(shard(facts, size)),
        summary=_summary(job, requests, files),
    )


def request_tokens(request: Request) -> int:
    return estimate_tokens(request.system + request.prompt + json.dumps(request.schema))


def _summary(job: Job, requests: Requests, files: Sequence[ChangedFile]) -> Request | None:
    is_change = job.change.listing.kind != "audit"
    return requests.summary(outline(files)) if files and is_change else None


def _tokens(units: Sequence[Unit]) -> int:
    return sum(estimate_tokens(unit.text) for unit in units)
