"""The commands that read stored runs: list, compare and report."""

import os
from collections.abc import Sequence
from pathlib import Path

from brunt.bench.compare import compare_runs
from brunt.bench.render import aligned, render
from brunt.bench.sections import run_table
from brunt.bench.store import RunStore, find_home
from brunt.bench.summary import RunList, list_entry, summarise
from brunt.cli.console import emit, say
from brunt.errors import BruntError
from brunt.files import check_writable
from brunt.report.json import render_json
from brunt.text import inert

_REPORT_FILES = {".md": "report.md", ".json": "summary.json", ".html": "report.html"}


def store_here() -> RunStore:
    return RunStore(find_home(Path.cwd(), dict(os.environ)))


def list_runs(format_: str) -> None:
    store, entries = store_here(), []
    for run_id in store.ids():
        try:
            entries.append(list_entry(store.load(run_id)))
        except BruntError as error:
            say(str(error), label="note")
    listing = RunList(runs=tuple(entries))
    if format_ == "json":
        emit(render_json(listing))
    elif entries:
        emit("".join(f"{line}\n" for line in aligned(run_table(listing))))
    else:
        say("There are no runs yet. Start one with `brunt bench run`.")


def compare(first: str, second: str, format_: str) -> None:
    emit(render(compare_runs(store_here(), first, second), format_))


def report(name: str, outputs: Sequence[Path]) -> None:
    from brunt.bench.page import render_page
    from brunt.cli.output import write_file

    store = store_here()
    run = store.load(store.find(name))
    paths = [path for each in outputs or [store.folder(run.id)] for path in _report_files(each)]
    for path in paths:
        check_writable(path)
    summary = summarise(run)
    writers = {
        ".md": lambda: render(summary, "markdown"),
        ".json": lambda: render_json(summary.to_publish()),
        ".html": lambda: render_page(summary),
    }
    for path in paths:
        write_file(path, writers[path.suffix.lower()]())
        emit(f"{inert(str(path))}\n")


def _report_files(output: Path) -> list[Path]:
    if output.suffix.lower() in _REPORT_FILES and not output.is_dir():
        return [output]
    if output.is_file() or str(output) == "-":
        endings = ", ".join(_REPORT_FILES)
        raise BruntError(f"Cannot tell a format from {output}. End it in {endings}.")
    return [output / name for name in _REPORT_FILES.values()]
