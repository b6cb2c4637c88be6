"""Path filters as people write them for guidelines and vectors: .gitignore's form, with braces."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any

_BRACES = re.compile(r"\{([^{}]*)\}")
_MOST_EXPANSIONS = 200


def matches(globs: Sequence[str], path: str) -> bool:
    """Globs that cannot be read match everything: a wider review is the safer mistake."""
    try:
        return bool(compiled(tuple(globs)).match_file(path))
    except ValueError:
        return True


@lru_cache(maxsize=256)
def compiled(globs: tuple[str, ...]) -> Any:
    """Raises ValueError."""
    from pathspec import GitIgnoreSpec

    lines = [each for glob in globs for each in islice(_expanded(glob), _MOST_EXPANSIONS)]
    try:
        return GitIgnoreSpec.from_lines([re.sub(r"^\./", "/", line) for line in lines])
    except re.error as error:
        raise ValueError(error.msg) from None


def _expanded(glob: str) -> Iterator[str]:
    found = _BRACES.search(glob) if glob.count("{") < 10 else None
    if found is None:
        yield glob
        return
    for choice in found[1].split(","):
        yield from _expanded(glob[: found.start()] + choice.strip() + glob[found.end() :])
