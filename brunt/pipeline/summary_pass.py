"""Asks for the summary pass's verdicts and the change's description. Neither can fail a scan."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from brunt.canary.planted import CaughtBug, without_mentions
from brunt.concurrency import gather
from brunt.pipeline.job import Job
from brunt.pipeline.plan import ScanPlan
from brunt.pipeline.review_cache import ReviewCache
from brunt.providers.base import Fault
from brunt.providers.client import Client, RequestFailed
from brunt.providers.retry import Tries
from brunt.review.answers import Description, Verdict, Verdicts
from brunt.review.candidates import Candidate
from brunt.review.requests import summary_request
from brunt.review.summary import Batch, batches, describe, summary_text
from brunt.text import one_line
from brunt.vectors import Severity, rank

_LAST = 1 << 30  # a priority
_VOID = "The summary pass did not keep a planted bug, so its dismissals are void."


@dataclass(frozen=True)
class JudgedFindings:
    candidates: Sequence[Candidate]
    notes: tuple[str, ...] = ()
    failure: str | None = None


class _CheckedVerdicts(Verdicts):
    is_void: bool = False


class SummaryPass:
    def __init__(self, job: Job, plan: ScanPlan, client: Client, cache: ReviewCache) -> None:
        self._job, self._plan, self._client, self._cache = job, plan, client, cache
        self._gate: Severity = "high" if job.settings.fail_on == "never" else job.settings.fail_on

    async def describe(self) -> str:
        """This has a request of its own, as the others show canaries that it must not describe."""
        if (request := self._plan.description) is None:
            return ""
        ask = partial(self._client.ask, request, Description, priority=_LAST, tries=Tries(2))
        try:
            return one_line((await self._cache.answer(request, Description, ask)).summary, 600)
        except RequestFailed:
            return ""

    async def judge(
        self, candidates: Sequence[Candidate], caught: CaughtBug | None
    ) -> JudgedFindings:
        parts = batches(candidates, self._job.change.files)
        return _joined(await gather(partial(self._judge, batch, caught) for batch in parts))

    async def _judge_in_turn(
        self, parts: Sequence[Batch], caught: CaughtBug | None
    ) -> JudgedFindings:
        """Stops at the first failure, so that endless answers are not paid for in every part."""
        results: list[JudgedFindings] = []
        for part in parts:
            has_failed = any(each.failure for each in results)
            results.append(
                JudgedFindings(part.candidates) if has_failed else await self._judge(part, caught)
            )
        return _joined(results)

    async def _judge(self, batch: Batch, caught: CaughtBug | None) -> JudgedFindings:
        text = summary_text(batch.sections, list(map(describe, batch.candidates)))
        # The canary and the intent differ from push to push, so the key has neither.
        key = summary_request(
            text, self._job.policy.vectors, f"{self._gate} {bool(caught)}", self._gate
        )
        try:
            answer = await self._cache.answer(
                key, _CheckedVerdicts, partial(self._ask, batch, caught)
            )
        except RequestFailed as failure:
            if failure.fault in (Fault.CUT_OFF, Fault.TOO_LONG) and batch.halves():
                return await self._judge_in_turn(batch.halves(), caught)
            return JudgedFindings(batch.candidates, failure=str(failure))
        return JudgedFindings(batch.apply(answer.verdicts, self._gate), (_VOID,) * answer.is_void)

    async def _ask(self, batch: Batch, caught: CaughtBug | None) -> _CheckedVerdicts:
        """The verdicts that count, numbered as if no canary had been among the findings."""
        sections, findings = batch.sections, list(map(describe, batch.candidates))
        real: list[int] = list(range(1, len(findings) + 1))
        if caught:
            place = random.Random(self._job.seed).randint(0, len(findings))
            sections.append(caught.code)
            findings.insert(place, caught.finding)
            real.insert(place, 0)
        text = summary_text(sections, findings)
        request = summary_request(
            text, self._job.policy.vectors, self._plan.short_intent, self._gate
        )
        answer = await self._client.ask(request, Verdicts, splittable=bool(batch.halves()))
        numbers = dict(enumerate(real, 1))
        verdicts = [
            _without_canary(each, numbers, caught) for each in answer.verdicts if each.id in numbers
        ]
        on_canary = [each for each in verdicts if each.id == 0]
        verdicts = [each for each in verdicts if each.id != 0]
        if caught and (not on_canary or any(each.action != "keep" for each in on_canary)):
            void = [
                v for v in verdicts if v.action == "dismiss" or self._takes_below_gate(v, batch)
            ]
            return _CheckedVerdicts(
                verdicts=tuple(v for v in verdicts if v not in void), is_void=bool(void)
            )
        # It lowered the canary, so it may take nothing below the gate. That needs no note, as
        # a sound model may rate a function that nothing calls lower.
        if any(each.takes_below("high") for each in on_canary):
            verdicts = [each for each in verdicts if not self._takes_below_gate(each, batch)]
        return _CheckedVerdicts(verdicts=tuple(verdicts))

    def _takes_below_gate(self, verdict: Verdict, batch: Batch) -> bool:
        severity = batch.candidates[verdict.id - 1].severity
        return rank(severity) >= rank(self._gate) and verdict.takes_below(self._gate)


def _joined(results: Sequence[JudgedFindings]) -> JudgedFindings:
    return JudgedFindings(
        [candidate for each in results for candidate in each.candidates],
        tuple({note for each in results for note in each.notes}),
        next((each.failure for each in results if each.failure), None),
    )


def _without_canary(verdict: Verdict, numbers: dict[int, int], caught: CaughtBug | None) -> Verdict:
    real = {
        "id": numbers[verdict.id],
        "duplicate_of": numbers.get(verdict.duplicate_of or 0),
        "reason": without_mentions(verdict.reason, [caught.function] if caught else []),
    }
    return verdict.model_copy(update=real)
