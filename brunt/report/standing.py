"""What a finding and a scan stand for, where they are set beside others on GitHub."""

from collections.abc import Sequence
from hashlib import sha256

from brunt.report.model import RULES, TURNED_OFF, Finding, Report
from brunt.vectors import builtin_vectors, reaches


def is_held_back(finding: Finding, report: Report) -> bool:
    """Something other than its severity keeps it from gating."""
    scan = report.scan
    severe = reaches(finding.severity, scan.fail_on)
    doubted = finding.outside_change or finding.votes < scan.min_votes
    return not finding.gates and (severe or doubted)


def level(finding: Finding, report: Report) -> str:
    """SARIF's level. Only what gates is an error."""
    if finding.gates:
        return "error"
    return "note" if finding.severity == "low" or is_held_back(finding, report) else "warning"


def category(report: Report) -> str:
    """A scan replaces only the results of its own category, so one that checks less gets its own.

    GitHub stores this name.
    """
    is_off = any(stage.name == "canaries" and stage.reason == TURNED_OFF for stage in report.stages)
    return category_of(report.scan.provider, not is_off, report.scan.vectors, report.scan.scope)


def category_of(
    provider: str, has_canaries: bool, vectors: Sequence[str], scope: Sequence[str]
) -> str:
    parts = ["brunt"]
    if provider == RULES:
        parts.append("rules")
    elif not has_canaries:
        parts.append("no-canary")
    if not builtin_vectors().keys() <= set(vectors):
        parts.append("only-" + "+".join(sorted(vectors)))
    if scope:
        parts.append("scope-" + sha256(ascii(sorted(set(scope))).encode()).hexdigest()[:12])
    return "/".join(parts)


def explanation(finding: Finding) -> list[tuple[str, str]]:
    """Labelled sentences that follow the title."""
    proof = finding.proof.reason if finding.proof else ""
    parts = [("Why", finding.scenario), ("Fix", finding.fix), ("Proof", proof)]
    return [(label, text) for label, text in parts if text]
