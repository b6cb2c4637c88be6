"""GitHub closes every open alert that an upload lacks. These refuse one that did not recheck it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NoReturn
from urllib.parse import quote

from brunt.change.load import EMPTY
from brunt.errors import BruntError
from brunt.forges.api import Shape, unless_denied
from brunt.forges.forge import Commit, Sha
from brunt.forges.github.client import GitHub
from brunt.repo.filetypes import WITHHELD
from brunt.report.sarif import TOOL, RunFacts
from brunt.report.value import Value
from brunt.rules import NO_RULE
from brunt.text import count

# A file skipped for such a reason still had every check that could have raised an alert in it.
_READ_ALL_THE_SAME = (WITHHELD, NO_RULE, EMPTY)


@dataclass(frozen=True)
class Analysis:
    packed: bytes  # the SARIF file, gzipped
    category: str
    facts: RunFacts
    found: frozenset[tuple[str, str]]  # each result's path and rule id


class _Ref(Value):
    object: Commit


class _Uploaded(Value):
    commit_sha: Sha
    category: str = ""


class _Place(Value):
    path: str = ""


class _Instance(Value):
    category: str = ""
    location: _Place = _Place()


class _Rule(Value):
    id: str


class _Alert(Value):
    number: int
    rule: _Rule
    most_recent_instance: _Instance


def check_file(analysis: Analysis, ref: str) -> None:
    """What can be told without asking GitHub."""
    facts, scan = analysis.facts, analysis.facts.scan
    if facts.status != "complete":
        _refuse(f"the scan is {facts.status}", "Run it again until it is complete.")
    if facts.findings_cut:
        _refuse(
            f"{count(facts.findings_cut, 'finding')} did not fit into the file",
            "Accept old findings with `brunt baseline`.",
        )
    if scan.uncommitted or scan.input in ("staged", "patch") or not scan.head_commit:
        _refuse("the scan read work that is in no commit", "Commit it, and scan again.")
    if _pull_number(ref) is None and (scan.input != "audit" or scan.scope):
        _refuse(
            "the scan covers only part of the branch",
            "A branch takes a full `brunt audit`; a change goes to --ref refs/pull/N/head.",
        )


def check_against_github(github: GitHub, analysis: Analysis, ref: str) -> None:
    if (number := _pull_number(ref)) is None:
        is_checked = _check_branch(github, analysis, ref)
    else:
        is_checked = _check_pull_request(github, analysis, number)
    alerts = [
        alert
        for alert in _listed(github, _Alert, "alerts", ref=ref, state="open")
        if _same_category(alert.most_recent_instance.category, analysis)
    ]
    # A token for code scanning alone may see no commits. With no alert to close, it need not.
    if alerts and not is_checked:
        _refuse(
            f"GitHub does not show this token which commit {github.quote(ref)} is at",
            "Let the token read the repository's contents and pull requests.",
        )
    if missed := [alert for alert in alerts if _not_rechecked(alert, analysis)]:
        shown = [f"#{each.number} in {each.most_recent_instance.location.path}" for each in missed]
        _refuse(
            f"the scan skipped the file or the vector of {count(len(missed), 'open alert')} "
            f"({github.quote(', '.join(shown))})",
            "Scan those too, or dismiss the alerts on GitHub.",
        )


def _check_pull_request(github: GitHub, analysis: Analysis, number: int) -> bool:
    """False if GitHub does not show it."""
    scan, pull = analysis.facts.scan, github.find_pull_request(number)
    if pull is None:
        return False
    remedy = f"Scan {pull.range}."
    if scan.head_commit != pull.head.sha:
        _refuse(f"the scan is not of pull request {number}'s present head", remedy)
    if not github.is_ancestor(scan.base_commit, pull.base.sha):
        _refuse("the scan leaves out the pull request's earlier commits", remedy)
    return True


def _check_branch(github: GitHub, analysis: Analysis, ref: str) -> bool:
    """False if GitHub does not show it."""
    commit, tip = analysis.facts.scan.head_commit or "", None
    with unless_denied():
        tip = github.get(_Ref, f"/git/ref/{quote(ref.removeprefix('refs/'))}").object.sha
    if tip is None or tip == commit:
        return tip is not None
    # A busy branch moves on during an audit. That is fine unless a later audit got in first.
    remedy = "Pull the branch, and audit it again."
    if not github.is_ancestor(commit, tip):
        _refuse(f"the audited commit {commit[:12]} is not on {ref}", remedy)
    uploads = _listed(github, _Uploaded, "analyses", ref=ref)
    # The newest comes first.
    latest = next((each for each in uploads if _same_category(each.category, analysis)), None)
    if latest and not github.is_ancestor(latest.commit_sha, commit):
        _refuse(f"GitHub has an audit of the later commit {latest.commit_sha[:12]}", remedy)
    return True


def _listed(github: GitHub, shape: type[Shape], name: str, **query: str) -> Iterator[Shape]:
    """Before a repository's first upload, these lists do not exist."""
    path = f"/code-scanning/{name}"
    return github.pages(shape, path, may_be_missing=True, tool_name=TOOL, **query)


def _not_rechecked(alert: _Alert, analysis: Analysis) -> bool:
    instance, facts = alert.most_recent_instance, analysis.facts
    path, vector = instance.location.path, alert.rule.id.partition("/")[0]
    if (path, alert.rule.id) in analysis.found:
        return False
    unread = path in facts.skipped and not facts.skipped[path].startswith(_READ_ALL_THE_SAME)
    return unread or vector not in facts.scan.vectors


def _same_category(category: str, analysis: Analysis) -> bool:
    return category.removesuffix("/") == analysis.category


def _pull_number(ref: str) -> int | None:
    return int(ref.split("/")[2]) if ref.startswith("refs/pull/") else None


def _refuse(cause: str, remedy: str) -> NoReturn:
    raise BruntError(
        f"Not uploaded: {cause}, so it could close alerts that it did not recheck. {remedy}"
    )
