"""Writes to the terminal. The report goes to stdout, all else to stderr."""

import io
import os
import shutil
import sys
from contextlib import suppress
from typing import TextIO

import click

_LABEL_COLOURS = {"error": "red", "note": "cyan"}


def say(message: str, label: str = "") -> None:
    from brunt.text import inert

    lead = click.style(f"{label}: ", fg=_LABEL_COLOURS.get(label), bold=True) if label else ""
    _write(sys.stderr, f"{lead}{inert(message)}\n")


def emit(text: str) -> None:
    _write(sys.stdout, text)


def terminal_width() -> int:
    """0 in a pipe, where lines stay whole for grep."""
    return min(shutil.get_terminal_size().columns, 120) if sys.stdout.isatty() else 0


def _write(stream: TextIO, text: str) -> None:
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(errors="backslashreplace")
    colour = (
        False if os.environ.get("NO_COLOR") else True if os.environ.get("FORCE_COLOR") else None
    )
    try:
        click.echo(text, stream, nl=False, color=colour)
    except BrokenPipeError:
        # A reader such as `head` has seen enough. The exit status must still be the scan's.
        with suppress(OSError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
