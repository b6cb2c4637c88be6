"""Runs on disk: a folder each, with a manifest and a log of scans that only ever grows."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from brunt.bench.records import FORMAT_VERSION, BenchRun, RunManifest, StoredScan
from brunt.errors import BruntError
from brunt.files import replace_file, writing
from brunt.repo.git import Git, GitError
from brunt.report.value import first_problem
from brunt.text import one_line

Shape = TypeVar("Shape", bound=BaseModel)

LAST = "last"
_MANIFEST, _LOG, _LOCK = "run.json", "scans.jsonl", "lock"


class _RunIsLocked(BruntError):
    pass


def find_home(folder: Path, env: Mapping[str, str]) -> Path:
    """The top of the checkout that holds `folder`; outside any, the folder itself."""
    try:
        return Git.discover(folder, env).root
    except GitError:
        return folder


@dataclass(frozen=True)
class RunStore:
    home: Path

    def folder(self, run_id: str = "") -> Path:
        folder = self.home / ".brunt" / "runs" / run_id
        if folder.resolve() != self.home.resolve() / ".brunt" / "runs" / run_id:
            raise BruntError(f"{folder} is behind a symlink, which brunt never follows. Remove it.")
        return folder

    def ids(self) -> list[str]:
        """Newest first."""
        return sorted((p.parent.name for p in self.folder().glob(f"*/{_MANIFEST}")), reverse=True)

    def new_id(self, started: datetime) -> str:
        """Ids sort by time. Making the folder claims the id, so two processes never share it."""
        with writing(self.folder()):
            self.folder().mkdir(parents=True, exist_ok=True)
            if not os.path.lexists(ignore := self.home / ".brunt" / ".gitignore"):
                replace_file(ignore, b"*\n")
            for number in range(1, 100):
                folder = self.folder(f"{started:%Y%m%d-%H%M%S}-{number:02}")
                try:
                    folder.mkdir()
                except FileExistsError:
                    continue
                return folder.name
        raise BruntError("Too many runs started in one second. Try again.")

    @contextmanager
    def lock(self, run_id: str) -> Iterator[None]:
        """The right to write to a run. The system frees it when its holder dies."""
        from filelock import FileLock, Timeout

        lock = FileLock(self.folder(run_id) / _LOCK, blocking=False)
        with writing(self.folder(run_id)):
            try:
                lock.acquire()
            except Timeout:
                raise _RunIsLocked(
                    f"Run {run_id} is going on in another process. Wait for it."
                ) from None
        try:
            yield
        finally:
            lock.release()

    def is_locked(self, run_id: str) -> bool:
        with suppress(_RunIsLocked), self.lock(run_id):
            return False
        return True

    def save(self, run_id: str, manifest: RunManifest) -> None:
        replace_file(self.folder(run_id) / _MANIFEST, manifest.model_dump_json(indent=1).encode())

    def append(self, run_id: str, scan: StoredScan) -> None:
        path = self.folder(run_id) / _LOG
        with writing(path), open(path, "a+b", opener=_no_links) as log:
            log.seek(max(0, log.tell() - 1))
            if log.read(1) not in (b"", b"\n"):  # half a line, from a process that was killed
                log.seek(0)
                log.truncate(log.read().rfind(b"\n") + 1)
            log.write(scan.model_dump_json(exclude_defaults=True).encode() + b"\n")
            log.flush()
            os.fsync(log.fileno())

    def manifest(self, run_id: str) -> RunManifest:
        path = self.folder(run_id) / _MANIFEST
        with _reading(str(path)):
            stored = json.loads(path.read_bytes())
            if isinstance(stored, dict) and stored.get("version") != FORMAT_VERSION:
                raise BruntError(f"Run {run_id} is in another brunt's format. Upgrade brunt.")
            return RunManifest.model_validate(stored)

    def load(self, run_id: str) -> BenchRun:
        manifest, path = self.manifest(run_id), self.folder(run_id) / _LOG
        with _reading(str(path)):
            lines = path.read_bytes().split(b"\n")[:-1] if path.exists() else []
        attempts = {}
        for number, line in enumerate(lines, 1):
            with _reading(f"{path}, line {number},"):
                scan = StoredScan.model_validate_json(line)
                if not 1 <= scan.repeat <= manifest.repeats:
                    raise ValueError(f"the run has no repeat {scan.repeat}")
            attempts[scan.attempt] = scan
        return BenchRun(id=run_id, manifest=manifest, attempts=tuple(attempts.values()))

    def read(self, run_id: str, name: str, shape: type[Shape]) -> Shape | None:
        """A further file in the run's folder, if it is there."""
        path = self.folder(run_id) / name
        with _reading(str(path)):
            return shape.model_validate_json(path.read_bytes()) if path.exists() else None

    def manifests(self) -> Iterator[tuple[str, RunManifest]]:
        """Of the runs that can be read, newest first."""
        for run_id in self.ids():
            try:
                yield run_id, self.manifest(run_id)
            except BruntError:
                continue

    def find(self, name: str) -> str:
        """By id, `last`, label (its newest run) or the start of an id."""
        ids = self.ids()
        if not ids:
            raise BruntError(f"There are no runs in {self.folder()}. Start one: brunt bench run.")
        if name in ids or name == LAST:
            return ids[0] if name == LAST else name
        if labelled := next((i for i, each in self.manifests() if each.label == name), None):
            return labelled
        starting = [run_id for run_id in ids if run_id.startswith(name)]
        if len(starting) != 1:
            many = "several runs" if starting else "no run"
            raise BruntError(f"'{one_line(name, 60)}' names {many}. See `brunt bench list`.")
        return starting[0]


def _no_links(name: str, flags: int) -> int:
    return os.open(name, flags | getattr(os, "O_NOFOLLOW", 0), 0o666)


@contextmanager
def _reading(place: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BruntError(f"{place} cannot be read: {error.strerror}.") from None
    except ValueError as error:
        cause = first_problem(error) if isinstance(error, ValidationError) else str(error)
        raise BruntError(f"{place} is damaged ({one_line(cause)}). Mend or delete it.") from None
