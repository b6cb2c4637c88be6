"""Has a model, the judge, say which known bugs each finding describes."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal, Self

from pydantic import model_validator

from brunt.bench.records import BugJudgement, KnownBug, StoredFinding
from brunt.change.load import Change
from brunt.errors import BruntError
from brunt.providers.base import Request, Tokens
from brunt.providers.client import Client, RequestFailed
from brunt.repo.masking import Masker
from brunt.repo.rows import ChangedFile
from brunt.report.value import Value
from brunt.review.answers import object_schema
from brunt.review.gutter import quote_text, render_rows
from brunt.text import visible

JUDGE_PROMPT = Path(__file__).with_name("prompts") / "judge.md"
USUAL_JUDGE_TOKENS = Tokens(6000, 600)  # of one request, assumed in estimates

_ROWS_AROUND = 8  # each changed row and each finding
_MOST_ROWS = 1500  # in a request
_NUMBER = {"type": "integer"}
_ITEM = {
    "finding": _NUMBER,
    "reason": {"type": "string"},
    "known": _NUMBER,
    "also": {"type": "array", "items": _NUMBER},
    "verdict": {"type": "string", "enum": ["real", "trivial", "false"]},
}
_SCHEMA = object_schema({"judgements": {"type": "array", "items": object_schema(_ITEM)}})


class _JudgeItem(Value):
    """Findings and bugs are numbered from 1, and bug 0 means none."""

    finding: int
    reason: str = ""
    known: int
    also: tuple[int, ...] = ()
    verdict: Literal["real", "trivial", "false"]

    def judgement(self) -> BugJudgement:
        bugs = tuple(number - 1 for number in dict.fromkeys((self.known, *self.also)) if number)
        return BugJudgement(bugs=bugs, verdict=self.verdict, reason=self.reason)


async def judge_findings(
    client: Client, bugs: Sequence[KnownBug], findings: Sequence[StoredFinding], change: Change
) -> list[StoredFinding]:
    """The findings with their judgements. Raises BruntError if the judge gives no usable answer.

    An empty list is a valid answer, as in every schema. It leaves the findings without judgements.
    """

    class JudgeAnswer(Value):
        judgements: list[_JudgeItem]

        @model_validator(mode="after")
        def _fits_the_request(self) -> Self:
            judged = sorted(item.finding for item in self.judgements)
            if judged and judged != list(range(1, len(findings) + 1)):
                raise ValueError(f"judge each of findings 1 to {len(findings)} once")
            if any(not 0 <= n <= len(bugs) for i in self.judgements for n in (i.known, *i.also)):
                raise ValueError(f"a known bug's number is from 0 to {len(bugs)}")
            return self

    request = _request(bugs, findings, change, client.provider.options.env)
    try:
        answer = await client.ask(request, JudgeAnswer)
    except RequestFailed as failure:
        raise BruntError(f"the judge could not match the findings: {failure}") from None
    given = {item.finding: item.judgement() for item in answer.judgements}
    return [f.model_copy(update={"judgement": given.get(n)}) for n, f in enumerate(findings, 1)]


def _request(
    bugs: Sequence[KnownBug],
    findings: Sequence[StoredFinding],
    change: Change,
    env: Mapping[str, str],
) -> Request:
    mask = Masker(env).mask_text
    parts = ["Known bugs:"]
    for number, bug in enumerate(bugs, 1):
        text = quote_text(mask(bug.summary))
        parts.append(f"{number}. {visible(bug.path)}:{bug.lines[0]}\n{text}")
    parts.append("Findings:")
    lines: dict[str, list[int]] = {}
    for number, finding in enumerate(findings, 1):
        text = quote_text(mask(f"{finding.title}\n{finding.explanation}".strip()))
        parts.append(f"{number}. {visible(finding.path)}:{finding.line}\n{text}")
        lines.setdefault(finding.path, []).append(finding.line)
    files = [file for file in change.files if file.path in lines and file.path not in change.unread]
    parts.append("The diff of their files:")
    parts += [_diff(file, lines[file.path], _MOST_ROWS // len(files)) for file in files]
    return Request(JUDGE_PROMPT.read_text("utf-8"), "\n\n".join(parts), _SCHEMA)


def _diff(file: ChangedFile, lines: Sequence[int], most_rows: int) -> str:
    """Of a long diff, the rows that are nearest to the findings on `lines`."""
    distances = [min(abs(row.number - line) for line in lines) for row in file.rows]
    centres = [*file.changed, *(index for index, far in enumerate(distances) if not far)]
    near = {index + step for index in centres for step in range(-_ROWS_AROUND, _ROWS_AROUND + 1)}
    shown = sorted(near.intersection(range(len(file.rows))), key=lambda i: (distances[i], i))
    return render_rows(file, sorted(shown[:most_rows]))
