import os
from pathlib import Path

import click

from brunt.cli.console import say


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--ref", metavar="REF", help="refs/pull/N/head or refs/heads/BRANCH [from Actions].")
def upload(file: Path, ref: str | None) -> None:
    """Send a SARIF report to GitHub code scanning.

    It needs GITHUB_TOKEN. A pull request takes a complete scan of its commits,
    and a branch a complete audit. Anything else is refused, as GitHub closes
    the alerts that an upload lacks.
    """
    from brunt.forges.github.upload import upload as send

    send(file, ref, dict(os.environ), say)
    say("GitHub has processed it.")
