"""The one error that users are meant to see."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

_NO_ROOM = "Free some space, or set TMPDIR to a folder that has some."
_REMEDIES = {
    errno.ENOSPC: _NO_ROOM,
    errno.EDQUOT: _NO_ROOM,
    errno.EFBIG: "Raise the limit with `ulimit -f`.",
    errno.EMFILE: "Raise the limit with `ulimit -n`, or lower --concurrency.",
    errno.E2BIG: "Shorten the arguments or the environment.",
}
_ANY_REMEDY = "Check the paths that you gave, and that this folder and TMPDIR exist and have room."


class BruntError(Exception):
    """The work could not start (exit 2). The message names the cause and the remedy."""


def how_to_install(extra: str) -> str:
    """pip alone would miss the environment that pipx made for brunt."""
    spec = f"'.[{extra}]'"
    return f"in a clone of brunt, run `pipx install --force {spec}` or `pip install {spec}`"


@contextmanager
def system_errors() -> Iterator[None]:
    """A full disk and its kin can strike anywhere, so the command and the API catch them here."""
    try:
        yield
    except (OSError, MemoryError, ExceptionGroup) as raised:
        error: BaseException = raised
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, MemoryError):
            raise BruntError("Out of memory. Scan the change in parts, with --scope.") from None
        if not isinstance(error, OSError):
            raise
        place = f" ({error.filename})" if error.filename else ""
        cause = f"{error.strerror or error}{place}"
        remedy = _REMEDIES.get(error.errno or 0, _ANY_REMEDY)
        raise BruntError(f"The system refused: {cause}. {remedy}") from None
