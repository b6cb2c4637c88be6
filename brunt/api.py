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
from brunt.pipeline.estimate import Estimate, estimate
from brunt.pipeline.job import Job, Target, prepare
from brunt.pipeline.ledger import Observer
from brunt.pipeline.run import run_job
from brunt.proof.request import Proving, take_proving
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
    trace: StrPath
    # Settings, as in brunt.config.yaml
    provider: str
    model: str
    effort: str
    vectors: Sequence[str]
    fail_on: Severity | Literal["never"]
    runs: int
    min_votes: int
    lookups: int
    pack_tokens: int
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
    # Proofs and fixes, as on the command line
    tests: bool
    verify: bool
    only_proven: bool
    fix: bool
    pr: bool
    finding: str  # try only the finding with this id
    test_repairs: int
    fix_retries: int
    test_timeout: int
    test_memory: int
    proof_dir: StrPath
    unsafe_no_sandbox: bool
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
    observer = options.get("on_progress")
    with system_errors():
        job, proving = await to_thread.run_sync(_prepare, range, options)
        afterwards = await to_thread.run_sync(proving.afterwards, job)
        report = await run_job(job, observer=observer, afterwards=afterwards)
        return await to_thread.run_sync(proving.finish, report)


def dry_run(range: str | None = None, **options: Unpack[Options]) -> Estimate:
    """What `scan` would send and cost. It sends nothing, and needs no key."""
    with system_errors():
        job, _ = _prepare(range, options, dry_run=True)
        return estimate(job)


def _prepare(range: str | None, options: Options, *, dry_run: bool = False) -> tuple[Job, Proving]:
    settings: dict[str, Any] = dict(options)
    settings.pop("on_progress", None)
    patch, scope, config = (settings.pop(key, None) for key in ("patch", "scope", "config"))
    if not isinstance(patch, str | bytes | None):
        raise BruntError("`patch` is the patch's text. For a file, pass path.read_bytes().")
    if not all(isinstance(settings.get(key, False), bool) for key in ("audit", "staged")):
        raise BruntError("`audit` and `staged` are True or False. Paths go in `scope`.")
    env = dict(settings.pop("env", os.environ))
    scope = [scope] if isinstance(scope, str | os.PathLike) else scope or ()
    _check_names(range=[range or ""], repo=[settings.get("repo", "")], config=[config or ""])
    previous, trace = settings.pop("previous", None), settings.pop("trace", None)
    _check_names(trace=[trace or ""])
    _check_names(previous=[previous or ""], proof_dir=[settings.get("proof_dir") or ""])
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
        trace=Path(trace) if trace else None,
        trust_change=settings.pop("trust_change", None),
        intent=settings.pop("intent") if isinstance(settings.get("intent"), str) else "",
        dry_run=dry_run,
    )
    proving = take_proving(settings, target.folder.absolute())
    return prepare(target, settings, env), proving


def _check_names(**given: Any) -> None:
    """A command line can only give what the system accepts. Python can give anything."""
    for option, names in given.items():
        with suppress(TypeError, UnicodeError):
            if not any(b"\0" in os.fsencode(name) for name in names):
                continue
        raise BruntError(f"`{option}` takes text, with no NUL character.")
