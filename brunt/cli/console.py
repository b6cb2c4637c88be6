"""The terminal and its signals. The report goes to stdout, and all else to stderr."""

import io
import os
import shutil
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any, TextIO

import click

from brunt.errors import BruntError
from brunt.text import inert

_LABEL_COLOURS = {"error": "red", "note": "cyan"}


def say(message: str, label: str = "") -> None:
    if label == "warning" and in_actions():
        from brunt.forges.github.runner import annotation

        _write(sys.stderr, annotation("warning", [message], title="brunt") + "\n")
        return
    lead = click.style(f"{label}: ", fg=_LABEL_COLOURS.get(label), bold=True) if label else ""
    _write(sys.stderr, f"{lead}{inert(message)}\n")


def emit(text: str) -> None:
    _write(sys.stdout, text)


def terminal_width() -> int:
    """0 in a pipe, where lines stay whole for grep."""
    return min(shutil.get_terminal_size().columns, 120) if is_terminal(sys.stdout) else 0


def is_terminal(stream: TextIO | None) -> bool:
    """A stream that the caller closed is None."""
    return stream is not None and stream.isatty()


def in_actions() -> bool:
    return any(map(os.environ.get, ("GITHUB_ACTIONS", "GITHUB_STEP_SUMMARY")))


def sigterm_as_ctrl_c() -> AbstractContextManager[None]:
    """The stack then unwinds, which removes scratch folders and ends git processes."""
    return signals_handled_by(signal.default_int_handler)


@contextmanager
def signals_handled_by(handler: Callable[[int, Any], Any]) -> Iterator[None]:
    wanted = [signal.SIGINT, signal.SIGTERM]
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup
        wanted.append(signal.SIGHUP)
    before = {number: signal.signal(number, handler) for number in wanted}
    try:
        yield
    finally:
        for number, old in before.items():
            signal.signal(number, old)


def _write(stream: TextIO | None, text: str) -> None:
    if stream is None:
        return
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(errors="backslashreplace")
    colour = (
        False if os.environ.get("NO_COLOR") else True if os.environ.get("FORCE_COLOR") else None
    )
    try:
        click.echo(text, stream, nl=False, color=colour)
    except OSError as error:
        with suppress(OSError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        # A reader such as `head` has seen enough, and the exit status must still be the scan's.
        if stream is sys.stdout and not isinstance(error, BrokenPipeError):
            raise BruntError(f"Cannot write to stdout: {error.strerror}.") from None
