"""Make a git repository whose `master..HEAD` is the change between two releases of a package.

    python -m benchmarks.release_pair pypi werkzeug 2.3.8 3.0.0 DIR [PATH ...]

With PATHs, only those files change and the rest is the head release on both sides.
The releases are downloaded and unpacked, never installed or run.
"""

import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path

from platformdirs import user_cache_path

# With one author, one date and no user settings, every machine builds the same commits.
_GIT_VARIABLES = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "Example"), ("EMAIL", "dev@example.com"), ("DATE", "@0 +0000"))
} | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


def run(command: list[str], folder: Path | str, env: dict[str, str] | None = None) -> None:
    try:
        done = subprocess.run(command, cwd=folder, env=env, capture_output=True)
    except FileNotFoundError:
        sys.exit(f"{command[0]} is not on PATH. Install it and try again.")
    if done.returncode:
        sys.exit(f"`{' '.join(command)}` failed:\n{done.stderr.decode(errors='replace')}")


def git(repo: Path, *args: str) -> None:
    plain = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    run(["git", *args], repo, plain | _GIT_VARIABLES)


def unpack(ecosystem: str, package: str, version: str) -> Path:
    """Return a folder that holds one release's files."""
    target = user_cache_path("release-pair") / ecosystem / f"{package.replace('/', '+')}-{version}"
    if target.exists():
        return target
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        tree = Path(scratch, "package")
        if ecosystem == "pypi":
            pip = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:"]
            run([*pip, "--ignore-requires-python", f"{package}=={version}"], scratch)
            with zipfile.ZipFile(next(Path(scratch).glob("*.whl"))) as wheel:
                wheel.extractall(tree)
            for metadata in tree.glob("*.dist-info"):
                shutil.rmtree(metadata)
        else:
            run(["npm", "pack", "--ignore-scripts", f"{package}@{version}"], scratch)
            with tarfile.open(next(Path(scratch).glob("*.tgz"))) as archive:
                archive.extractall(scratch, filter="data")
        tree.rename(target)
    return target


def lay(repo: Path, release: Path, paths: list[str], message: str) -> None:
    """Commit `paths` (everything, if none) as they are in `release`."""
    git(repo, "rm", "-rqf", "--ignore-unmatch", "--", *(paths or ["."]))
    for path in paths or [str(p.relative_to(release)) for p in release.rglob("*")]:
        if (release / path).is_file():
            (repo / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(release / path, repo / path)
    git(repo, "add", "-Af")
    git(repo, "commit", "-m", message)


def built_once(repo: Path, make: Callable[[Path], object]) -> Path:
    """Made aside and then moved, so that an interrupted build is never taken for a whole one."""
    if not repo.exists():
        repo.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=repo.parent) as scratch:
            make(draft := Path(scratch, "repo"))
            draft.rename(repo)
    return repo


def build(ecosystem: str, package: str, base: str, head: str, repo: Path, paths: list[str]) -> Path:
    """`repo` must not exist yet. It gets the branches `master` and `change`."""
    old, new = unpack(ecosystem, package, base), unpack(ecosystem, package, head)
    shutil.copytree(new, repo, copy_function=shutil.copy)
    git(repo, "init", "-b", "master")
    git(repo, "add", "-Af")
    lay(repo, old, paths, "Import")
    git(repo, "switch", "-c", "change")
    lay(repo, new, paths, "Update")
    return repo


if __name__ == "__main__":
    if len(sys.argv) < 6:
        sys.exit(__doc__)
    print(build(*sys.argv[1:5], Path(sys.argv[5]), sys.argv[6:]))
