"""The only code that writes to the user's working tree."""

import os
import shutil
import signal
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from brunt.proof.edits import Patch
from brunt.proof.folders import inside, scratch_folder
from brunt.proof.project import Project
from brunt.text import visible

_DIFFERS = "in the working tree differs from what was scanned"


def apply_patches(project: Project, patches: list[Patch]) -> list[str | None]:
    """For each patch of a series, None if it was applied, else why not. Raises OSError."""
    found: dict[str, bytes | None] = {}
    wanted: dict[str, bytes] = {}
    reasons: list[str | None] = []
    held_back: set[str] = set()
    for patch in patches:
        found |= {path: _on_disk(project.root, path) for path in patch.after.keys() - found}
        results = {
            path: _carried_over(wanted.get(path, found[path]), patch.before[path], after)
            for path, after in patch.after.items()
        }
        if stale := [path for path, data in results.items() if data is None or path in held_back]:
            why = "needs a patch that was not applied" if stale[0] in held_back else _DIFFERS
            reasons.append(f"{visible(stale[0])} {why}")
            held_back.update(results)
        else:
            reasons.append(None)
            wanted |= {path: data for path, data in results.items() if data is not None}
    if wanted and not _replace_files(project, found, wanted):
        return [reason or "a file changed while the patch was being written" for reason in reasons]
    return reasons


def _on_disk(root: Path, path: str) -> bytes | None:
    place = inside(root, path)
    return place.read_bytes() if place and place.is_file() else None


def _carried_over(on_disk: bytes | None, before: bytes, after: bytes) -> bytes | None:
    """git may have given the checkout other line endings than the commit has."""
    if on_disk == before:
        return after
    if b"\r\n" not in before and on_disk == before.replace(b"\n", b"\r\n"):
        return after.replace(b"\n", b"\r\n")
    return None


def _replace_files(
    project: Project, found: Mapping[str, bytes | None], wanted: Mapping[str, bytes]
) -> bool:
    """All is written elsewhere first, so that a kill leaves no file half done, and no stray one."""
    with scratch_folder(_staging_place(project)) as staging:
        moves = {staging / str(number): project.root / path for number, path in enumerate(wanted)}
        for (new, old), data in zip(moves.items(), wanted.values(), strict=True):
            with new.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            with suppress(PermissionError):
                os.chown(new, old.stat().st_uid, old.stat().st_gid)
            shutil.copymode(old, new)
            if not os.access(old.parent, os.W_OK):
                raise PermissionError(0, f"cannot write to {old.parent}")
        if any(_on_disk(project.root, path) != found[path] for path in wanted):
            return False
        before = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        try:
            for new, old in moves.items():
                new.replace(old)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)
    return True


def _staging_place(project: Project) -> Path:
    """A rename is atomic only within one file system."""
    git_folder = project.root / ".git"
    same = git_folder.is_dir() and git_folder.stat().st_dev == project.root.stat().st_dev
    return git_folder if same else project.root
