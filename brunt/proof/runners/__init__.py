"""A file per family of test runners."""

from brunt.proof.errors import Unsupported
from brunt.proof.project import Project
from brunt.proof.runners.base import Runner
from brunt.proof.runners.cargo import CargoRunner
from brunt.proof.runners.go import GoRunner
from brunt.proof.runners.node import NodeRunner
from brunt.proof.runners.python import PythonRunner
from brunt.repo.languages import extension

_RUNNERS: dict[str, type[Runner]] = {
    "py": PythonRunner,
    "go": GoRunner,
    "rs": CargoRunner,
    **dict.fromkeys(("js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx"), NodeRunner),
}


def has_runner(path: str) -> bool:
    return extension(path) in _RUNNERS


def runner_for(project: Project, path: str) -> Runner:
    if not has_runner(path):
        raise Unsupported("brunt writes tests only for Python, JavaScript, TypeScript, Go and Rust")
    return _RUNNERS[extension(path)](project, path)
