from pathlib import Path

import click

from brunt.cli.bench.options import store_here
from brunt.cli.console import emit
from brunt.errors import BruntError

_FILES = {".md": "report.md", ".json": "summary.json", ".html": "report.html"}


@click.command()
@click.argument("name", metavar="[RUN]", default="last")
@click.option(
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
    from brunt.bench.page import render_page
    from brunt.bench.render import render_summary
    from brunt.bench.summary import summarise
    from brunt.cli.output import write_file
    from brunt.files import check_writable
    from brunt.text import inert

    store = store_here()
    run = store.load(store.find(name))
    paths = [path for each in outputs or [store.folder(run.id)] for path in _files(each)]
    for path in paths:
        check_writable(path)
    summary = summarise(run)
    writers = {
        ".md": lambda: render_summary(summary, "markdown"),
        ".json": lambda: render_summary(summary.to_publish(), "json"),
        ".html": lambda: render_page(summary),
    }
    for path in paths:
        write_file(path, writers[path.suffix.lower()]())
        emit(f"{inert(str(path))}\n")


def _files(output: Path) -> list[Path]:
    if output.suffix.lower() in _FILES and not output.is_dir():
        return [output]
    if output.is_file() or str(output) == "-":
        raise BruntError(f"Cannot tell a format from {output}. End it in {', '.join(_FILES)}.")
    return [output / name for name in _FILES.values()]
