"""A scan's memory, and its packed form for reports and comments. This is stored."""

import base64
import json
import zlib
from collections.abc import Iterable, Mapping, Sequence
from hashlib import sha256
from typing import Literal, NamedTuple, TypeVar

from brunt.report.model import Canaries, Finding, Report
from brunt.report.value import Value
from brunt.review.answers import Lookup
from brunt.vectors import Severity

Shape = TypeVar("Shape", bound=Value)

_MOST_DORMANT = 200
_MOST_BYTES = 64 * 2**20  # once unpacked


class ReviewedPack(Value):
    """A pack that needs no new review while its look-ups give the same results."""

    lookups: tuple[tuple[Lookup, ...], ...] = ()
    read: tuple[str, ...] = ()  # the files of which the reviewer saw lines
    results: str = ""  # a hash of what the look-ups gave


class Dismissal(NamedTuple):
    """A person's reply that sets a finding aside."""

    fingerprint: str
    kind: str
    severity: Severity
    who: str
    reason: str


class Memory(Value):
    version: Literal[1] = 1
    findings: tuple[Finding, ...] = ()  # suppressed ones too, as the policy may change
    dormant: tuple[Finding, ...] = ()  # the last scan did not cover their code; a wider one may
    reviews: Mapping[str, ReviewedPack] = {}  # by pack; what they found is in `findings`
    canaries: Canaries = Canaries()  # the test that their reviewer passed

    @property
    def all_findings(self) -> list[Finding]:
        """The findings and the dormant findings, each id once."""
        known = {each.lasting_id for each in self.findings}
        return [*self.findings, *(each for each in self.dormant if each.lasting_id not in known)]


class _ReportMemory(Value):
    """The part of a scan's memory that the report's other fields do not hold."""

    version: Literal[1] = 1
    seal: str  # a hash of the report's findings
    reviews: Mapping[str, ReviewedPack]
    dormant: tuple[Finding, ...] = ()


def memory_of(report: Report) -> Memory:
    suppressed = [Finding(**{**dict(each), "gates": each.would_gate}) for each in report.suppressed]
    findings = [*report.findings, *suppressed]
    stored = decode_stored(report.memory, _ReportMemory)
    # A remembered pack is not sent again, so it counts only if no finding was edited out.
    reviews = stored.reviews if stored and stored.seal == _seal(findings) else {}
    if report.status == "untrusted":
        findings = [each for each in findings if each.fingerprint in (report.still_open or ())]
    return Memory(
        findings=tuple(each.model_copy(update={"proof": None}) for each in findings),
        dormant=stored.dormant if stored else (),
        reviews=reviews,
        canaries=report.canaries,
    )


def merge_memories(first: Memory | None, second: Memory | None) -> Memory | None:
    if first is None or second is None:
        return first or second
    findings = {each.lasting_id: each for each in (*second.findings, *first.findings)}
    dormant = {each.lasting_id: each for each in (*second.dormant, *first.dormant)}
    both = {"findings": tuple(findings.values()), "dormant": tuple(dormant.values())}
    return first.model_copy(update=both)


def with_memory(
    report: Report, reviews: Mapping[str, ReviewedPack], dormant: Sequence[Finding]
) -> Report:
    if not (reviews or dormant):
        return report
    stored = _ReportMemory(
        seal=_seal([*report.findings, *report.suppressed]),
        reviews=dict(sorted(reviews.items())),
        dormant=tuple(dormant[:_MOST_DORMANT]),
    )
    return report.model_copy(update={"memory": encode_stored(stored)})


def encode_stored(value: Value) -> str:
    return base64.b64encode(zlib.compress(value.model_dump_json().encode(), 9)).decode()


def decode_stored(text: str, shape: type[Shape]) -> Shape | None:
    """None if it is damaged, or of a later version."""
    try:
        data = zlib.decompressobj().decompress(base64.b64decode(text), _MOST_BYTES)
        return shape.model_validate_json(data)
    except (ValueError, zlib.error):
        return None


def _seal(findings: Iterable[Finding]) -> str:
    listed = sorted((each.fingerprint, each.severity) for each in findings)
    return sha256(json.dumps(listed).encode()).hexdigest()[:20]
