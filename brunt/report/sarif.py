"""A report as SARIF 2.1.0, in the form that GitHub's code scanning tracks."""

import json
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

import sarif_om as om
from jschema_to_python.to_json import to_json
from pydantic import RootModel

from brunt.report import wording
from brunt.report.json import render_json
from brunt.report.markup import prose
from brunt.report.model import Finding, Report, ScanInfo, Status
from brunt.report.value import Value
from brunt.vectors import OTHER, all_kinds, builtin_vectors

TOOL = "brunt"
MOST_RESULTS = 5000  # GitHub drops the rest without a word
_MOST_RELATED = 100
_BASELINE_STATES = {"new": "new", "still open": "unchanged"}
_SECURITY_SEVERITY = {"critical": "9.5", "high": "8.0", "medium": "5.5", "low": "2.0"}


class RunFacts(Value):
    """What `brunt upload` must know. It travels in the run's properties, under `brunt`."""

    status: Status
    scan: ScanInfo
    skipped: dict[str, str]
    """The reason, by path."""
    findings_cut: int


def render_sarif(report: Report) -> str:
    findings = report.findings[:MOST_RESULTS]  # the gravest come first
    facts = RunFacts(
        status=report.status,
        scan=report.scan,
        skipped={file.path: file.reason or "" for file in report.files_in("skipped")},
        findings_cut=len(report.findings) - len(findings),
    )
    rule_ids = [_rule_id(finding, report) for finding in findings]
    examples = dict(zip(rule_ids, findings, strict=True))
    driver = om.ToolComponent(
        name=TOOL,
        version=report.scan.brunt_version,
        rules=[_rule(name, examples[name]) for name in sorted(examples)],
    )
    invocation = om.Invocation(
        # False also tells GitHub to close no alert.
        execution_successful=report.status == "complete" and not facts.findings_cut,
        exit_code=report.exit_code,
        tool_execution_notifications=list(_notifications(report, facts.findings_cut)),
    )
    run = om.Run(
        tool=om.Tool(driver=driver),
        automation_details=om.RunAutomationDetails(id=f"{wording.category(report)}/"),
        invocations=[invocation],
        results=[
            _result(each, name, report) for each, name in zip(findings, rule_ids, strict=True)
        ],
        properties={TOOL: facts.model_dump(mode="json")},
    )
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    log = json.loads(to_json(om.SarifLog(schema_uri=schema, version="2.1.0", runs=[run])))
    for result in log["runs"][0]["results"]:
        result.setdefault("level", "warning")  # the library leaves out defaults
    return render_json(RootModel[Any](log))


def _rule_id(finding: Finding, report: Report) -> str:
    """GitHub reads a security alert's severity from its rule, so only there is it in the id."""
    name = f"{finding.vector}/{finding.kind}"
    security = builtin_vectors()["security"]
    if finding.vector != security.name and all(k.name != finding.kind for k in security.kinds):
        return name
    return f"{name}/{'low' if wording.is_held_back(finding, report) else finding.severity}"


def _rule(rule_id: str, example: Finding) -> om.ReportingDescriptor:
    """Nothing in a rule comes from the model."""
    kind = all_kinds().get(example.kind, OTHER)
    vector = builtin_vectors().get(example.vector)
    about = vector.description if vector else f"Found by the custom vector {example.vector}"
    score = _SECURITY_SEVERITY.get(rule_id.partition(f"/{example.kind}/")[2])
    tags = [example.vector, *(["security"] if score else [])]
    tags += [f"external/cwe/cwe-{kind.cwe:03}"] if kind.cwe else []
    advice = (
        "Each alert says what goes wrong and how to fix it. To accept one, put "
        "`brunt: ignore <reason>` in a comment on its line, or run `brunt baseline`."
    )
    return om.ReportingDescriptor(
        id=rule_id,
        name=example.kind.title().replace("-", ""),
        short_description=om.MultiformatMessageString(text=kind.title),
        full_description=om.MultiformatMessageString(text=f"{kind.title}. {about}."),
        help=om.MultiformatMessageString(text=advice, markdown=advice),
        help_uri=f"https://cwe.mitre.org/data/definitions/{kind.cwe}.html" if kind.cwe else None,
        properties={"tags": list(dict.fromkeys(tags))}
        | ({"security-severity": score} if score else {}),
    )


