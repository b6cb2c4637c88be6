"""Path patterns as in .gitignore. A pattern that can match nothing is refused as a mistake."""

import re
import warnings
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING

from brunt.text import one_line, visible

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

ONE_PER_LINE = "Write each pattern on a line of its own, after a dash and a space"
_BRACES = re.compile(r"\{([^{}]*)\}")
_MOST_BRACES, _MOST_EXPANSIONS = 10, 200
_MOST_STARS = 8  # the time to match grows with the power of their number
# Forms that .gitignore takes literally, though nobody means them so.
_MISTAKES = {
    r"\\[^\W_]|\\$|\\\*": "Write / between folders",
    r"(^|/)\.\.?(/|$)|//|^~/|^[A-Za-z]:/|^\$\{?[A-Z_]+\}?/": "Start at the repository's root",
    r"(^|/)\s|[,;](\s|$)|/[,;]|\s\*\.|\{[^{}]*,[^{}]*\}|\|": ONE_PER_LINE,
    r"^\^|\$$|^:[(!^]|[@!?+*]\(.*\)|\[:\w+:\]": "Write it as in .gitignore",
    "^[\"'`\u2018\u201c\u201e]|[\u2019\u201d]$": "Put it in one pair of straight quotes",
}


def check_patterns(patterns: tuple[str, ...]) -> tuple[str, ...]:
    """Raises ValueError."""
    for pattern in patterns:
        if remedy := _remedy(pattern):
            raise ValueError(f"The pattern '{one_line(pattern, 60)}' would match nothing. {remedy}")
    if patterns and patterns[0].startswith("!"):
        raise ValueError(
            f"The pattern '{one_line(patterns[0], 60)}' would match nothing: ! only takes back "
            "what an earlier pattern ignores. To ignore these files, leave the ! out"
        )
    return patterns


def compile_patterns(patterns: Sequence[str]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    with warnings.catch_warnings(action="ignore", category=FutureWarning):  # as for [a&&b]
        return GitIgnoreSpec.from_lines([re.sub(r"^(!?)\./", r"\1/", each) for each in patterns])


def matches(filters: Sequence[str], path: str) -> bool:
    """For the path filters of vectors and guidelines, which may hold `*.{ts,tsx}`."""
    return _compiled(tuple(filters)).match_file(path)


def check_filters(filters: tuple[str, ...]) -> tuple[str, ...]:
    """Raises ValueError."""
    check_patterns(_without_braces(filters))
    return filters


@lru_cache(maxsize=256)
def _compiled(filters: tuple[str, ...]) -> "GitIgnoreSpec":
    return compile_patterns(_without_braces(filters))


def _without_braces(filters: Sequence[str]) -> tuple[str, ...]:
    return tuple(each for one in filters for each in islice(_expanded(one), _MOST_EXPANSIONS))


def _expanded(pattern: str) -> Iterator[str]:
    found = _BRACES.search(pattern) if pattern.count("{") < _MOST_BRACES else None
    if found is None:
        yield pattern
        return
    for choice in found[1].split(","):
        yield from _expanded(pattern[: found.start()] + choice.strip() + pattern[found.end() :])


def _remedy(pattern: str) -> str | None:
    body = pattern.removeprefix("!").removeprefix("./")
    if visible(pattern) != pattern:
        return "Take out its line breaks and invisible characters"
    if len(re.findall(r"\*+", pattern)) > _MOST_STARS:
        return f"Use at most {_MOST_STARS} stars"
    for mistake, remedy in _MISTAKES.items():
        if re.search(mistake, body):
            return remedy
    try:
        if any(each.include is not None for each in compile_patterns([pattern]).patterns):
            return None
    except (ValueError, re.error):
        pass
    return "Write it as in .gitignore, with \\ before a # or [ that is part of a name"
