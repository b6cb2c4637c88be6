"""The options of `brunt bench`. `brunt --help` loads this file, so the work is imported late."""

import math
from pathlib import Path
from typing import Any

import click

from brunt.cli.options import option, together
from brunt.providers.choose import PROVIDERS

MOST_MINED_CASES = 50


def _finite(_: click.Context, __: click.Parameter, value: float | None) -> float | None:
    if value is not None and not (0 <= value < math.inf):
        raise click.BadParameter("give an amount in dollars, such as 25")
    return value


_format_option = option(
    "--format",
    "format_",
    type=click.Choice(["text", "json", "markdown"], case_sensitive=False),
    default="text",
    help="[text]",
)

_scanning_options = together(
    option(
        "--cases",
        "cases_file",
        type=click.Path(dir_okay=False, path_type=Path),
        help="Labelled changes, a line of JSON each.",
    ),
    option(
        "--match",
        type=click.Choice(["lines", "meaning"], case_sensitive=False),
        help="How findings match known bugs. For meaning, a model is the judge [lines].",
    ),
    option("--judge", metavar="PROVIDER[/MODEL]", help="For --match meaning [the first model]."),
    _format_option,
    option(
        "--runs",
        "repeats",
        type=click.IntRange(1, 1000),
        default=3,
        metavar="N",
        help="Fresh scans of each change [3].",
    ),
    option("--variant", "names", multiple=True, metavar="NAME", help="From the settings file."),
    option(
        "--provider",
        "providers",
        multiple=True,
        type=click.Choice([*PROVIDERS, "rules"], case_sensitive=False),
        metavar="NAME",
        help=f"{', '.join(PROVIDERS)}, or rules.",
    ),
    option("--model", "models", multiple=True, metavar="ID", help="The provider's name for it."),
    option("--config", type=click.Path(path_type=Path), help="Settings [brunt.config.yaml]."),
    option("--max-cost", type=float, callback=_finite, metavar="USD", help="For it all [10]."),
    option(
        "--jobs",
        type=click.IntRange(1, 256),
        default=1,
        metavar="N",
        help="Scans at once; more than 1 skews their times [1].",
    ),
    option("--dry-run", is_flag=True, help="Check the cases and estimate the cost; send nothing."),
    option("--consensus", "runs", type=int, metavar="N", help="Each scan's own --runs [1]."),
    option("--min-votes", type=int, metavar="N", help="Of those, how many must agree."),
    option("--effort", metavar="LEVEL", help="As for `brunt scan`, like all that follow."),
    option("--vectors", metavar="A,B"),
    option("--fail-on", metavar="SEVERITY"),
    option("--lookups", type=int, metavar="N"),
    option("--pack-tokens", type=int, metavar="N"),
    option("--no-intent", "intent", flag_value=False, default=None),
    option("--canaries", type=int, metavar="N"),
    option("--no-canary", is_flag=True),
    option("--concurrency", type=int, metavar="N"),
    option("--retries", type=int, metavar="N"),
    option("--timeout", type=float, metavar="SECONDS"),
    option("--max-tokens", type=int, metavar="N"),
    option("--no-cache", is_flag=True, hidden=True, expose_value=False),  # bench never uses it
)


@click.group()
def bench() -> None:
    """Measure variance, compare providers, learn from history."""


@bench.command()
@click.argument("range_", metavar="[RANGE]", required=False)
@option("--label", default="", help="A name to find the run by.")
@option("--resume", metavar="[RUN]", is_flag=False, flag_value="last", help="Go on with it.")
@option("--fresh", is_flag=True, help="Start over, though this run was begun before.")
@_scanning_options
def run(**options: Any) -> None:
    """Scan a RANGE, or each of --cases, several times, and score the results.

    Repeat --variant, --provider or --model to compare several. The same
    command takes up a run that was interrupted.

    \b
    Exit 0  every scan was complete
         2  could not start
         3  some scans failed, were untrusted or are still to do
    """
    from brunt.cli.bench import scanning

    scanning.run(**options)


@bench.command()
@option("--notes", type=click.IntRange(1, 10), default=3, metavar="N", help="To try [3].")
@_scanning_options
def tune(**options: Any) -> None:
    """Practise on cases, and keep the review notes that help.

    The model writes notes from its mistakes on a third of the cases. A note
    goes into .brunt-notes.md only if it raises F1 on the rest, beyond noise.
    Without --cases, they are mined from this repository's history. The same
    command takes up a tuning that was interrupted.
    """
    from brunt.cli.bench import scanning

    scanning.tune(**options)


@bench.command("list")
@option("--format", "format_", type=click.Choice(["text", "json"]), default="text")
def list_(format_: str) -> None:
    """List the stored runs, newest first."""
    from brunt.cli.bench import reading

    reading.list_runs(format_)


@bench.command()
@click.argument("first", metavar="A")
@click.argument("second", metavar="B")
@_format_option
def compare(first: str, second: str, format_: str) -> None:
    """Show what changed in set-up and scores, and what is only noise.

    A and B are runs: an id, a label or `last`. Add :VARIANT to pick one variant.
    """
    from brunt.cli.bench import reading

    reading.compare(first, second, format_)


@bench.command()
@click.argument("name", metavar="[RUN]", default="last")
@option(
    "--output",
    "-o",
    "outputs",
    multiple=True,
    type=click.Path(path_type=Path),
    help="A folder for all three, or a .md, .json or .html file [the run's folder].",
)
def report(name: str, outputs: tuple[Path, ...]) -> None:
    """Write a run as Markdown, as JSON to publish, and as an HTML page with plots.

    RUN is an id, a label or `last`, the default. The JSON holds scores and
    set-up, and no finding, path or address.
    """
    from brunt.cli.bench import reading

    reading.report(name, outputs)


@bench.command()
@click.argument("revisions", metavar="[RANGE]", default="HEAD")
@option("--since", type=click.DateTime(["%Y-%m-%d"]), help="Only fixes from this day on.")
@option(
    "--limit",
    type=click.IntRange(1),
    default=MOST_MINED_CASES,
    metavar="N",
    help=f"Cases to make, from the newest fixes [{MOST_MINED_CASES}].",
)
@option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    default="-",
    help="Add the new cases to this file [stdout].",
)
def mine(**options: Any) -> None:
    """Make cases from this repository's history.

    For each fix in RANGE [HEAD], blame finds the change that brought the bug
    in, and the fixed lines are the label. Doubtful ones are left out.
    """
    from brunt.cli.bench import mining

    mining.mine(**options)
