"""The formats by name. Each is imported only when it is asked for."""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Literal, get_args

if TYPE_CHECKING:
    from brunt.report.model import Report

Format = Literal["text", "json", "sarif", "markdown", "codequality"]
FORMATS = get_args(Format)
EXTENSIONS = {".txt": "text", ".json": "json", ".sarif": "sarif", ".md": "markdown"}


def render(report: "Report", name: str) -> str:
    renderer: Callable[[Report], str] = getattr(
        import_module(f"brunt.report.{name}"), f"render_{name}"
    )
    return renderer(report)
