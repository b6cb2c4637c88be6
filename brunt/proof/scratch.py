"""Scratch folders that outlive no scan, and the copy of the project in which tests run."""

import os
import shutil
import stat
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from brunt.repo.git import Git
from brunt.repo.snapshot import EXECUTABLE, Version, read_versions

Files = Mapping[str, Version]  # one version of the project, by path

# A test can leave folders that are locked, or nested deeper than shutil.rmtree can go.
_REMOVE = 'rm -rf "$1" || { chmod -R u+rwx "$1"; rm -rf "$1"; }'
# Its input ends when brunt does, SIGKILL included. The pause lets the sandbox end first.
_REMOVE_AFTER_BRUNT = f"read -r _; sleep 1; {_REMOVE}"


def _shell(script: str, name: str, folder: Path) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        ["/bin/sh", "-c", script, name, folder],
        env={"PATH": os.defpath},
        cwd="/",
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    folder = Path(parent or tempfile.gettempdir(), f"brunt-{os.urandom(8).hex()}").resolve()
    # The cleaner starts first, so that there is no moment at which a kill leaves the folder.
    with _shell(_REMOVE_AFTER_BRUNT, "brunt-cleanup", folder) as cleaner:
        try:
            folder.mkdir(mode=0o700)
            yield folder
        finally:
            with suppress(OSError):  # then the cleaner tries again
                remove(folder)
                cleaner.kill()


def remove(path: Path) -> None:
    """A symlink is never followed. Raises OSError."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    try:
        shutil.rmtree(path)
    except (OSError, RecursionError):
        with _shell(_REMOVE, "brunt-remove", path) as remover:
            if remover.wait():
                raise PermissionError(f"cannot remove {path}") from None


def is_plain(path: str) -> bool:
    """Relative, with no step that leads up or into a git folder."""
    return "\0" not in path and {"", ".", "..", ".git"}.isdisjoint(path.lower().split("/"))


def inside(root: Path, path: str) -> Path | None:
    """`root/path`, unless the way there leaves `root` or leads through a symlink."""
    if path and not is_plain(path):
        return None
    place = root
    for step in filter(None, path.split("/")):
        place /= step
        if place.is_symlink():
            return None
    return place


class ProjectCopy:
    """Head, base and fixed code take turns at one path, so a test cannot tell them apart by it.

    Only files that differ are written again, which also lets compilers reuse their work.
    """

    def __init__(self, root: Path, git: Git) -> None:
        self.root, self._git = root, git
        self._written: dict[str, tuple[Version, tuple[int, ...]]] = {}

    def reset_to(self, files: Files) -> None:
        """Afterwards the copy holds these files and nothing else."""
        self._written = {path: self._written[path] for path in self._remove_others(files)}
        # Links come last, so that nothing is written through one, even where case is ignored.
        missing = [path for path in files if path not in self._written and is_plain(path)]
        missing.sort(key=lambda path: not files[path].is_regular)
        contents = read_versions(self._git, [files[path] for path in missing], sys.maxsize)
        make_folder = cache(self._make_folder)
        for path, content in zip(missing, contents, strict=True):
            # A name that is taken, or whose folder is a file, cannot be in a checkout either.
            with suppress(FileExistsError, NotADirectoryError):
                if make_folder(path.rpartition("/")[0]):
                    self._write(path, files[path], content)

    def _remove_others(self, files: Files) -> Iterator[str]:
        """Removes what is unwanted or was touched by a test. Yields the paths that stay."""
        parents = {path.rpartition("/")[0] for path in files}
        folders = {each for parent in parents for each in folders_above(f"{parent}/")}
        pending = [""]
        while pending:
            prefix = pending.pop()
            (self.root / prefix).chmod(stat.S_IRWXU)
            for entry in list(os.scandir(self.root / prefix)):
                path = prefix + entry.name
                if path in folders and entry.is_dir(follow_symlinks=False):
                    pending.append(f"{path}/")
                elif self._written.get(path) == (files.get(path), _stamp(entry.path)):
                    yield path
                else:
                    remove(Path(entry))

    def _make_folder(self, folder: str) -> Path | None:
        if place := inside(self.root, folder):
            place.mkdir(parents=True, exist_ok=True)
        return place

    def _write(self, path: str, version: Version, content: bytes) -> None:
        place = f"{self.root}/{path}"  # a Path for each file would double the time
        if version.is_regular:
            with open(place, "xb") as file:  # noqa: PTH123
                file.write(content)
                os.fchmod(file.fileno(), 0o755 if version.mode == EXECUTABLE else 0o644)
        else:
            Path(place).symlink_to(os.fsdecode(content))
        self._written[path] = (version, _stamp(place))


def _stamp(path: str) -> tuple[int, ...]:
    status = os.lstat(path)
    return status.st_ino, status.st_mode, status.st_size, status.st_ctime_ns


def folders_above(path: str) -> Iterator[str]:
    """Nearest first, down to "" for the root."""
    while path:
        path = path.rpartition("/")[0]
        yield path
