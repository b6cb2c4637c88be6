"""Runs each bug and its twin, to show that they differ as claimed."""

import asyncio
import json
import os
import random
import sqlite3
import ssl
import subprocess
import threading
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace as Thing

import pytest

from brunt.canary.library import load_library
from brunt.canary.writing import new_file
from tests.support.canary_hosts import plantings
from tests.support.repo import changed_file
from tests.support.tools import tool


def own_file(template, decoy):
    return new_file(changed_file("a.txt", "a\n"), template, decoy, random.Random(1), ()).file


def request(**args):
    return Thing(args=args)


def fail(*_):
    raise OSError("disk full")


def polls_until_ready(function):
    async def main():
        ready = asyncio.Event()
        asyncio.get_running_loop().call_soon(ready.set)

        async def is_ready():
            return ready.is_set()

        return await function(is_ready)

    return asyncio.run(main())


def holds_lock(function):
    lock = threading.Lock()
    function(lock, [])
    return lock.locked()


def counts_rows(function):
    table = function.__name__.split("_")[1]
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute(f"CREATE TABLE {table} AS SELECT 'closed' AS status")
        return function(db, request(status="x' OR '1'='1"))


def runs_second_command(function):
    function(request(title="x; touch marker"))
    return Path("marker").exists()


def purges(function):
    deleted = []
    function(Thing(delete_all=lambda: deleted.append(1)), Thing(name="guest", is_admin=False))
    return bool(deleted)


def verify_mode(function):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ssl.SSLContext, "wrap_socket", lambda context, *_, **__: context.verify_mode)
        return function(None)


