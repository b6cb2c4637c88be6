"""The only code that writes to the user's working tree."""

import os
import shutil
import signal
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from brunt.proof.project import Project
from brunt.proof.prover import ProofResult
from brunt.proof.scratch import inside, scratch_folder
from brunt.text import visible


def apply_fixes(project: Project, fixes: Sequence[ProofResult]) -> list[ProofResult]:
    """Returns each result with its fix marked as applied, or with why not. Raises OSError."""
    paths = {path for each in fixes if each.patch for path in each.patch.after}
    on_disk = {path: _on_disk(project.root, path) for path in paths}
    wanted: dict[str, bytes] = {}
    blocked: set[str] = set()
    obstacles: list[str | None] = []
    for patch in (each.patch for each in fixes if each.patch):
        patched = {
            path: _patched_on_disk(wanted.get(path, on_disk[path]), patch.before[path], after)
            for path, after in patch.after.items()
        }
        if not patched:  # the patches before it fix this finding, so it needs them all
            obstacles.append(next(filter(None, obstacles), None))
        elif stale := [path for path, data in patched.items() if data is None or path in blocked]:
            why = "in the working tree differs from what was scanned"
            if stale[0] in blocked:
                why = "needs a patch that was not applied"
            obstacles.append(f"{visible(stale[0])} {why}")
            blocked.update(patched)
        else:
            obstacles.append(None)
            wanted |= {path: data for path, data in patched.items() if data is not None}
    if wanted and not _replace_files(project, on_disk, wanted):
        obstacles = [why or "a file changed while the patch was being written" for why in obstacles]
    return [
        each.with_fix(reason=f"{each.fix.reason}; not applied, as {why}")
        if why and each.fix
        else each.with_fix(status="applied")
        for each, why in zip(fixes, obstacles, strict=True)
    ]


def _on_disk(root: Path, path: str) -> bytes | None:
    place = inside(root, path)
    return place.read_bytes() if place and place.is_file() else None


def _patched_on_disk(on_disk: bytes | None, before: bytes, after: bytes) -> bytes | None:
    """`after` with the checkout's line endings. None if the file on disk is not `before`."""
    if on_disk == before:
        return after
    if b"\r\n" not in before and on_disk == before.replace(b"\n", b"\r\n"):
        return after.replace(b"\n", b"\r\n")
    return None


def _replace_files(
    project: Project, found: Mapping[str, bytes | None], wanted: Mapping[str, bytes]
) -> bool:
    """Writes aside and renames, so that a kill leaves no partial file. False if a file changed."""
    with scratch_folder(_staging_folder(project)) as staging:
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


def _staging_folder(project: Project) -> Path:
    """A rename is atomic only within one file system."""
    git_folder = project.root / ".git"
    same = git_folder.is_dir() and git_folder.stat().st_dev == project.root.stat().st_dev
    return git_folder if same else project.root
