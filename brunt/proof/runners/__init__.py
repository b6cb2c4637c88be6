"""A file for each family of test runners."""

from brunt.proof.runners.base import Runner
from brunt.proof.runners.cargo import CargoRunner
from brunt.proof.runners.go import GoRunner
from brunt.proof.runners.node import NodeRunner
from brunt.proof.runners.python import PythonRunner

RUNNERS: dict[str, type[Runner]] = {  # by file extension
    "py": PythonRunner,
    "go": GoRunner,
    "rs": CargoRunner,
    **dict.fromkeys(("js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx"), NodeRunner),
}
