import json
import os
import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from brunt.cli.console import emit, is_terminal, sigterm_as_ctrl_c
from brunt.cli.options import ScanArguments, option, read_arguments
from brunt.cli.scan import scan
from brunt.errors import BruntError, system_errors
from brunt.text import one_line

if TYPE_CHECKING:
    from brunt.report.model import Report

_REFUSED = {
    ("patch", "dry_run"): "--patch and --dry-run review none of the agent's work",
    ("pr", "pr_comment", "pr_number"): "--pr and --pr-comment need commits that are pushed",
}


class _HookCommand(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """To an agent, click's exit 2 means "keep working", and it would mean that every time."""
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            answer = _not_reviewed(f"{error.format_message()} Correct the hook's command.")
            emit(json.dumps(answer) + "\n")
            ctx.exit(0)


@click.command(cls=_HookCommand, params=list(scan.params))
@option(
    "--max-rounds",
    type=click.IntRange(min=0),
    default=3,
    metavar="N",
    help="How often to send the agent back in one turn [3].",
)
@option(
    "--time-limit",
    type=click.IntRange(1, 86_400),
    default=540,
    metavar="SECONDS",
    help="For the scan. Keep it under the hook's own timeout [540].",
)
def hook(max_rounds: int, time_limit: int, **given: Any) -> None:
    """Review a coding agent's work before it stops.

    A Stop hook for Claude Code and Codex. It reads their JSON on stdin, scans
    as `brunt scan` does, and answers in JSON on stdout. It always exits 0.
    """
    try:
        with system_errors(), sigterm_as_ctrl_c(), _interrupted_after(time_limit):
            answer = _answer(given, max_rounds)
    except BruntError as error:
        answer = _not_reviewed(str(error))
    except KeyboardInterrupt:
        answer = _not_reviewed("It was interrupted, or reached --time-limit.")
    except Exception:  # noqa: BLE001
        traceback.print_exc()
        answer = _not_reviewed("brunt itself failed. Run `brunt scan`, and please report this.")
    emit(json.dumps(answer) + "\n")


def _answer(given: dict[str, Any], max_rounds: int) -> dict[str, str]:
    from brunt.providers.base import STARTED_BY_BRUNT
    from brunt.stop_hook import StopHook, read_event

    if os.environ.get(STARTED_BY_BRUNT):  # this agent is the reviewer of another scan
        return {}
    for names, why in _REFUSED.items():
        if any(map(given.get, names)):
            raise BruntError(f"{why}. Leave them out.")
    # A CI event would choose the pushed commits, and leave out what the agent has written since.
    arguments = replace(read_arguments(**given), ci=None)
    is_piped = sys.stdin is not None and not is_terminal(sys.stdin)
    event = read_event(sys.stdin.buffer.read() if is_piped else b"")
    with chdir(event.cwd):
        stop_hook = StopHook(event, arguments.range, arguments.options, arguments.outputs)
        return stop_hook.answer(partial(_scan, arguments), max_rounds)


def _scan(arguments: ScanArguments, range_: str | None) -> "Report":
    from brunt.cli.output import choose_outputs
    from brunt.cli.running import prepared, run_scan

    outputs = replace(choose_outputs(arguments.format, arguments.outputs), stdout=None)
    with prepared(replace(arguments, range=range_)) as scan:
        report = run_scan(scan)
    outputs.write(report)
    return report


def _not_reviewed(cause: str) -> dict[str, str]:
    return {"systemMessage": f"brunt: NOT REVIEWED. {one_line(cause, 600)}"}


@contextmanager
def _interrupted_after(seconds: int) -> Iterator[None]:
    """Ends the scan as Ctrl-C does. An agent would kill a late hook, and say nothing."""

    def interrupt() -> None:
        if sys.platform == "win32":
            signal.raise_signal(signal.SIGINT)
        else:
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)

    timer = threading.Timer(seconds, interrupt)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
