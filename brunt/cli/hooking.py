"""What `hook` does once its options are read: whether to scan, and whether the agent may stop."""

import io
import json
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import chdir, contextmanager, redirect_stdout, suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

import click
from pydantic import BaseModel

from brunt.change.listing import Listing
from brunt.cli.console import is_terminal
from brunt.cli.output import Outputs, choose_outputs
from brunt.cli.scan import scan
from brunt.errors import BruntError
from brunt.pipeline.job import Target, list_target
from brunt.providers.base import STARTED_BY_BRUNT
from brunt.providers.cache import AnswerCache, default_cache_path
from brunt.repo.git import Git, GitError
from brunt.repo.limits import MAX_FILE_BYTES
from brunt.repo.snapshot import read_versions
from brunt.report.agent import for_agent, for_user
from brunt.report.model import Report
from brunt.text import count

_NO_EVENT = "`brunt hook` needs a coding agent's JSON on stdin. By hand, run `brunt scan`."


class _Event(BaseModel):
    cwd: Path = Path()
    session_id: str = ""
    hook_event_name: str = "Stop"
    stop_hook_active: bool = False  # a hook has already sent the agent back in this turn


class _Start(BaseModel):
    commit: str  # or the empty tree, before the first commit


class _LastStop(BaseModel):
    rounds: int = 0  # in this turn
    work: str = ""  # a hash of what was scanned, if that scan was complete
    gating: int = 0


def answer_stop(options: dict[str, Any]) -> dict[str, str]:
    """`reason` is for the agent and `systemMessage` for its user. Empty lets it stop in silence."""
    if os.environ.get(STARTED_BY_BRUNT):  # this agent is the reviewer of another scan
        return {}
    if options["patch"] or options["dry_run"]:
        raise BruntError("--patch and --dry-run review none of the agent's work. Leave them out.")
    event = _read_event()
    cache = AnswerCache(default_cache_path(os.environ))
    with chdir(event.cwd), _time_limit(options.pop("time_limit")):
        if event.hook_event_name == "SessionStart":
            _note_start(event, cache)
            return {}
        return _decide(event, cache, options.pop("max_rounds"), options)


def _read_event() -> _Event:
    if sys.stdin is None or is_terminal(sys.stdin):
        raise BruntError(_NO_EVENT)
    try:  # not pydantic's parser, which refuses half an emoji in the agent's last message
        event = _Event.model_validate(json.load(sys.stdin.buffer))
    except (ValueError, RecursionError):
        raise BruntError(_NO_EVENT) from None
    if not event.cwd.is_dir():
        raise BruntError(f"The agent's folder {event.cwd} does not exist.")
    return event


def _key(event: _Event, *parts: object) -> str:
    return sha256(ascii(["hook", event.session_id, *parts]).encode()).hexdigest()


def _note_start(event: _Event, cache: AnswerCache) -> None:
    with suppress(GitError):  # the first stop will report it
        git = Git.discover(Path.cwd(), os.environ)
        if not cache.get(key := _key(event, git.root), _Start):  # a session can be resumed
            cache.put({key: _Start(commit=git.resolve("HEAD") or git.empty_tree())})


def _since_start(event: _Event, cache: AnswerCache, listing: Listing) -> str | None:
    """With no remote, a commit on the default branch moves the base, and would go unreviewed."""
    git, head = listing.head.git, listing.head_commit
    start = cache.get(_key(event, git.root), _Start)
    if not (start and head) or start.commit == head or listing.base.commit != head:
        return None
    commit = start.commit
    is_behind = commit == git.empty_tree() or git.line("merge-base", commit, head) == commit
    return commit if is_behind and not git.line("remote") else None


def _decide(
    event: _Event, cache: AnswerCache, max_rounds: int, options: dict[str, Any]
) -> dict[str, str]:
    key = _key(event)
    # With no record of this turn, there is no knowing how many rounds it has had.
    last = cache.get(key, _LastStop) or _LastStop(rounds=max_rounds)
    if not event.stop_hook_active:
        last.rounds = 0
        cache.put({key: last})
    target = Target(range=options["range_"] or options["diff"], staged=options["staged"])
    listing = list_target(target, os.environ)
    if not (target.range or target.staged) and (start := _since_start(event, cache, listing)):
        options = options | {"range_": start}
        listing = list_target(Target(range=start), os.environ)
    if not listing.deltas:
        return {}
    work = _hash_work(listing, options)
    if work == last.work:
        still = f"brunt: {count(last.gating, 'gating finding')} still open, as nothing has changed."
        return {"systemMessage": f"{still} See `brunt scan`."} if last.gating else {}
    report = _scan(options)
    gating = sum(finding.gates for finding in report.findings)
    rounds = last.rounds + bool(gating)
    done = work if report.status == "complete" else ""
    cache.put({key: _LastStop(rounds=rounds, work=done, gating=gating)})
    root = listing.head.git.root
    if gating and rounds <= max_rounds and not (cache.problem and event.stop_hook_active):
        reason = for_agent(report, root, Path.cwd(), f"round {rounds} of {max_rounds}")
        return {"decision": "block", "reason": reason, "systemMessage": for_user(report)}
    return {"systemMessage": for_user(report, list_open=True)}


def _hash_work(listing: Listing, options: dict[str, Any]) -> str:
    git = listing.head.git
    digest = sha256(ascii([git.root, listing.deltas, sorted(options.items())]).encode())
    on_disk = [d.new for d in listing.deltas if d.new and isinstance(d.new.content, Path)]
    for data in read_versions(git, [each for each in on_disk if each.is_regular], MAX_FILE_BYTES):
        digest.update(sha256(data).digest())
    return digest.hexdigest()


def _scan(options: dict[str, Any]) -> Report:
    """Through the command itself, so that each option means the same here."""
    files = choose_outputs(options["format_"], options["outputs"]).files
    with redirect_stdout(io.StringIO()) as printed, suppress(SystemExit):
        click.get_current_context().invoke(scan, **options | {"format_": "json", "outputs": ()})
    report = Report.model_validate_json(printed.getvalue())
    if files:
        Outputs(None, files).write(report)
    return report


@contextmanager
def _time_limit(seconds: int) -> Iterator[None]:
    """Ends the scan as Ctrl-C does. An agent would kill a late hook, and say nothing."""

    def interrupt() -> None:
        if sys.platform == "win32":
            signal.raise_signal(signal.SIGINT)
        else:
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)

    timer = threading.Timer(seconds, interrupt)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
