import click

from brunt.cli.bench.compare import compare
from brunt.cli.bench.list import list_
from brunt.cli.bench.mine import mine
from brunt.cli.bench.report import report
from brunt.cli.bench.run import run
from brunt.cli.bench.tune import tune


@click.group(commands=[run, list_, compare, report, mine, tune])
def bench() -> None:
    """Measure variance, compare providers, learn from history."""
