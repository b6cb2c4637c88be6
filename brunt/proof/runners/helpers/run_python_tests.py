"""run_python_tests.py pytest|unittest [FILE]...: writes each RunEvent as a line of JSON.

It runs in the project's interpreter, which may be as old as 3.8 and has no brunt.
"""

from __future__ import annotations

import importlib
import json
import os
import site
import sys
import traceback
import unittest
from pathlib import Path
from typing import Any

RESULTS = os.open(os.environ.pop("BRUNT_RESULTS"), os.O_WRONLY | os.O_CREAT | os.O_APPEND)


def record(state: str, name: str = "", message: str = "", trace: str = "") -> None:
    event = [state, name, message, trace]
    os.write(RESULTS, json.dumps(event, ensure_ascii=False).encode(errors="replace") + b"\n")


def leave_checkout() -> None:
    """Without a sandbox, an editable install would still supply modules that the copy lacks."""
    checkout = Path(os.environ.pop("BRUNT_CHECKOUT"))
    own = {Path(each).resolve() for each in (sys.prefix, sys.base_prefix, *site.getsitepackages())}

    def is_checkout(entry: str) -> bool:
        above = {Path(entry).resolve(), *Path(entry).resolve().parents}
        return checkout in above and not any(checkout in each.parents for each in own & above)

    sys.path[:] = [entry for entry in sys.path[1:] if not is_checkout(entry)]


class PytestRecorder:
    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            record("unloadable", report.nodeid, last_error(report.longreprtext))

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.failed:
            crash = getattr(report.longrepr, "reprcrash", None)
            message = crash.message if crash else last_error(report.longreprtext)
            asserted = message.startswith(("assert ", "AssertionError", "Failed: "))
            state = "assertion" if asserted and report.when == "call" else "error"
            record(state, report.nodeid, message, report.longreprtext)
        elif report.passed and report.when == "call":
            record("passed", report.nodeid)


def last_error(text: str) -> str:
    marked = [line[1:] for line in text.splitlines() if line.startswith("E ")]
    return (marked or text.strip().splitlines() or [""])[-1].strip()


class UnittestRecorder(unittest.TextTestResult):
    def addSuccess(self, test: Any) -> None:  # noqa: N802
        super().addSuccess(test)
        record("passed", test.id())

    def addFailure(self, test: Any, err: Any) -> None:  # noqa: N802
        super().addFailure(test, err)
        record_exception(test.id(), err)

    def addError(self, test: Any, err: Any) -> None:  # noqa: N802
        super().addError(test, err)
        record_exception(test.id(), err)

    def addSubTest(self, test: Any, subtest: Any, err: Any) -> None:  # noqa: N802
        super().addSubTest(test, subtest, err)
        if err:
            record_exception(subtest.id(), err)
        else:
            record("passed", subtest.id())


def record_exception(name: str, caught: Any) -> None:
    kind, error, _ = caught
    state = "assertion" if issubclass(kind, AssertionError) else "error"
    record(state, name, f"{kind.__name__}: {error}", "".join(traceback.format_exception(*caught)))


def run_unittest(paths: list[str]) -> None:
    suite = unittest.TestSuite()
    for path in map(Path, paths):
        top = next(folder for folder in path.parents if not (folder / "__init__.py").exists())
        sys.path.insert(0, str(top))
        try:
            module = importlib.import_module(".".join(path.relative_to(top).with_suffix("").parts))
        except (Exception, SystemExit) as error:  # noqa: BLE001
            traceback.print_exc()
            record("unloadable", path.name, f"{type(error).__name__}: {error}")
        else:
            suite.addTests(unittest.defaultTestLoader.loadTestsFromModule(module))
    recorder: Any = UnittestRecorder
    unittest.TextTestRunner(resultclass=recorder).run(suite)


def run_pytest(paths: list[str]) -> None:
    pytest = importlib.import_module("pytest")
    options = ["-q", "--tb=short", "--color=no", "--maxfail=0", "--continue-on-collection-errors"]
    status = pytest.main([*options, *paths], plugins=[PytestRecorder()])
    if status not in (0, 1, 5):  # all passed, some failed, none found
        record("unloadable")


if __name__ == "__main__":
    leave_checkout()
    {"pytest": run_pytest, "unittest": run_unittest}[sys.argv[1]](sys.argv[2:])
    record("end")
