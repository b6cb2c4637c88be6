"""The conversations that a change needs, in the order to start them."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from brunt.canary.hosts import risk
from brunt.canary.planter import Planter
from brunt.change.intent import commit_messages, tidy
from brunt.pipeline.job import Job
from brunt.providers.base import Request
from brunt.review.candidates import Candidate
from brunt.review.facts import find_facts
from brunt.review.outline import outline
from brunt.review.packs import Pack, make_packs
from brunt.review.requests import Brief, description_request
from brunt.review.units import build_units
from brunt.text import estimate_tokens, fair_share

# Below this, the default cost cap is out of reach at any listed price.
_TOKENS_THAT_MAY_MEET_THE_CAP = 200_000
_LARGEST_UNIT = 10_000  # tokens
_INTENT_CHARACTERS = 4_000
_SHORT_INTENT_CHARACTERS = 300


@dataclass(frozen=True)
class ScanPlan:
    packs: tuple[Pack, ...]
    briefs: Mapping[Pack, Brief]
    skipped: Mapping[str, str]  # paths that no selected vector covers, with that reason
    planter: Planter
    short_intent: str
    description: Request | None
    guidelines: tuple[str, ...]  # the files that are quoted
    notes: tuple[str, ...]


def make_plan(job: Job, leads: Sequence[Candidate] = ()) -> ScanPlan:
    change, vectors = job.change, job.policy.vectors
    is_audit = change.listing.kind == "audit"
    facts = [] if is_audit else find_facts(change)
    # A file that only moves has no line to review, but code that uses its old path may break.
    still_used = {fact.file for fact in facts if fact.uses}
    wanted = [file for file in change.files if file.path not in change.unread or file in still_used]
    files = {file: None for file in wanted if any(each.covers(file.path) for each in vectors)}
    size = job.settings.pack_tokens
    units = [unit for file in files for unit in build_units(file, min(size, _LARGEST_UNIT))]
    packs = sorted(make_packs(units, facts, leads, size), key=_tokens, reverse=True)
    total = sum(map(_tokens, packs)) * job.settings.runs
    if job.settings.max_cost is not None or total > _TOKENS_THAT_MAY_MEET_THE_CAP:
        packs.sort(key=lambda pack: max(map(risk, pack.units)), reverse=True)

    intent = _intent(job)
    short_intent = intent[:_SHORT_INTENT_CHARACTERS]
    paths = [d.path for d in change.listing.deltas if not change.reader.excluded(d.path)]
    brief = Brief(vectors, "", intent, () if is_audit else sorted(paths), job.settings.lookups)
    quoted = {pack: job.policy.guidelines.quote([f.path for f in pack.files]) for pack in packs}
    # Masked again here, because only the reader knows the passwords that the change holds.
    masked = {text: change.reader.mask_text(text) for text in {q.text for q in quoted.values()}}
    edited = [file for file in files if file.changed and not is_audit]
    return ScanPlan(
        packs=tuple(packs),
        briefs={pack: replace(brief, guidelines=masked[quoted[pack].text]) for pack in packs},
        skipped={f.path: "outside the `paths` of every vector" for f in wanted if f not in files},
        # With the paths, so that a team which pins its seed does not always get the same canary.
        planter=Planter(job.policy.canaries, f"{job.seed} {paths}", change.listing.head.files),
        short_intent=short_intent,
        description=description_request(outline(edited), short_intent) if edited else None,
        guidelines=tuple(dict.fromkeys(p for each in quoted.values() for p in each.paths if p)),
        notes=tuple(dict.fromkeys(note for each in quoted.values() for note in each.notes)),
    )


def request_tokens(request: Request) -> int:
    return estimate_tokens(request.system + request.prompt + json.dumps(request.schema))


def _intent(job: Job) -> str:
    """What the user typed is sent even where the settings send no other intent."""
    texts = [job.target.intent]
    if job.settings.intent:
        texts += [job.target.pull_request_text, *commit_messages(job.change.listing)]
    masked = [job.change.reader.mask_text(text) for text in dict.fromkeys(map(tidy, texts)) if text]
    share = fair_share(list(map(len, masked)), _INTENT_CHARACTERS)
    return "\n".join(text if len(text) <= share else f"{text[:share]} [cut]" for text in masked)


def _tokens(pack: Pack) -> int:
    return sum(unit.tokens for unit in pack.units)
