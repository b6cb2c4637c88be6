"""AI code review that proves it reviewed your change."""

from importlib import import_module

TYPE_CHECKING = False  # no import of `typing` yet: see __main__.py
if TYPE_CHECKING:
    from brunt.api import dry_run, scan, scan_async
    from brunt.errors import BruntError
    from brunt.pipeline.estimate import Estimate
    from brunt.report.model import Finding, Report

__all__ = ["BruntError", "Estimate", "Finding", "Report", "dry_run", "scan", "scan_async"]
__version__ = "1.0.0"

_HOMES = {
    "BruntError": "errors",
    "Estimate": "pipeline.estimate",
    "Finding": "report.model",
    "Report": "report.model",
}

if not TYPE_CHECKING:

    def __getattr__(name):
        # Imported on first use, so that `brunt --help` does not wait for the pipeline.
        if name not in __all__:
            raise AttributeError(f"module 'brunt' has no attribute {name!r}")
        return getattr(import_module(f"brunt.{_HOMES.get(name, 'api')}"), name)
