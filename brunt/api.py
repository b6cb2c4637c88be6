"""brunt from Python. The commands and the MCP server call it too. See docs/commands.md."""

import asyncio
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypedDict, Unpack

import anyio
from anyio import to_thread

from brunt.errors import BruntError, system_errors
from brunt.files import check_writable, replace_file
from brunt.forges import CIOptions
from brunt.pipeline.estimate import Estimate, estimate
from brunt.pipeline.fallback import run_with_fallback
from brunt.pipeline.job import Job, Target, prepare
from brunt.pipeline.ledger import Observer
from brunt.pipeline.run import run_job
from brunt.policy.baseline import Accepted, finding_with_id, parse_baseline
from brunt.policy.trust import read_disk
from brunt.proof.options import read_proof_options
from brunt.report.json import render_json
from brunt.report.model import Finding, Report
from brunt.vectors import Severity

if TYPE_CHECKING:
    from brunt.forges.ci_run import CIRun
    from brunt.proof.session import ProofSession

StrPath = str | os.PathLike[str]


class _TargetKeywords(TypedDict, total=False):
    repo: StrPath
    staged: bool
    patch: str | bytes
    audit: bool
    scope: str | Sequence[str]
    config: StrPath
    trust_change: bool
    previous: StrPath
    trace: StrPath
    env: Mapping[str, str]
    on_progress: Observer


class _ProofKeywords(TypedDict, total=False):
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


class Options(_TargetKeywords, _ProofKeywords, total=False):
    """The keywords of `scan`. Those below are the settings, as in brunt.config.yaml."""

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


def scan(range: str | None = None, **options: Unpack[Options]) -> Report:
    """Review a change. Raises BruntError if the scan cannot start; read `status` for the rest."""
    with suppress(RuntimeError):
        asyncio.get_running_loop()
        raise BruntError("An event loop is running here. Use `await brunt.scan_async(...)`.")
    with system_errors():
        return anyio.run(partial(scan_async, range, **options))


async def scan_async(range: str | None = None, **options: Unpack[Options]) -> Report:
    """As `scan`. Cancelling it stops the requests; the answers so far stay in the cache."""
    with ExitStack() as stack:
        prepared = await to_thread.run_sync(stack.enter_context, prepare_scan(range, options))
        report = await prepared.review(options.get("on_progress"))
        return await to_thread.run_sync(prepared.finish, report)


def dry_run(range: str | None = None, **options: Unpack[Options]) -> Estimate:
    """What `scan` would send and cost. It sends nothing, and needs no key."""
    with prepare_scan(range, options, dry_run=True) as prepared:
        return prepared.estimate()


@dataclass(frozen=True)
class PreparedScan:
    """A scan in steps, for a caller that shows progress: `review`, `finish` and then `post`."""

    job: Job
    proofs: "ProofSession | None"
    ci_run: "CIRun | None"

    def estimate(self) -> Estimate:
        return estimate(self.job)

    async def review(
        self,
        on_progress: Observer | None = None,
        interrupt: anyio.Event | None = None,
        on_outage: Callable[[str], None] | None = None,
    ) -> Report:
        """Setting `interrupt` ends the review at once, with a report of what was done."""

        async def run(job: Job) -> Report:
            if self.ci_run and job.provider_name != self.job.provider_name:
                # Each provider has its own summary on the pull request, and so its own memory.
                job = await to_thread.run_sync(self.ci_run.with_memory, job)
            return await run_job(
                job,
                observer=on_progress,
                interrupt=interrupt,
                afterwards=self.proofs.prove if self.proofs else None,
                on_outage=on_outage,
            )

        return await run_with_fallback(self.job, run, on_outage)

    def finish(self, report: Report) -> Report:
        """Delivers tests and fixes, and checks the report against the pull request's comments."""
        report = self.proofs.finish(report) if self.proofs else report
        return self.ci_run.checked(report) if self.ci_run else report

    def post(self, report: Report) -> set[str]:
        """Comments, if asked to. Gives the fingerprints of the findings that have a thread."""
        return self.ci_run.post(report) if self.ci_run else set()