def _result(finding: Finding, rule_id: str, report: Report) -> om.Result:
    labels = ", ".join([finding.severity, *wording.labels(finding, report)])
    message = _message(
        f"{finding.title.rstrip('.')}.",
        *(f"{label}: {text}" for label, text in wording.explanation(finding)),
        f"({labels})",
    )
    related = [
        _location(at.path, at.line, at.line, id=number, message=_message(at.text or at.path))
        for number, at in enumerate(finding.related[:_MOST_RELATED], 1)
    ]
    # A fingerprint gains the kind when a second bug turns up on its line; this must not change.
    name = finding.fingerprint
    line_hash = name if ":" in name else f"{name}:{finding.kind}"
    return om.Result(
        rule_id=rule_id,
        level=wording.level(finding, report),
        message=message,
        locations=[_location(finding.path, finding.line, finding.end_line)],
        related_locations=related or None,
        partial_fingerprints={"primaryLocationLineHash": line_hash},
        baseline_state=_BASELINE_STATES.get(wording.age_of(finding, report)),
        fixes=[_fix(finding)] if finding.replacement else None,
        properties=finding.model_dump(include={"severity", "gates", "fingerprint"}),
    )


def _fix(finding: Finding) -> om.Fix:
    # A region without columns is whole lines, less the last line break.
    replacement = om.Replacement(
        deleted_region=_region(finding.line, finding.end_line),
        inserted_content=om.ArtifactContent(text=finding.replacement),
    )
    change = om.ArtifactChange(artifact_location=_file(finding.path), replacements=[replacement])
    return om.Fix(description=_message(finding.fix or finding.title), artifact_changes=[change])


def _notifications(report: Report, cut: int) -> Iterator[om.Notification]:
    def notice(level: str, text: str, path: str | None = None) -> om.Notification:
        places = [_location(path, 1, 1)] if path else None
        return om.Notification(level=level, message=_message(text), locations=places)

    yield notice("note" if report.status == "complete" else "error", wording.closing_line(report))
    if cut:
        yield notice("error", f"{cut:,} more are left out: GitHub keeps {MOST_RESULTS:,} findings.")
    for stage in report.failed_stages:
        yield notice("error", f"Failed step {stage.name}: {stage.reason}")
    for file in report.files_in("failed"):
        yield notice("error", f"Not reviewed: {file.path} ({file.reason})", file.path)
    for file in report.files_in("skipped"):
        yield notice("note", f"Skipped: {file.path} ({file.reason})", file.path)
    for old in report.fixed:  # as an `absent` result, GitHub would keep its alert open
        yield notice("note", f"Fixed: {old.path}:{old.line} ({old.title})")
    for note in report.notes:
        yield notice("note", note)


def _message(*lines: str) -> om.Message:
    """SARIF reads `[a](b)` as a link and `{0}` as a placeholder, and viewers read Markdown."""
    text = " ".join(map(prose, lines)).replace("](", "] (")
    return om.Message(text=text.replace("{", "{{").replace("}", "}}"))


def _location(path: str, first: int, last: int, **more: object) -> om.Location:
    place = om.PhysicalLocation(artifact_location=_file(path), region=_region(first, last))
    return om.Location(physical_location=place, **more)


def _file(path: str) -> om.ArtifactLocation:
    return om.ArtifactLocation(uri=quote(path))


def _region(first: int, last: int) -> om.Region:
    return om.Region(start_line=max(first, 1), end_line=max(first, last, 1))
