"""The baseline: findings that a team has accepted, in a file to commit."""

from collections import Counter
from collections.abc import Container, Sequence
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from brunt.errors import BruntError
from brunt.repo.rows import ChangedFile
from brunt.report.model import Finding
from brunt.report.value import first_problem
from brunt.review.fingerprint import places_of
from brunt.text import decode, one_line


class Accepted(BaseModel):
    # What people add to an entry, such as a reason, is kept when the file is written again.
    model_config = ConfigDict(frozen=True, extra="allow", defer_build=True)

    fingerprint: str
    path: str = ""
    vector: str = ""
    kind: str = ""
    title: str = ""


class Baseline(BaseModel):
    model_config = ConfigDict(frozen=True, extra="allow", defer_build=True)

    version: Literal[1]
    accepted: tuple[Accepted, ...]

    @property
    def places(self) -> set[str]:
        return {_place(entry.fingerprint) for entry in self.accepted}

    def covered(self, findings: Sequence[Finding]) -> set[str]:
        """The fingerprints of the findings that were accepted.

        A finding alone at its place matches an entry of any kind, since models name kinds
        loosely. Where several share a place, each needs an entry of its own kind.
        """
        kinds = {(_place(entry.fingerprint), entry.kind) for entry in self.accepted}
        places = self.places
        sharing = Counter(_place(finding.fingerprint) for finding in findings)
        return {
            finding.fingerprint
            for finding in findings
            for place in [_place(finding.fingerprint)]
            if (place, finding.kind) in kinds or (place in places and sharing[place] == 1)
        }

    def accepting(
        self,
        findings: Sequence[Finding],
        whole: Sequence[ChangedFile],
        only: Sequence[Finding] = (),
    ) -> "Baseline":
        """With these findings added, less the entries whose code is gone from the `whole` files.

        An entry stays even if this scan did not report it, because the next scan may.
        """
        known = self.covered(findings)
        standing = {_place(finding.fingerprint) for finding in findings}
        files = {file.path: file for file in whole}
        for path, vector in sorted({(entry.path, entry.vector) for entry in self.accepted}):
            if file := files.get(path):
                standing.update(*(places_of(file, row, vector) for row in range(len(file.rows))))
        entries = [
            entry
            for entry in self.accepted
            if not (entry.vector and entry.path in files) or _place(entry.fingerprint) in standing
        ]
        entries += [
            Accepted(**finding.model_dump(include=set(Accepted.model_fields)))
            for finding in dict.fromkeys(only) or findings
            if finding.fingerprint not in known
        ]
        entries.sort(key=lambda entry: (entry.path, entry.fingerprint))
        return self.model_copy(update={"accepted": tuple(entries)})

    def within(self, paths: Container[str]) -> "Baseline":
        """Less the entries of files that are not among these."""
        kept = (entry for entry in self.accepted if not entry.path or entry.path in paths)
        return self.model_copy(update={"accepted": tuple(kept)})


def finding_with_id(given: str, findings: Sequence[Finding]) -> Finding:
    """An id is the start of a fingerprint, with the kind after a colon where there is one."""
    start, _, kind = given.strip().lower().partition(":")
    matches = {
        each.fingerprint: each
        for each in reversed(findings)
        if any(name.startswith(start) for name in (each.fingerprint, each.lasting_id))
        if start and kind in ("", each.kind, each.fingerprint.partition(":")[2])
    }
    exact = [each for each in matches.values() if given in (each.short_id, each.fingerprint)]
    if len(exact or matches) == 1:
        return next(iter(exact or matches.values()))
    listed = ", ".join(each.short_id for each in list(matches.values() or findings)[:10])
    cause = "Several findings have" if matches else "No finding has"
    remedy = f"Give one of {listed}." if listed else "The report has no findings."
    raise BruntError(f"{cause} the id '{one_line(given, 60)}'. {remedy}")


def parse_baseline(data: bytes | None, origin: str) -> Baseline:
    if data is None:
        return Baseline(version=1, accepted=())
    try:
        return Baseline.model_validate_json(decode(data))
    except ValidationError as error:
        cause = first_problem(error)
        raise BruntError(
            f"{origin} is not a baseline that this brunt can read ({cause}). It must be UTF-8 "
            "JSON: mend it, pass --no-baseline, or delete it and run `brunt baseline`."
        ) from None


def _place(fingerprint: str) -> str:
    return fingerprint.strip().lower().partition(":")[0]
