"""Scratch folders that outlive no scan, and writes that stay inside their folder."""

import os
import shutil
import stat
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# Its input ends when brunt does, SIGKILL included. The pause lets the sandbox die first.
_JANITOR = 'read -r _; sleep 1; chmod -R u+rwx "$1"; rm -rf "$1"'


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    folder = Path(tempfile.mkdtemp(prefix="brunt-", dir=parent)).resolve()
    with subprocess.Popen(
        ["/bin/sh", "-c", _JANITOR, "brunt-janitor", folder],
        env={"PATH": os.defpath},
        cwd="/",
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as janitor:
        try:
            yield folder
        finally:
            remove(folder)
            janitor.kill()


def remove(path: Path) -> None:
    """Whatever a test left there, locked folders too. A symlink is never followed."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    path.chmod(stat.S_IRWXU)
    for parent, names, _ in os.walk(path):
        for folder in (Path(parent, name) for name in names):
            if not folder.is_symlink():
                folder.chmod(stat.S_IRWXU)
    shutil.rmtree(path)


def is_plain(path: str) -> bool:
    """Relative, with no step that leads up or into a git folder."""
    steps = path.lower().split("/")
    return "\0" not in path and not {"", ".", "..", ".git"}.intersection(steps)


def inside(root: Path, path: str) -> Path | None:
    """`root/path`, unless the way there leaves `root` or leads through a symlink."""
    if not is_plain(path):
        return None
    place = root
    for step in path.split("/"):
        place /= step
        if place.is_symlink():
            return None
    return place
