"""What a commit's subject and a file's path say. They can rule a fix out, but never label it."""

import re

from brunt.repo.filetypes import skip_reason
from brunt.repo.languages import extension, language_of


def _any_word(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w/.-])(?:{pattern})(?![\w/]|\.\w)", re.IGNORECASE)


_FIX = _any_word(r"(?:bug|hot)?fix(?:e[sd]|ing)?|bugs?|regression|crash(?:es)?|cve-[\d-]+")
_NO_BUG = _any_word(
    r"spelling|misspell\w*|grammar|wording|docs?|documentation|docstrings?|comments?|readme"
    r"|changelog|lint(?:er|ing)?|style|formatting|whitespace|indent\w*|cosmetic|warnings?|mypy"
    r"|flake8|pylint|eslint|clippy|typing|annotations?|tests?|testing|flaky|ci|coverage|examples?"
    r"|deprecat\w+|refactor\w*|clean(?:ed)? ?ups?|renam\w+|revert|merge|conflicts?|review|wip"
    r"|bump|upgrad\w+|updat(?:e|ed|ing) (?:to|for)|compat\w*|work ?around|misc|various"
)
_RESHUFFLE = _any_word(
    r"(?:re)?format(?:ting|ted)|reformat|gofmt|rustfmt|prettier|whitespace|(?:re)?indent\w*"
    r"|mov(?:e|ed|es|ing)|renam\w+|vendor(?:ed|ing)?|revert"
)
_SECURITY = _any_word(
    r"security|vulnerab\w+|cve-[\d-]+|xss|csrf|ssrf|redos|injection|traversal|bypass|exploit\w*"
)
_NOT_PRODUCT = re.compile(
    r"(^|/)_*(tests?|testdata|testing|specs?|docs?|examples?|benchmarks?|vendor|third_party)_*/"
    r"|(^|/)(test_[^/]*|conftest\.py|tests?\.\w+)$|[._-](test|spec)s?\.\w+$|[a-z]Tests?\.\w+$"
)


def is_fix(subject: str) -> bool:
    return bool(_FIX.search(subject))


def mends_no_bug(subject: str) -> bool:
    return bool(_NO_BUG.search(subject))


def reshuffles(subject: str) -> bool:
    """Blame stops at such a commit, though the bug is likely older."""
    return bool(_RESHUFFLE.search(subject))


def vector_of(subject: str) -> str:
    return "security" if _SECURITY.search(subject) else "correctness"


def is_product_code(path: str) -> bool:
    parsed = language_of(path) is not None and extension(path) != "ipynb"
    is_plain = path.isprintable() and not re.search(r'["\\]', path)  # or blame would quote it
    return parsed and is_plain and not skip_reason(path) and not _NOT_PRODUCT.search(path)