@contextmanager
def prepare_scan(
    range: str | None,
    options: Options,
    *,
    dry_run: bool = False,
    ci: CIOptions | None = None,
    on_proof: Callable[[Finding], None] = lambda finding: None,
) -> Iterator[PreparedScan]:
    """Checks the options and reads the change. Only with `ci` does a CI event choose the range."""
    with system_errors(), ExitStack() as stack:
        env, target = _environment(options), _target(range, options, dry_run)
        settings, ci_run = _settings(options), None
        if ci and ci.applies_in(env):
            from brunt.forges.ci_run import CIRun  # it imports httpx, which rules do not need

            ci_run = stack.enter_context(CIRun(ci, target, settings, env))
            target = ci_run.choose_target()
        proof_options = read_proof_options(options, target.folder.absolute())
        job = prepare(target, settings, env)
        proofs = proof_options.start(job, on_proof) if proof_options and not dry_run else None
        yield PreparedScan(ci_run.with_memory(job) if ci_run else job, proofs, ci_run)


class BaselineFile:
    """Open it before the scan: it raises BruntError if the file is damaged or cannot be written."""

    def __init__(self, job: Job, named: str | None) -> None:
        self._change, root = job.change, job.change.listing.head.git.root
        self.name = named or job.settings.baseline_path
        self._path = path = Path(named) if named else root / self.name
        check_writable(path, root)
        self._old = parse_baseline(read_disk(path) if path.exists() else None, str(path))

    def accept(self, report: Report, only: Sequence[str]) -> tuple[list[Accepted], int, int]:
        """Gives the entries that were added, how many were dropped, and how many there now are."""
        duplicates = [each for each in report.dismissed if each.duplicate_of]
        findings = [*report.findings, *report.suppressed, *duplicates]
        old, change = self._old, self._change
        if change.listing.kind == "audit" and not only:  # it also shows whose code is gone
            new = old.accepting(findings, change.files).within(change.listing.head.files)
        else:
            new = old.accepting(findings, (), [finding_with_id(each, findings) for each in only])
        replace_file(self._path, render_json(new).encode())
        added = [entry for entry in new.accepted if entry not in old.accepted]
        return added, len(old.accepted) + len(added) - len(new.accepted), len(new.accepted)


def _target(range: str | None, options: Options, dry_run: bool) -> Target:
    patch, scope, intent = options.get("patch"), options.get("scope"), options.get("intent")
    if not isinstance(patch, str | bytes | None):
        raise BruntError("`patch` is the patch's text. For a file, pass path.read_bytes().")
    if not all(isinstance(options.get(name, False), bool) for name in ("audit", "staged")):
        raise BruntError("`audit` and `staged` are True or False. Paths go in `scope`.")
    if not isinstance(options.get("trust_change"), int | None):  # "false" would count as True
        raise BruntError("`trust_change` is True, False or None.")
    scope = [scope] if isinstance(scope, str | os.PathLike) else scope or ()
    _check_text("range", [range or ""])
    _check_text("scope", scope)
    _check_text("proof_dir", [options.get("proof_dir") or ""])
    return Target(
        folder=_path("repo", options.get("repo")) or Path.cwd(),
        range=range,
        staged=options.get("staged", False),
        patch=patch.encode(errors="backslashreplace") if isinstance(patch, str) else patch,
        audit=options.get("audit", False),
        scope=tuple(map(os.fspath, scope)),
        config=_path("config", options.get("config")),
        previous=_path("previous", options.get("previous")),
        trace=_path("trace", options.get("trace")),
        trust_change=options.get("trust_change"),
        intent=intent if isinstance(intent, str) else "",
        dry_run=dry_run,
    )


def _settings(options: Options) -> dict[str, Any]:
    """Unknown keywords go along, as the settings' own check names the nearest known one."""
    others = {*_TargetKeywords.__annotations__, *_ProofKeywords.__annotations__}
    if isinstance(options.get("intent"), str):
        others.add("intent")
    return {name: value for name, value in options.items() if name not in others}


def _environment(options: Options) -> dict[str, str]:
    env = dict(options.get("env", os.environ))
    _check_text("env", [*env, *env.values()])
    if any("=" in os.fsdecode(name)[1:] for name in env):
        raise BruntError("A name in `env` has an = sign. Give names and values apart.")
    return env


def _path(option: str, given: StrPath | None) -> Path | None:
    _check_text(option, [given or ""])
    return Path(given) if given else None


def _check_text(option: str, values: Sequence[StrPath]) -> None:
    """A command line can only give what the system accepts. Python can give anything."""
    with suppress(TypeError, UnicodeError):
        if not any(b"\0" in os.fsencode(value) for value in values):
            return
    raise BruntError(f"`{option}` takes text, with no NUL character.")
