"""brunt from Python. docs/commands.md has examples."""

import asyncio
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Literal, TypedDict, Unpack

import anyio
from anyio import to_thread

from brunt.errors import BruntError, system_errors
from brunt.pipeline.job import Target, prepare
from brunt.pipeline.ledger import Observer
from brunt.pipeline.run import run_job
from brunt.report.model import Report
from brunt.vectors import Severity

StrPath = str | os.PathLike[str]


class Options(TypedDict, total=False):
    # What to scan
    repo: StrPath
    staged: bool
    patch: str | bytes
    audit: bool
    scope: str | Sequence[str]
    config: StrPath
    trust_change: bool
    previous: StrPath
    # Settings, as in brunt.config.yaml
    provider: str
    model: str
    effort: str
    vectors: Sequence[str]
    fail_on: Severity | Literal["never"]
    runs: int
    min_votes: int
    lookups: int
    intent: str | bool  # text adds to the stated intent, and False sends none
    seed: int
    canaries: int
    concurrency: int
    retries: int
    timeout: float
    max_cost: float
    max_tokens: int
    cache: bool
    baseline: bool
    baseline_path: str
    ignore: Sequence[str]
    guidelines: Sequence[str]
    # Surroundings
    env: Mapping[str, str]
    on_progress: Observer


def scan(range: str | None = None, **options: Unpack[Options]) -> Report:
    """Review a change. Raises BruntError if the scan cannot start; read `status` for the rest."""
    with suppress(RuntimeError):
        asyncio.get_running_loop()
        raise BruntError("An event loop is running here. Use `await brunt.scan_async(...)`.")
    with system_errors():
        return anyio.run(partial(scan_async, range, **options))


async def scan_async(range: str | None = None, **options: Unpack[Options]) -> Report:
    settings: dict[str, Any] = dict(options)
    patch, scope, config = (settings.pop(key, None) for key in ("patch", "scope", "config"))
    if not isinstance(patch, str | bytes | None):
        raise BruntError("`patch` is the patch's text. For a file, pass path.read_bytes().")
    if not all(isinstance(settings.get(key, False), bool) for key in ("audit", "staged")):
        raise BruntError("`audit` and `staged` are True or False. Paths go in `scope`.")
    env, observer = dict(settings.pop("env", os.environ)), settings.pop("on_progress", None)
    scope = [scope] if isinstance(scope, str | os.PathLike) else scope or ()
    _check_names(range=[range or ""], repo=[settings.get("repo", "")], config=[config or ""])
    previous = settings.pop("previous", None)
    _check_names(previous=[previous or ""])
    _check_names(scope=scope, env=[*env, *env.values()])
    if any("=" in os.fsdecode(name)[1:] for name in env):
        raise BruntError("A name in `env` has an = sign. Give names and values apart.")
    target = Target(
        folder=Path(settings.pop("repo", ".")),
        range=range,
        staged=settings.pop("staged", False),
        patch=patch.encode(errors="backslashreplace") if isinstance(patch, str) else patch,
        audit=settings.pop("audit", False),
        scope=tuple(map(os.fspath, scope)),
        config=Path(config) if config else None,
        previous=Path(previous) if previous else None,
        trust_change=settings.pop("trust_change", None),
        intent=settings.pop("intent") if isinstance(settings.get("intent"), str) else "",
    )
    with system_errors():
        job = await to_thread.run_sync(prepare, target, settings, env)
        return await run_job(job, observer=observer)


def _check_names(**given: Any) -> None:
    """A command line can only give what the system accepts. Python can give anything."""
    for option, names in given.items():
        with suppress(TypeError, UnicodeError):
            if not any(b"\0" in os.fsencode(name) for name in names):
                continue
        raise BruntError(f"`{option}` takes text, with no NUL character.")
