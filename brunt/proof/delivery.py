"""After the trials: saves tests and patches, applies or proposes fixes, and amends the report."""

import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from brunt.errors import BruntError
from brunt.proof.folders import inside
from brunt.proof.project import Project
from brunt.proof.prover import Case
from brunt.proof.working_tree import apply_patches
from brunt.providers.cache import default_cache_path
from brunt.report.model import Report, Stage
from brunt.report.proof import Proof
from brunt.text import count, one_line

STAGE = "proof"


def accepted(cases: Sequence[Case]) -> list[Case]:
    return [case for case in cases if case.proof.fix and case.proof.fix.status == "saved"]


def new_folder(project: Project) -> Path:
    """For this scan's tests and patches, outside the working tree."""
    parent = default_cache_path(project.env).with_name("proofs")
    parent.mkdir(parents=True, exist_ok=True)
    return Path(tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-"), dir=parent))


def save(cases: Sequence[Case], folder: Path) -> None:
    """Tests go under their paths in the project. Patches are numbered in the order they apply."""
    numbers = {case.name: number for number, case in enumerate(accepted(cases), 1)}
    for case in cases:
        if test := case.proof.test:
            place = _write(folder, test.path, test.code.encode())
            case.note(test=test.model_copy(update={"saved_to": place}))
        if case.patch and case.patch.after:
            lead = f"{numbers[case.name]:03}" if case.name in numbers else "unchecked"
            place = _write(folder, f"{lead}-{case.name}.patch", case.patch.as_diff())
            note_fix(case, saved_to=place)


def apply(project: Project, cases: Sequence[Case]) -> None:
    patches = [case.patch for case in cases if case.patch]
    reasons = apply_patches(project, patches)
    for number, (case, patch) in enumerate(zip(cases, patches, strict=True)):
        # A case with an empty patch is fixed by those before it.
        why_not = reasons[number] if patch.after else next(filter(None, reasons[:number]), None)
        assert case.proof.fix
        if why_not:
            note_fix(case, reason=f"{case.proof.fix.reason}; not applied, as {why_not}")
        else:
            note_fix(case, status="applied")


def note_fix(case: Case, **fields: Any) -> None:
    assert case.proof.fix
    case.note(fix=case.proof.fix.model_copy(update=fields))


def amended(
    report: Report, cases: Sequence[Case], faults: Sequence[str], *, only_proven: bool
) -> Report:
    """With each finding's proof. Work that could not be done makes the scan incomplete."""
    faults = [*faults, *(case.fault for case in cases if case.fault)]
    untried = [case for case in cases if case.finding.gates and not case.proof.attempted]
    if only_proven and untried:
        places = ", ".join(f"{case.finding.path}:{case.finding.line}" for case in untried)
        lead = f"--only-proven cannot judge {count(len(untried), 'finding')} that had no trial"
        faults.append(f"{lead} ({one_line(places)})")
    tried = {case.finding.fingerprint for case in cases}
    findings = [finding for finding in report.findings if finding.fingerprint not in tried]
    for case in cases:
        gates = case.finding.gates and (case.proof.status == "proven" or not only_proven)
        findings.append(
            case.finding.model_copy(update={"proof": _told(case.proof), "gates": gates})
        )
    notes = list(report.notes)
    if lifted := sum(each.gates for each in report.findings) - sum(each.gates for each in findings):
        notes.append(
            f"Without --only-proven, {count(lifted, 'unproven finding')} would have gated."
        )
    findings.sort(key=lambda finding: not finding.gates)
    stages = [stage for stage in report.stages if stage.name != STAGE]
    faults[:0] = [stage.reason for stage in report.stages if stage.name == STAGE and stage.reason]
    if not faults:
        stages.append(Stage(name=STAGE, state="done"))
    update = {"findings": tuple(findings), "stages": tuple(stages), "notes": tuple(notes)}
    report = report.model_copy(update=update)
    return report.with_failed_stage(STAGE, "; ".join(dict.fromkeys(faults))) if faults else report


def _told(proof: Proof) -> Proof:
    """Every format shows the reason, so it tells of the fix too."""
    if proof.fix is None or proof.fix.status == "unchecked":
        return proof
    reason = f"{proof.reason}. Fix {proof.fix.status}: {proof.fix.reason}"
    return proof.model_copy(update={"reason": reason})


def _write(folder: Path, path: str, data: bytes) -> str:
    place = inside(folder, path)
    if place is None:
        raise BruntError(f"{one_line(str(folder / path))} lies behind a symlink")
    place.parent.mkdir(parents=True, exist_ok=True)
    place.write_bytes(data)
    return str(place)
