"""Review without a model: ruff for Python, and tree-sitter queries. docs/rules.md lists them."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cache

from brunt.repo.languages import extension
from brunt.repo.rows import ChangedFile
from brunt.review.candidates import Candidate
from brunt.rules.catalog import Rule, all_rules
from brunt.rules.history import new_hits
from brunt.rules.hits import FileHits, RuleHit
from brunt.rules.queries import run_queries
from brunt.rules.ruff import run_ruff
from brunt.rules.snippets import language_of
from brunt.vectors import Severity, rank

NO_RULE = "no rule covers"
_MOST_FOR_A_LEAD: Severity = "medium"


@dataclass(frozen=True)
class RuleResult:
    candidates: tuple[Candidate, ...] = ()  # sure hits that the change brought in
    leads: tuple[Candidate, ...] = ()  # unsure hits, for a model to judge
    skipped: str | None = None  # no rule covers the file
    failed: str | None = None  # why the file was not fully checked; there may still be candidates


def covered_kinds(language: str | None) -> frozenset[str]:
    return frozenset(rule.kind for rule in all_rules() if language in rule.languages)


def skip_reason(file: ChangedFile, vectors: Collection[str]) -> str | None:
    if not any(
        rule.vector in vectors and language_of(file) in rule.languages for rule in all_rules()
    ):
        suffix = extension(file.path)
        return f"{NO_RULE} {f'.{suffix} files' if suffix else 'files without an extension'}"
    return f"{NO_RULE} a deleted file" if file.status == "deleted" else None


def check(files: Sequence[ChangedFile], vectors: Collection[str]) -> list[RuleResult]:
    """One result for each file, in order. Pass the whole change, so that moved code is known."""
    rules = [rule for rule in all_rules() if rule.vector in vectors]
    found = _run(files, rules)
    new = new_hits(files, found, _run)
    results = []
    for file in files:
        hits = found.get(file, FileHits())
        reason = skip_reason(file, vectors) or (hits.skipped and f"{NO_RULE} {hits.skipped}")
        results.append(
            RuleResult(skipped=reason) if reason else _result(file, new[file], hits.failed)
        )
    return results


def _run(files: Sequence[ChangedFile], rules: Sequence[Rule]) -> dict[ChangedFile, FileHits]:
    edited = [file for file in files if file.changed and file.head_indexes]
    queried = cache(lambda: {file: run_queries(file, rules) for file in edited})
    python = [file for file in edited if language_of(file) == "python"]
    linted = {
        file: FileHits(
            [*ruff.hits, *queried()[file].hits], ruff.failed or queried()[file].failed, ruff.skipped
        )
        for file, ruff in run_ruff(python, rules, meanwhile=queried).items()
    }
    return queried() | linted


def _result(
    file: ChangedFile, hits: Iterable[tuple[int, RuleHit]], failed: str | None
) -> RuleResult:
    placed: dict[tuple[int, str], RuleHit] = {}
    for row, hit in sorted(hits, key=lambda each: not each[1].sure):
        placed.setdefault((row, hit.rule.kind), hit)
    candidates: list[Candidate] = []
    leads: list[Candidate] = []
    for (row, kind), hit in sorted(placed.items()):
        rule = hit.rule
        severity = rule.severity if hit.sure else min(rule.severity, _MOST_FOR_A_LEAD, key=rank)
        (candidates if hit.sure else leads).append(
            Candidate(
                file, row, rule.vector, kind, severity, hit.title, rule.scenario, rule.fix, rule.id
            )
        )
    return RuleResult(tuple(candidates), tuple(leads), failed=failed)
