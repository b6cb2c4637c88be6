import sys
from pathlib import Path

import click

from brunt.cli.console import emit
from brunt.cli.options import provider_options

_COLOURS = {"ok": "green", "warn": "yellow", "FAIL": "red"}


@click.command()
@provider_options
@click.option("--effort", metavar="LEVEL", help="Reasoning effort, such as low or high.")
def doctor(config: Path | None, **overrides: str | None) -> None:
    """Check git, the settings and each available provider.

    Each provider gets one small request of the kind that a scan sends.
    """
    import os

    from brunt.pipeline.diagnose import diagnose
    from brunt.text import inert

    healthy = True
    for check in diagnose(Path.cwd(), config, overrides, dict(os.environ)):
        result = click.style(f"{check.result:5}", fg=_COLOURS[check.result])
        emit(f"{result}{check.name}: {inert(check.detail)}\n")
        healthy &= check.result != "FAIL"
    sys.exit(0 if healthy else 2)
