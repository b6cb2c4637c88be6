"""The options that several of bench's commands share."""

import math
import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from brunt.cli.options import option, together
from brunt.providers.choose import PROVIDERS

if TYPE_CHECKING:
    from brunt.bench.store import Store


def store_here() -> "Store":
    from brunt.bench.store import Store, find_home

    return Store(find_home(Path.cwd(), dict(os.environ)))


def _finite(_: click.Context, __: click.Parameter, value: float | None) -> float | None:
    if value is not None and not (0 <= value < math.inf):
        raise click.BadParameter("give an amount in dollars, such as 25")
    return value


cases_option = option(
    "--cases",
    "cases_file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Labelled changes, a line of JSON each.",
)

format_option = option(
    "--format",
    "format_",
    type=click.Choice(["text", "json", "markdown"], case_sensitive=False),
    default="text",
    help="[text]",
)

scanning_options = together(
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
        type=click.IntRange(1, 32),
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
    option("--no-intent", "intent", flag_value=False, default=None),
    option("--canaries", type=int, metavar="N"),
    option("--no-canary", is_flag=True),
    option("--concurrency", type=int, metavar="N"),
    option("--retries", type=int, metavar="N"),
    option("--timeout", type=float, metavar="SECONDS"),
    option("--max-tokens", type=int, metavar="N"),
    option("--no-cache", is_flag=True, hidden=True, expose_value=False),  # bench never uses it
)
