"""Sends a SARIF file to code scanning, and waits until GitHub has processed it.

GitHub closes every open alert that an upload lacks, so an upload that did not recheck an alert's
code is refused.
"""

import base64
import gzip
import json
import re
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn
from urllib.parse import quote, unquote

from pydantic import AliasPath, Field

from brunt.change.load import EMPTY
from brunt.errors import BruntError
from brunt.files import read_file
from brunt.forges.api import ForgeError, Shape, unless_denied
from brunt.forges.forge import Sha
from brunt.forges.github.client import GitHub
from brunt.forges.github.event import read_event
from brunt.repo.filetypes import WITHHELD
from brunt.report.sarif import TOOL, RunFacts
from brunt.report.value import Value
from brunt.rules import NO_RULE
from brunt.text import count

MOST_PACKED_BYTES = 10**7
MOST_FILE_BYTES = 200 * 10**6
PAUSES = (1, 2, 4, 8, 15, 30, 30, 30, 30, 30)  # seconds between looks at the processing status
# A file skipped for such a reason still had every check that could have raised an alert in it.
_SKIPPED_BUT_CHECKED = (WITHHELD, NO_RULE, EMPTY)
_LATEST = "most_recent_instance"


@dataclass(frozen=True)
class Analysis:
    packed: bytes  # the SARIF file, gzipped
    category: str
    facts: RunFacts
    found: frozenset[tuple[str, str]]  # each result's path and rule id


class _GitRef(Value):
    sha: Sha = Field(validation_alias=AliasPath("object", "sha"))


class _Uploaded(Value):
    commit_sha: Sha
    category: str = ""


class _Alert(Value):
    number: int
    rule_id: str = Field(validation_alias=AliasPath("rule", "id"))
    category: str = Field("", validation_alias=AliasPath(_LATEST, "category"))
    path: str = Field("", validation_alias=AliasPath(_LATEST, "location", "path"))


class _Receipt(Value):
    id: str


class _UploadStatus(Value):
    processing_status: str
    errors: tuple[str, ...] | None = None


def upload(file: Path, ref: str | None, env: Mapping[str, str], say: Callable[[str], None]) -> None:
    analysis, ref = _read_analysis(file), _choose_ref(ref, env)
    _check_file(analysis, ref)
    body = {
        "commit_sha": analysis.facts.scan.head_commit,
        "ref": ref,
        "sarif": base64.b64encode(analysis.packed).decode(),
        "tool_name": TOOL,
    }
    with GitHub(env, Path.cwd()) as github:
        say(f"Uploading {file} to {github.repository} at {ref}, category {analysis.category}")
        _check_against_github(github, analysis, ref)
        receipt = github.send(_Receipt, "POST", "/code-scanning/sarifs", body)
        for pause in PAUSES:
            time.sleep(pause)
            if _is_processed(github, receipt):
                return
    raise BruntError(
        f"GitHub took the upload, but had not processed it after {sum(PAUSES)} s. "
        "Look at the tool status under the repository's code scanning alerts."
    )


def _read_analysis(file: Path) -> Analysis:
    data = read_file(file, MOST_FILE_BYTES)
    if len(data) > MOST_FILE_BYTES or len(packed := gzip.compress(data, 6)) > MOST_PACKED_BYTES:
        raise BruntError(
            f"{file} is over GitHub's limit of 10 MB gzipped. Accept old findings with "
            "`brunt baseline`, or ignore folders in brunt.config.yaml."
        )
    try:
        (run,) = json.loads(data)["runs"]
        return Analysis(
            packed=packed,
            category=run["automationDetails"]["id"].removesuffix("/"),
            facts=RunFacts.model_validate(run["properties"][TOOL]),
            found=frozenset(
                (unquote(place["artifactLocation"]["uri"]), result["ruleId"])
                for result in run["results"]
                for place in [result["locations"][0]["physicalLocation"]]
            ),
        )
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise BruntError(
            f"{file} is not SARIF as brunt writes it. Write it with `brunt scan -o FILE.sarif`."
        ) from None


def _choose_ref(given: str | None, env: Mapping[str, str]) -> str:
    # GITHUB_REF names the base branch under `pull_request_target`, so the event comes first.
    if not given and (pull := read_event(env).pull_request):
        return f"refs/pull/{pull.number}/head"
    ref = given or env.get("GITHUB_REF", "")
    if found := re.fullmatch(r"(refs/pull/[0-9]+)/(head|merge)", ref):
        return f"{found[1]}/head"  # brunt's lines are the head's
    if not re.fullmatch(r"refs/heads/(?!.*\.\.).+", ref):
        raise BruntError("Name where it goes: --ref refs/heads/BRANCH or --ref refs/pull/N/head.")
    return ref


def _is_processed(github: GitHub, receipt: _Receipt) -> bool:
    try:
        progress = github.get(_UploadStatus, f"/code-scanning/sarifs/{quote(receipt.id, safe='')}")
    except ForgeError as error:
        if error.status == 404:  # a fresh upload takes a moment to appear
            return False
        raise BruntError(f"GitHub took the upload, but its outcome is unknown. {error}") from None
    if progress.processing_status == "failed":
        why = github.quote("; ".join(progress.errors or ["it gives no reason"]))
        raise BruntError(f"GitHub could not process the upload: {why}.")
    return progress.processing_status == "complete"


def _check_file(analysis: Analysis, ref: str) -> None:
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


def _check_against_github(github: GitHub, analysis: Analysis, ref: str) -> None:
    if (number := _pull_number(ref)) is None:
        is_checked = _check_branch(github, analysis, ref)
    else:
        is_checked = _check_pull_request(github, analysis, number)
    alerts = [
        alert
        for alert in _listed(github, _Alert, "alerts", ref=ref, state="open")
        if _same_category(alert.category, analysis)
    ]
    # A token for code scanning alone may see no commits. With no alert to close, it need not.
    if alerts and not is_checked:
        _refuse(
            f"GitHub does not show this token which commit {github.quote(ref)} is at",
            "Let the token read the repository's contents and pull requests.",
        )
    if missed := [alert for alert in alerts if _not_rechecked(alert, analysis)]:
        shown = [f"#{each.number} in {each.path}" for each in missed]
        _refuse(
            f"the scan skipped the file or the vector of {count(len(missed), 'open alert')} "
            f"({github.quote(', '.join(shown))})",
            "Scan those too, or dismiss the alerts on GitHub.",
        )


def _check_pull_request(github: GitHub, analysis: Analysis, number: int) -> bool:
    """False if this token may not see which commit the ref is at."""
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
    """False if this token may not see which commit the ref is at."""
    commit, tip = analysis.facts.scan.head_commit or "", None
    with unless_denied():
        tip = github.get(_GitRef, f"/git/ref/{quote(ref.removeprefix('refs/'))}").sha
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
    facts, path, vector = analysis.facts, alert.path, alert.rule_id.partition("/")[0]
    if (path, alert.rule_id) in analysis.found:
        return False
    unread = path in facts.skipped and not facts.skipped[path].startswith(_SKIPPED_BUT_CHECKED)
    return unread or vector not in facts.scan.vectors


def _same_category(category: str, analysis: Analysis) -> bool:
    return category.removesuffix("/") == analysis.category


def _pull_number(ref: str) -> int | None:
    return int(ref.split("/")[2]) if ref.startswith("refs/pull/") else None


def _refuse(cause: str, remedy: str) -> NoReturn:
    raise BruntError(
        f"Not uploaded: {cause}, so it could close alerts that it did not recheck. {remedy}"
    )
