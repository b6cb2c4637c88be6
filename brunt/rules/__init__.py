"""Review without a model: ruff for Python, and tree-sitter queries. docs/rules.md lists them."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from brunt.repo.languages import extension
from brunt.repo.rows import ChangedFile
from brunt.review.candidates import Candidate
from brunt.rules.catalog import Rule, all_rules
from brunt.rules.history import brought_in
from brunt.rules.hits import FileHits, RuleHit
from brunt.rules.queries import run_queries
from brunt.rules.ruff import run_ruff
from brunt.rules.snippets import language_of
from brunt.vectors import Severity, rank

NO_RULE = "no rule covers"
_LEAD: Severity = "medium"  # the highest severity of an unsure hit


@dataclass(frozen=True)
class Checked:
    candidates: tuple[Candidate, ...] = ()  # sure hits that the change brought in
    leads: tuple[Candidate, ...] = ()  # unsure ones, at most medium: for a model to judge
    skipped: str | None = None  # no rule covers the file
    failed: str | None = None  # it should have been checked; there may still be candidates


def covered_kinds(language: str | None) -> frozenset[str]:
    return frozenset(rule.kind for rule in all_rules() if language in rule.languages)


def skip_reason(file: ChangedFile, vectors: Collection[str]) -> str | None:
    if not any(
        rule.vector in vectors and language_of(file) in rule.languages for rule in all_rules()
    ):
        suffix = extension(file.path)
        return f"{NO_RULE} {f'.{suffix} files' if suffix else 'files without an extension'}"
    return f"{NO_RULE} a deleted file" if file.status == "deleted" else None


def check(files: Sequence[ChangedFile], vectors: Collection[str]) -> list[Checked]:
    """One result for each file, in order. Pass the whole change, so that moved code is known."""
    rules = [rule for rule in all_rules() if rule.vector in vectors]
    outcomes = _run(files, rules)
    new = brought_in(files, outcomes, _run)
    results = []
    for file in files:
        outcome = outcomes.get(file, FileHits())
        if reason := skip_reason(file, vectors):
            results.append(Checked(skipped=reason))
        elif outcome.skipped:
            results.append(Checked(skipped=f"{NO_RULE} {outcome.skipped}"))
        else:
            results.append(_checked(file, new.get(file, ()), outcome.failed))
    return results


def _run(files: Sequence[ChangedFile], rules: Sequence[Rule]) -> dict[ChangedFile, FileHits]:
    live = [file for file in files if file.changed and file.head_indexes]
    linted = run_ruff([file for file in live if language_of(file) == "python"], rules)
    outcomes = {}
    for file in live:
        first = linted.get(file, FileHits())
        second = run_queries(file, rules)
        hits = [*first.hits, *second.hits]
        outcomes[file] = FileHits(hits, first.failed or second.failed, first.skipped)
    return outcomes


def _checked(file: ChangedFile, hits: Iterable[tuple[int, RuleHit]], failed: str | None) -> Checked:
    placed: dict[tuple[int, str], RuleHit] = {}
    for row, hit in sorted(hits, key=lambda each: not each[1].sure):
        placed.setdefault((row, hit.rule.kind), hit)
    candidates: list[Candidate] = []
    leads: list[Candidate] = []
    for (row, kind), hit in sorted(placed.items()):
        rule = hit.rule
        severity = rule.severity if hit.sure else min(rule.severity, _LEAD, key=rank)
        (candidates if hit.sure else leads).append(
            Candidate(
                file, row, rule.vector, kind, severity, hit.title, rule.scenario, rule.fix, rule.id
            )
        )
    return Checked(tuple(candidates), tuple(leads), failed=failed)
