import os
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from brunt.cli.console import emit, say

if TYPE_CHECKING:
    from brunt.bench.mining.mine import Mined
    from brunt.bench.records import Case

_MOST_CASES = 50


@click.command()
@click.argument("revisions", metavar="[RANGE]", default="HEAD")
@click.option("--since", type=click.DateTime(["%Y-%m-%d"]), help="Only fixes from this day on.")
@click.option(
    "--limit",
    type=click.IntRange(1),
    default=_MOST_CASES,
    metavar="N",
    help=f"Cases to make, from the newest fixes [{_MOST_CASES}].",
)
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    default="-",
    help="Add the new cases to this file [stdout].",
)
def mine(revisions: str, since: datetime | None, limit: int, output: Path) -> None:
    """Make cases from this repository's history.

    For each fix in RANGE [HEAD], blame finds the change that brought the bug
    in, and the fixed lines are the label. Doubtful ones are left out.
    """
    from brunt.bench.mining.output import add_cases, case_lines
    from brunt.files import check_writable
    from brunt.text import count

    if str(output) == "-":
        emit(case_lines(_mine(revisions, since, limit)))
        return
    check_writable(output)
    added = add_cases(output, _mine(revisions, since, limit))
    advice = (
        "Read them: a fix can mislead." if added else "Try a longer history, or write your own."
    )
    say(f"Added {count(added, 'case')} to {output}. {advice}")


def mined_cases() -> "dict[str, Case]":
    return {f"Case {case.id}": case for case in _mine("HEAD", None, _MOST_CASES).cases}


def _mine(revisions: str, since: datetime | None, limit: int) -> "Mined":
    from brunt.bench.mining import mine as mining
    from brunt.repo.git import Git
    from brunt.text import count

    git = Git.discover(Path.cwd(), dict(os.environ))
    mined = mining.mine(git, revisions, since.isoformat() if since else None, limit)
    say(
        f"Read {count(mined.commits, 'commit')}, looked at {mined.fixes:,} whose subject speaks of "
        f"a fix, and made {count(len(mined.cases), 'case')}."
    )
    for reason, times in mined.left_out.most_common():
        say(f"Left out {times:,}: {reason}.")
    if git.line("rev-parse", "--is-shallow-repository") == "true":
        say("This clone is shallow. `git fetch --unshallow` gives more to mine.", label="note")
    return mined
