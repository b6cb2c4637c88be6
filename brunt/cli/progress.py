"""Shows that a scan is at work: by a live line on a terminal, else by a line now and then."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from brunt.cli.console import is_terminal, say
from brunt.pipeline.ledger import Observer, Progress
from brunt.report.wording import dollars

SECONDS_BETWEEN_LINES = 30.0


@contextmanager
def live_progress(*, after_first_answer: bool) -> Iterator[Observer]:
    with ExitStack() as stack:
        on_terminal = is_terminal(sys.stderr)
        bar = stack.enter_context(_bar(after_first_answer)) if on_terminal else None
        latest: Progress | None = None
        started, ended = time.monotonic(), threading.Event()

        def show(progress: Progress) -> None:
            nonlocal latest
            latest = progress
            if bar:
                bar(progress)

        def print_lines() -> None:
            while not ended.wait(SECONDS_BETWEEN_LINES):
                if not bar or (after_first_answer and not (latest and latest.usage.input_tokens)):
                    state = f": {_describe(latest)}" if latest else ""
                    say(f"Still at work after {time.monotonic() - started:,.0f} s{state}")

        printer = threading.Thread(target=print_lines, daemon=True)
        printer.start()
        stack.callback(printer.join)
        stack.callback(ended.set)
        yield show


@contextmanager
def _bar(after_first_answer: bool) -> Iterator[Observer]:
    from rich import progress as bars
    from rich.console import Console

    columns = (
        bars.SpinnerColumn(),
        bars.BarColumn(20),
        "{task.description}",
        bars.TimeElapsedColumn(),
    )
    display = bars.Progress(*columns, console=Console(stderr=True), transient=True)
    task = display.add_task("starting", total=None)
    with ExitStack() as stack:
        if not after_first_answer:
            stack.enter_context(display)

        def show(progress: Progress) -> None:
            if progress.usage.input_tokens and not display.live.is_started:
                stack.enter_context(display)
            # One step more than there are files: verdicts follow the last of them.
            total, done = progress.files + 1, progress.files_done
            display.update(task, description=_describe(progress), total=total, completed=done)

        yield show


def _describe(progress: Progress) -> str:
    usage = progress.usage
    parts = [f"{progress.files_done}/{progress.files} files", f"{progress.findings} found"]
    parts += [f"{usage.retries} retries"] if usage.retries else []
    parts += [dollars(usage.cost_usd)] if usage.cost_usd else []
    return ", ".join(parts)
