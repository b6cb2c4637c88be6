"""The sentences, labels and levels that the formats share, so that they all agree."""

from collections.abc import Iterable, Sequence
from hashlib import sha256

from brunt.report.model import (
    CROSS_FILE,
    MODEL,
    NO_PROVIDER,
    RULES,
    TURNED_OFF,
    FileEntry,
    Finding,
    Report,
    Usage,
)
from brunt.text import count
from brunt.vectors import builtin_vectors, reaches

_SILENT_SOURCES = (MODEL, CROSS_FILE)


def closing_line(report: Report) -> str:
    parts = [coverage(report), canaries(report), cost(report.usage), f"{report.scan.seconds:.1f} s"]
    return f"{outcome(report)}: {findings(report)}. " + "; ".join(filter(None, parts)) + "."


def outcome(report: Report) -> str:
    if report.status != "complete":
        return "NOT STARTED" if report.could_not_start else report.status.upper()
    if report.exit_code:
        return "FAILED"
    return "PASSED" if report.files_in("reviewed") else "NOTHING REVIEWED"


def findings(report: Report) -> str:
    """Says "no findings" only when a whole, trusted review found none."""
    gating = sum(finding.gates for finding in report.findings)
    if report.findings:
        text = count(len(report.findings), "finding")
        text += "" if report.status == "complete" else " so far"
        if report.scan.fail_on != "never":
            text += f", {gating or 'none'} gating (--fail-on {report.scan.fail_on})"
    elif report.status != "complete":
        text = "this is no clean result"
    elif report.files_in("reviewed"):
        text = "no findings"
    else:
        text = "every changed file was skipped" if report.files else "no file changed"
    text += f", {len(report.fixed)} fixed" * bool(report.fixed)
    for word, group in (("dismissed", report.dismissed), ("suppressed", report.suppressed)):
        if group:
            lifted = sum(each.would_gate for each in group)
            text += f", {len(group)} {word}" + (f" ({lifted} would have gated)" if lifted else "")
    return text


def coverage(report: Report) -> str:
    text = f"{len(report.files_in('reviewed'))} of {count(len(report.files), 'file')} reviewed"
    if skipped := report.files_in("skipped"):
        text += f", {len(skipped)} skipped"
    if failed := report.files_in("failed"):
        text += f", {len(failed)} FAILED"
    return text + (f", in {report.scan.runs} runs" if report.scan.runs > 1 else "")


def canaries(report: Report) -> str:
    result = report.canaries
    if not result.planted:
        return "no model was tested"
    caught = f"{result.caught}/{result.planted}"
    if report.scan.provider == RULES:
        return f"rules caught {caught} canaries of kinds they cover, no model was tested"
    text = f"{caught} canaries caught, {result.decoys_flagged}/{result.decoys} decoys flagged"
    return text + (f" (cached, proven {result.checked_at})" if result.from_cache else "")


def missed_canaries(report: Report) -> str | None:
    result = report.canaries
    if not (result.missed_kinds and result.interval):
        return None
    return (
        f"Canaries missed: {', '.join(result.missed_kinds)}. The share caught is "
        f"{result.interval[0]:.0%} to {result.interval[1]:.0%} (95% interval); "
        "it is no estimate of recall on real bugs."
    )


def cost(usage: Usage) -> str:
    cached = f", {count(usage.cached_answers, 'cached answer')}" if usage.cached_answers else ""
    if not usage.requests:
        return f"0 tokens, $0{cached}"
    share = usage.cache_read_tokens / max(usage.input_tokens, 1)
    read = f" ({share:.0%} cached)" if share else ""
    tokens = f"{usage.input_tokens:,} tokens in{read}, {usage.output_tokens:,} out"
    if not usage.input_tokens:
        tokens = f"{count(usage.requests, 'request')}, no tokens reported"
    is_short = usage.unbilled_usd and usage.cost_usd is not None
    more = f" and up to {dollars(usage.unbilled_usd)} for broken answers" if is_short else ""
    return f"{tokens}, {dollars(usage.cost_usd)}{more}{cached}"


def dollars(amount: float | None) -> str:
    if amount is None:
        return "cost unknown"
    return f"${amount:.4f}" if 0 < amount < 0.01 else f"${amount:.2f}"


def labels(finding: Finding, report: Report) -> list[str]:
    """What a reader should know about how sure a finding is, and how old."""
    judged = report.scan.provider not in (RULES, NO_PROVIDER) and not finding.is_built_in
    known = {
        f"{finding.votes}/{report.scan.runs} runs": report.scan.runs > 1,
        "outside the change": finding.outside_change,
        "approximate line": finding.approximate,
        "removed code": finding.on_removed_code,
        "unverified": judged and not finding.confirmed and not finding.proof,
        finding.source: finding.source not in _SILENT_SOURCES,
    }
    proof = [finding.proof.status] if finding.proof else []
    age = age_of(finding, report)
    return [label for label, holds in known.items() if holds] + proof + [age] * bool(age)


def age_of(finding: Finding, report: Report) -> str:
    """Empty on a first scan, when all are new."""
    if report.still_open is None:
        return ""
    return "still open" if finding.fingerprint in report.still_open else "new"


def by_reason(files: Iterable[FileEntry]) -> dict[str, list[str]]:
    grouped: dict[str, list[str]] = {}
    for file in files:
        grouped.setdefault(file.reason or "", []).append(file.path)
    return grouped


def is_held_back(finding: Finding, report: Report) -> bool:
    """Whether something other than its severity keeps the finding from gating."""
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
