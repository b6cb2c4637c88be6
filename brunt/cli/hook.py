import json
from typing import Any

import click

from brunt.cli.console import emit
from brunt.cli.options import option
from brunt.cli.scan import scan
from brunt.errors import BruntError, system_errors


class _Hook(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """To an agent, click's exit 2 means "keep working", and it would mean that every time."""
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            _answer(_failure(f"{error.format_message()} Correct the hook's command."))
            ctx.exit(0)


@click.command(cls=_Hook, params=list(scan.params))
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
def hook(**options: Any) -> None:
    """Review a coding agent's work before it stops.

    A Stop hook for Claude Code and Codex. It reads their JSON on stdin, scans
    as `brunt scan` does, and answers in JSON on stdout. It always exits 0.
    """
    from brunt.cli.hooking import answer_stop
    from brunt.cli.running import sigterm_as_ctrl_c

    try:
        with system_errors(), sigterm_as_ctrl_c():
            answer = answer_stop(options)
    except BruntError as error:
        answer = _failure(str(error))
    except KeyboardInterrupt:
        answer = _failure("It was interrupted, or reached --time-limit.")
    except Exception:  # noqa: BLE001
        import traceback

        traceback.print_exc()
        answer = _failure("brunt itself failed. Run `brunt scan`, and please report this.")
    _answer(answer)


def _failure(cause: str) -> dict[str, str]:
    from brunt.text import one_line

    return {"systemMessage": f"brunt: NOT REVIEWED. {one_line(cause, 600)}"}


def _answer(answer: dict[str, str]) -> None:
    emit(json.dumps(answer) + "\n")