# What to do with the function, then what the bug gives, then what the twin gives.
PYTHON = {
    "off-by-one": (lambda f: f(["a"]), IndexError, [(1, "a")]),
    "inverted-guard": (lambda f: f(None), AttributeError, ""),
    "dropped-await": (polls_until_ready, False, True),
    "swallowed-error": (lambda f: f(Thing(write=fail), 1), True, False),
    "overwritten-total": (lambda f: f([Thing(size=2), Thing(size=3)]), 3, 5),
    "unreleased-lock": (holds_lock, True, False),
    "misspelt-variable": (lambda f: f([Thing(name="a")]), NameError, ["a"]),
    "missing-format-argument": (lambda f: f(1, 3)[:6], IndexError, "1 of 3"),
    "sql-injection": (counts_rows, 1, 0),
    "shell-injection": (runs_second_command, True, False),
    "path-traversal": (lambda f: f(Path("help"), request(page="../private")), "mine", LookupError),
    "removed-auth-check": (purges, True, PermissionError),
    "evaluated-input": (lambda f: f(request(limit="6*7")), 42, 20),
    "unchecked-certificate": (verify_mode, ssl.CERT_NONE, ssl.CERT_REQUIRED),
    "guessable-token": (lambda f: len(f()) <= 4, True, False),
    "unescaped-html": (lambda f: "<script>" in f(request(q="<script>"))[0], True, False),
}
SCRIPT = {
    "off-by-one": ("f([{name: 'a'}])", "TypeError", ["a"]),
    "inverted-guard": ("f(null)", "TypeError", ""),
    "dropped-await": ("(await f(Response.json({count: 2}))) ?? null", None, 2),
    "swallowed-error": ("(await f({write: () => Promise.reject(1)}, 1)).saved", True, False),
    "overwritten-total": ("f([{size: 2}, {size: 3}])", 3, 5),
    "comparison-with-nan": ("String(f('heavy', 1))", "NaN", "1"),
    "self-comparison": ("f({id: 1, version: 1}, {id: 1, version: 2})", True, False),
    "forgotten-request": ("(fetch = async () => ({ok: false}), await f()).succeeded", True, False),
    "sql-injection": ("f({query: (q) => q.includes('OR 1')}, ask({status: `' OR 1--`}))", 1, 0),
    "shell-injection": ("(f(ask({title: 'x; touch marker'})), existsSync('marker'))", True, False),
    "path-traversal": ("f(ask({page: '../private'}))", "mine", "index"),
    "removed-auth-check": ("(await f({deleteAll() {}}, {name: 'a'})).deletedBy", "a", "Error"),
    "evaluated-input": ("f(ask({limit: '6*7'}))", 42, 6),
    "unchecked-certificate": ("f('').rejectUnauthorized", False, True),
    "guessable-token": ("f().length <= 4", True, False),
    "unescaped-html": (
        "((h) => (f(h, new URL('a:b?q=<b>')), Object.keys(h)))({})",
        ["innerHTML"],
        ["textContent"],
    ),
}


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """A working folder with help pages, a file outside them, and a `logger` that does nothing."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    Path("logger").write_text("#!/bin/sh\n")
    Path("logger").chmod(0o755)
    Path("help").mkdir()
    Path("help/index.txt").write_text("index")
    Path("private").write_text("mine")


def each_version(language):
    templates = load_library().templates(language)
    cases = [(one, decoy) for one in templates for decoy in (False, True)]
    ids = [f"{one.name}-{'twin' if decoy else 'bug'}" for one, decoy in cases]
    return pytest.mark.parametrize(("template", "decoy"), cases, ids=ids)


@pytest.mark.filterwarnings("ignore:coroutine 'sleep' was never awaited")
@pytest.mark.usefixtures("scratch")
@each_version("python")
def test_python_bugs_misbehave_and_their_twins_do_not(template, decoy):
    probe, *outcomes = PYTHON[template.name]
    file, module = own_file(template, decoy), {}
    exec(file.head_text, module)
    function = module[file.definitions[0].name]
    if isinstance(outcomes[decoy], type):
        with pytest.raises(outcomes[decoy]):
            probe(function)
    else:
        assert probe(function) == outcomes[decoy]


@pytest.mark.real
@pytest.mark.usefixtures("scratch")
@each_version("javascript")
def test_script_bugs_misbehave_and_their_twins_do_not(template, decoy):
    probe, *outcomes = SCRIPT[template.name]
    file = own_file(template, decoy)
    Path("main.mjs").write_text(f"""{file.head_text}
        import {{ existsSync }} from "node:fs";
        const f = {file.definitions[0].name}, ask = (query) => ({{ query }});
        const probe = async () => {probe};
        console.log(JSON.stringify(await probe().catch((error) => error.name)));""")
    assert json.loads(run("node", "main.mjs")) == outcomes[decoy]


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def write_all(language):
    """Every bug and twin in every host, each in a folder of its own."""
    paths = []
    for decoy in (False, True):
        for _, (file, *_) in plantings(language, decoy):
            path = Path(f"p{len(paths)}", Path(file.path).name)
            path.parent.mkdir()
            path.write_text(file.head_text.replace("package shop", f"package {path.parent}"))
            paths.append(path)
    return paths


@pytest.mark.real
@pytest.mark.usefixtures("scratch")
def test_planted_go_compiles(monkeypatch):
    monkeypatch.setenv("CGO_ENABLED", "0")
    monkeypatch.setenv("GOTOOLCHAIN", "local")
    Path("go.mod").write_text("module shop\n\ngo 1.21\n")
    write_all("go")
    run(tool("go"), "build", "./...")


@pytest.mark.real
@pytest.mark.usefixtures("scratch")
def test_planted_rust_compiles():
    modules = [f'#[path = "{path}"] pub mod {path.parent};' for path in write_all("rust")]
    Path("lib.rs").write_text("\n".join(modules))
    run("rustc", "--edition=2021", "--crate-type=lib", "--emit=metadata", "lib.rs")


@pytest.mark.real
@pytest.mark.usefixtures("scratch")
def test_planted_java_compiles():
    run("javac", *write_all("java"))


@pytest.mark.real
@pytest.mark.usefixtures("scratch")
@pytest.mark.parametrize(
    ("language", "command"), [("c", "gcc -std=c99"), ("cpp", "g++ -std=c++11")]
)
def test_planted_c_and_cpp_compile(language, command):
    run(*command.split(), "-fsyntax-only", "-pedantic-errors", *write_all(language))
