"""A report's paths as seen from another folder than the repository's root."""

import os
from pathlib import Path
from typing import Any

from brunt.report.model import Report


def seen_from(folder: Path, report: Report, root: Path) -> Report:
    """For display only: memory, baselines and forges need paths from the root."""

    def moved(path: str) -> str:
        # A patch's paths can start anywhere, as those of `git diff --relative` do.
        if report.scan.input == "patch" and not os.path.lexists(root / path):
            return path
        return Path(os.path.relpath(root / path, folder)).as_posix()

    def all_moved(items: tuple[Any, ...]) -> tuple[Any, ...]:
        return tuple(
            item.model_copy(
                update={"path": moved(item.path)}
                | ({"related": all_moved(item.related)} if hasattr(item, "related") else {})
            )
            for item in items
        )

    lists = ("files", "findings", "fixed", "dismissed", "suppressed")
    update = {name: all_moved(getattr(report, name)) for name in lists}
    return report.model_copy(update=update | {"files_read": tuple(map(moved, report.files_read))})
