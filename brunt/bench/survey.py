"""Looks at every case before anything is sent: pins its commits, checks its labels, prices it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from brunt.bench.records import Bug, Case
from brunt.bench.workspace import Variant, Workspace
from brunt.change.load import Change
from brunt.errors import BruntError
from brunt.pipeline.estimate import Estimate, estimate
from brunt.pipeline.job import Target, list_target
from brunt.repo.git import Git
from brunt.report.value import Value


class Forecast(Value):
    scans: int
    requests: int
    input_tokens: int
    output_tokens: int
    cost_usd: float
    """Of the variants whose price is known."""
    unpriced: tuple[str, ...]


@dataclass(frozen=True)
class Survey:
    cases: tuple[Case, ...]  # with commit ids for base and head
    estimates: Mapping[tuple[str, str], Estimate]  # of one scan, by variant and case

    def forecast(self, scans: Iterable[tuple[str, str]]) -> Forecast:
        planned = [(variant, self.estimates[variant, case]) for variant, case in scans]
        return Forecast(
            scans=len(planned),
            requests=sum(each.requests for _, each in planned),
            input_tokens=sum(each.input_tokens for _, each in planned),
            output_tokens=sum(each.output_tokens for _, each in planned),
            cost_usd=round(sum(each.cost_usd or 0 for _, each in planned), 6),
            unpriced=tuple(sorted({name for name, each in planned if each.cost_usd is None})),
        )


def range_case(spec: str, folder: Path, env: Mapping[str, str]) -> Case:
    listing = list_target(Target(folder, spec), env)
    if listing.kind != "range" or listing.head_commit is None:
        raise BruntError(f"A run needs commits, which cannot change under it. Give {spec}..HEAD.")
    git = listing.head.git
    base = listing.base.commit or git.empty_tree()
    return Case(id=spec, repo=str(git.root), base=base, head=listing.head_commit, bugs=None)


def survey(workspace: Workspace, cases: Mapping[str, Case], variants: Sequence[Variant]) -> Survey:
    """`cases` are keyed by the place that an error should name."""
    pinned, estimates = [], {}
    for place, case in cases.items():
        try:
            _check_repository(case, workspace.env)
            for variant in variants:
                job = workspace.job(case, variant)
                estimates[variant.name, case.id] = estimate(job)
            _check(case, job.change)
        except BruntError as error:
            raise BruntError(f"{place}: {error}") from None
        listing = job.change.listing
        base = listing.base.commit or listing.base.git.empty_tree()
        pinned.append(case.model_copy(update={"base": base, "head": listing.head_commit}))
    return Survey(tuple(pinned), estimates)


def _check_repository(case: Case, env: Mapping[str, str]) -> None:
    try:
        Git.discover(Path(case.repo), env)
    except BruntError:
        raise BruntError(
            f"git can open no checkout at {case.repo}. Check 'repo': a relative path starts at "
            "the cases file's folder."
        ) from None


def _check(case: Case, change: Change) -> None:
    if not change.listing.deltas:
        raise BruntError(
            "the head adds nothing to the base, so there is nothing to review. "
            "The base comes first, and is the older commit."
        )
    for bug in case.bugs or ():
        _check_label(bug, change)


def _check_label(bug: Bug, change: Change) -> None:
    """A label that no finding can match would pass for a miss."""
    listing = change.listing
    changed = {delta.path: delta for delta in listing.deltas}
    if bug.path not in changed and bug.path not in listing.head.files:
        close = get_close_matches(bug.path, changed, n=1, cutoff=0.4)
        raise BruntError(
            f"the head has no file '{bug.path}'. Give the path from the top of the repository"
            + (f", such as '{close[0]}'." if close else ".")
        )
    if (unread := change.unread.get(bug.path)) and unread.state == "skipped":
        raise BruntError(
            f"no scan reviews {bug.path} ({unread.reason}), so no finding can match its bug. "
            "Label a file that is reviewed, or drop the case."
        )
    for file in change.files:
        if file.path == bug.path and bug.lines[0] > (last := file.rows[-1].number):
            raise BruntError(
                f"a bug starts at line {bug.lines[0]}, but {bug.path} ends at line {last}. "
                "Count lines as they are at the head."
            )
