"""The throwaway copy that tests run in. Before each run it holds the wanted files, and no more."""

import os
import stat
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from brunt.proof.folders import inside, remove
from brunt.repo.git import Git
from brunt.repo.snapshot import EXECUTABLE, Version, read_versions

Files = Mapping[str, Version]
_Stamp = tuple[int, ...]


class Copy:
    """Head, base and fixed code take turns at one path, so a test cannot tell them apart by it.

    Only what differs is written again, which also lets compilers reuse their work.
    """

    def __init__(self, root: Path, git: Git) -> None:
        self.root = root
        self._git = git
        self._written: dict[str, tuple[Version, _Stamp]] = {}

    def hold(self, files: Files) -> None:
        folders = {path[:at] for path in files for at, char in enumerate(path) if char == "/"}
        kept = self._sweep(files, folders)
        self._written = {path: self._written[path] for path in kept}
        # Links come last, so that nothing is written through one, even where case is ignored.
        missing = sorted(files.keys() - kept, key=lambda path: not files[path].is_regular)
        contents = read_versions(self._git, [files[path] for path in missing], sys.maxsize)
        for path, content in zip(missing, contents, strict=True):
            # A name that is taken, or whose folder is a file, cannot be in a checkout either.
            with suppress(FileExistsError, NotADirectoryError):
                self._write(path, files[path], content)

    def _sweep(self, files: Files, folders: set[str]) -> set[str]:
        """Removes all that is unwanted or was touched. Gives the paths that are right as it is."""
        kept, pending = set(), [""]
        while pending:
            prefix = pending.pop()
            (self.root / prefix).chmod(stat.S_IRWXU)
            for entry in list(os.scandir(self.root / prefix)):
                path = prefix + entry.name
                found = (files.get(path), _stamp(entry.stat(follow_symlinks=False)))
                if path in folders and entry.is_dir(follow_symlinks=False):
                    pending.append(f"{path}/")
                elif self._written.get(path) == found:
                    kept.add(path)
                else:
                    remove(Path(entry))
        return kept

    def _write(self, path: str, version: Version, content: bytes) -> None:
        place = inside(self.root, path)
        if place is None:
            return
        place.parent.mkdir(parents=True, exist_ok=True)
        if version.is_regular:
            with place.open("xb") as file:
                file.write(content)
            place.chmod(0o755 if version.mode == EXECUTABLE else 0o644)
        else:
            place.symlink_to(os.fsdecode(content))
        self._written[path] = (version, _stamp(place.lstat()))


def _stamp(status: os.stat_result) -> _Stamp:
    return status.st_ino, status.st_mode, status.st_size, status.st_ctime_ns
