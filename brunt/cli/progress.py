"""A live line of progress, on a terminal only."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from brunt.cli.console import is_terminal
from brunt.pipeline.ledger import Observer, Progress
from brunt.report.wording import dollars


@contextmanager
def live_progress(*, after_first_answer: bool) -> Iterator[Observer | None]:
    if not is_terminal(sys.stderr):
        yield None
        return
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
