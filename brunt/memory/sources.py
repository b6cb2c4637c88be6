"""Where a scan's memory comes from, other than a pull request: the cache, or a report."""

import json
from hashlib import sha256
from pathlib import Path

from brunt.change.base import current_branch
from brunt.change.listing import Listing, head_overlay
from brunt.errors import BruntError
from brunt.memory.stored import Memory, memory_of
from brunt.policy.trust import TrustedFiles
from brunt.report.model import Report, load_report
from brunt.text import one_line

_REMEDY = "Give --previous a JSON report of an earlier scan of this branch, or leave it out."


def branch_of(listing: Listing) -> str | None:
    is_anonymous = listing.kind == "patch" or listing.head_commit is None
    return None if is_anonymous else current_branch(listing.head.git, listing.head_commit or "")


def cache_key(listing: Listing, branch: str | None, *setup: object) -> str | None:
    """None for a patch: nothing says which earlier patch it continues."""
    if listing.kind == "patch":
        return None
    kind = "range" if listing.kind == "working-tree" else listing.kind
    parts = ["memory", str(listing.head.git.root), kind, branch or listing.label, *setup]
    return sha256(json.dumps(parts).encode()).hexdigest()


def read_previous(file: Path, listing: Listing, branch: str | None, trust: TrustedFiles) -> Memory:
    touched = head_overlay([delta for delta in listing.deltas if not delta.untracked])
    if listing.kind != "audit" and any(path in touched for path in trust.spellings(file)):
        raise BruntError(
            f"The change itself adds or edits {file}, so it cannot be believed. "
            "Keep the report out of git."
        )
    report = load_report(file)
    if why := _why_foreign(report, listing, branch):
        raise BruntError(f"{file} is a report of {why}. {_REMEDY}")
    return memory_of(report)


def _why_foreign(report: Report, listing: Listing, branch: str | None) -> str | None:
    scan, git = report.scan, listing.head.git
    if (scan.input == "audit") != (listing.kind == "audit"):
        return "an audit" if scan.input == "audit" else "a change, not of an audit"
    # After a rebase, a fresh clone has the earlier base but not the earlier head.
    base, head = (each and git.resolve(each) for each in (scan.base_commit, scan.head_commit))
    is_shallow = git.line("rev-parse", "--is-shallow-repository") == "true"
    if scan.base_commit and listing.head_commit and not (base or head or is_shallow):
        return "another repository: this one has none of its commits"
    if branch and scan.branch not in (None, branch):
        continues = head and git.line("merge-base", head, listing.head_commit or head) == head
        return None if continues else f"the branch {one_line(scan.branch or '', 100)}"
    return None
