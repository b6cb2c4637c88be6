import click

from brunt.cli.bench.options import store_here
from brunt.cli.console import emit, say
from brunt.errors import BruntError


@click.command("list")
@click.option("--format", "format_", type=click.Choice(["text", "json"]), default="text")
def list_(format_: str) -> None:
    """List the stored runs, newest first."""
    from brunt.bench.listing import Listing, entry, table
    from brunt.bench.render import aligned
    from brunt.report.json import render_json

    store, entries = store_here(), []
    for run_id in store.ids():
        try:
            entries.append(entry(store.load(run_id)))
        except BruntError as error:
            say(str(error), label="note")
    if format_ == "json":
        emit(render_json(Listing(runs=tuple(entries))))
    elif entries:
        emit("".join(f"{line}\n" for line in aligned(table(entries))))
    else:
        say("There are no runs yet. Start one with `brunt bench run`.")
