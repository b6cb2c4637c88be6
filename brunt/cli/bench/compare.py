import click

from brunt.cli.bench.options import format_option, store_here
from brunt.cli.console import emit


@click.command()
@click.argument("first", metavar="A")
@click.argument("second", metavar="B")
@format_option
def compare(first: str, second: str, format_: str) -> None:
    """Show what changed in set-up and scores, and what is only noise.

    A and B are runs: an id, a label or `last`. Add :VARIANT to pick one variant.
    """
    from brunt.bench.compare import compare_runs
    from brunt.bench.render import render_comparisons

    emit(render_comparisons(compare_runs(store_here(), first, second), format_))
