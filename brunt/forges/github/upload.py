"""Sends a SARIF file to code scanning, and waits until GitHub has processed it."""

import base64
import gzip
import json
import re
import time
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote, unquote

from brunt.errors import BruntError
from brunt.files import read_file
from brunt.forges.api import ForgeError
from brunt.forges.github.client import GitHub
from brunt.forges.github.event import read_event
from brunt.forges.github.upload_checks import Analysis, check_against_github
from brunt.report.sarif import TOOL, RunFacts
from brunt.report.value import Value

MOST_PACKED_BYTES = 10**7
MOST_FILE_BYTES = 200 * 10**6
PAUSES = (1, 2, 4, 8, 15, 30, 30, 30, 30, 30)  # seconds between looks at the processing status


class _Receipt(Value):
    id: str


class _Progress(Value):
    processing_status: str
    errors: tuple[str, ...] | None = None


def read_analysis(file: Path) -> Analysis:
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


def choose_ref(given: str | None, env: Mapping[str, str]) -> str:
    # GITHUB_REF names the base branch under `pull_request_target`, so the event comes first.
    if not given and (pull := read_event(env).pull_request):
        return f"refs/pull/{pull.number}/head"
    ref = given or env.get("GITHUB_REF", "")
    if found := re.fullmatch(r"(refs/pull/[0-9]+)/(head|merge)", ref):
        return f"{found[1]}/head"  # brunt's lines are the head's
    if not re.fullmatch(r"refs/heads/(?!.*\.\.).+", ref):
        raise BruntError("Name where it goes: --ref refs/heads/BRANCH or --ref refs/pull/N/head.")
    return ref


def upload(github: GitHub, analysis: Analysis, ref: str) -> None:
    check_against_github(github, analysis, ref)
    body = {
        "commit_sha": analysis.facts.scan.head_commit,
        "ref": ref,
        "sarif": base64.b64encode(analysis.packed).decode(),
        "tool_name": TOOL,
    }
    receipt = github.send(_Receipt, "POST", "/code-scanning/sarifs", body)
    for pause in PAUSES:
        time.sleep(pause)
        if _is_processed(github, receipt):
            return
    raise BruntError(
        f"GitHub took the upload, but had not processed it after {sum(PAUSES)} s. "
        "Look at the tool status under the repository's code scanning alerts."
    )


def _is_processed(github: GitHub, receipt: _Receipt) -> bool:
    try:
        progress = github.get(_Progress, f"/code-scanning/sarifs/{quote(receipt.id, safe='')}")
    except ForgeError as error:
        if error.status == 404:  # a fresh upload takes a moment to appear
            return False
        raise BruntError(f"GitHub took the upload, but its outcome is unknown. {error}") from None
    if progress.processing_status == "failed":
        why = github.quote("; ".join(progress.errors or ["it gives no reason"]))
        raise BruntError(f"GitHub could not process the upload: {why}.")
    return progress.processing_status == "complete"
