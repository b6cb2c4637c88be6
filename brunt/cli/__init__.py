"""The command line: options, signals and printing around the Python API, which is imported late."""

import atexit
import gc
import os
import sys
from importlib import import_module
from typing import Any

import click

from brunt import __version__
from brunt.cli.console import say
from brunt.errors import BruntError, system_errors

_COMMANDS = (
    "scan",
    "audit",
    "baseline",
    "upload",
    "hook",
    "mcp",
    "bench",
    "doctor",
    "cache",
    "schema",
)


def _tune_for_one_run() -> None:
    # A large change is a million small rows that live to the end, so collect garbage rarely.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # pydantic would read the metadata of every installed package, in search of plugins.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module = import_module(f"brunt.cli.{'scan' if cmd_name == 'audit' else cmd_name}")
        command: click.Command = getattr(module, cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        """Exit 1 means findings, so no failure may leave with Python's or click's own 1."""
        _tune_for_one_run()
        try:
            with system_errors():
                return super().invoke(ctx)
        except BruntError as error:
            say(str(error), label="error")
            sys.exit(2)
        except (KeyboardInterrupt, click.Abort):
            say("Interrupted before there was anything to report.", label="error")
            sys.exit(3)
        except (click.ClickException, click.exceptions.Exit):
            raise
        except Exception:  # noqa: BLE001
            import traceback

            traceback.print_exc()
            say("brunt itself failed, so there is no result. Please report this.", label="error")
            sys.exit(3)


@click.group(cls=_Commands, name="brunt", context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="brunt")
def main() -> None:
    """AI code review that proves it reviewed your change.

    \b
    Exit 0  complete, and nothing at or above --fail-on
         1  complete, with such findings
         2  could not start
         3  incomplete or untrusted
    """
