"""Review without a model: ruff for Python, and ast-grep patterns. docs/rules.md lists them."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from brunt.repo.filetypes import is_test_file
from brunt.repo.languages import extension
from brunt.repo.rows import ChangedFile
from brunt.review.candidates import Candidate
from brunt.rules.catalog import Rule, all_rules
from brunt.rules.patterns import match_patterns
from brunt.rules.pieces import Hit, Outcome
from brunt.rules.ruff import run_ruff

NO_RULE = "no rule covers"


@dataclass(frozen=True)
class Checked:
    candidates: tuple[Candidate, ...] = ()  # sure hits that the change brought in
    leads: tuple[Candidate, ...] = ()  # unsure ones, at most medium: for a model to judge
    skipped: str | None = None  # no rule covers the file
    failed: str | None = None  # it should have been checked; there may still be candidates


def covered_kinds(language: str | None) -> frozenset[str]:
    return frozenset(rule.kind for rule in all_rules() if language in rule.languages)


def skip_reason(file: ChangedFile, vectors: Collection[str]) -> str | None:
    if not any(rule.vector in vectors and file.language in rule.languages for rule in all_rules()):
        suffix = extension(file.path)
        return f"{NO_RULE} {f'.{suffix} files' if suffix else 'files without an extension'}"
    return f"{NO_RULE} a deleted file" if file.status == "deleted" else None


def check(files: Sequence[ChangedFile], vectors: Collection[str]) -> list[Checked]:
    """One result for each file, in order."""
    rules = [rule for rule in all_rules() if rule.vector in vectors]
    live = [file for file in files if file.changed and file.head_indexes]
    linted = run_ruff([file for file in live if file.language == "python"], rules)
    results = []
    for file in files:
        own = [rule for rule in rules if file.language in rule.languages]
        if reason := skip_reason(file, vectors):
            results.append(Checked(skipped=reason))
        elif not (file.changed and file.head_indexes):
            results.append(Checked())
        else:
            first, second = linted.get(file, Outcome()), match_patterns(file, own)
            candidates = _candidates(file, [*first.hits, *second.hits])
            results.append(Checked(tuple(candidates), failed=first.failed or second.failed))
    return results


def _candidates(file: ChangedFile, hits: Iterable[Hit]) -> Iterator[Candidate]:
    placed: dict[tuple[int, str], tuple[Rule, str]] = {}
    for hit in hits:
        if (row := hit.changed_row(file)) is not None:
            placed.setdefault((row, hit.rule.kind), (hit.rule, hit.detail))
    for (row, kind), (rule, detail) in sorted(placed.items()):
        title = rule.title.replace("{message}", detail)
        # Tests talk to servers with made-up certificates.
        severity = "medium" if kind == "insecure-tls" and is_test_file(file.path) else rule.severity
        yield Candidate(
            file, row, rule.vector, kind, severity, title, rule.scenario, rule.fix, rule.id
        )
