"""brunt's own time in the hook, over MCP, with --previous and on each forge.

    python -m benchmarks.interfaces [hook] [mcp] [memory] [github] [gitlab]

The model and the forges are stand-ins on loopback that answer at once, so the figures say nothing
about review quality or a live forge's latency. Each file of a change has two findings.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from benchmarks.answer_key import claim, shown_lines
from benchmarks.standin import Simulator
from benchmarks.timing import BRUNT, environment, finished, row, table, timed
from tests.support.github import FakeGitHub
from tests.support.gitlab import FakeGitLab
from tests.support.repo import Repo

CHANGED_FILES = (25, 250)
UNCHANGED_FILES = (3_000, 30_000)  # for the hook
_OPTIONS = ("--no-canary",)
_COMMENT = ("scan", "--pr-comment", "--pr-number", "1")
_WITH_NO_LIMIT_ON_THREADS = (
    "from brunt import cli; from brunt.forges import decide; decide.MOST_THREADS = None; cli.main()"
)


@dataclass
class Project:
    repo: Repo
    env: dict[str, str]
    size: str

    def seconds(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] = {}) -> str:
        run = finished(timed([BRUNT, *args, *_OPTIONS], self.repo.path, {**self.env, **env}, stdin))
        return f"{run.seconds:.2f}"

    def edit_one_file(self) -> None:
        self.repo.commit({"shop/part0.py": f"import os\n{_module(0, '-')}"})


def _module(number: int, sign: str) -> str:
    """Forty functions. With a minus sign, two of them have a bug."""
    return "".join(
        f"def total_{number}_{n}(price, tax):\n"
        f"    return price {sign if n % 20 == 0 else '+'} tax * {n + 1}\n\n\n"
        for n in range(40)
    )


def _findings(prompt: str) -> list[dict[str, object]]:
    bugs = [at for at in shown_lines(prompt) if at.mark == "+" and "price - tax" in at.text]
    return [claim(at, title=f"The tax is subtracted in {at.path}") for at in bugs]


@contextmanager
def project(changed: int, unchanged: int = 0) -> Iterator[Project]:
    with tempfile.TemporaryDirectory() as home, Simulator(1e6, findings=_findings) as model:
        base, head = ({f"shop/part{n}.py": _module(n, s) for n in range(changed)} for s in "+-")
        base |= {f"lib/{n % 300}/m{n}.py": f"SIZE = {n}\n" for n in range(unchanged)}
        repo = Repo.create(Path(home, "repo"))
        repo.git("config", "gc.auto", "0")
        repo.change(base, head)
        size = f"{changed} changed files" + f" among {unchanged:,}" * bool(unchanged)
        yield Project(repo, environment(Path(home), model), size)


def hook() -> None:
    table("`brunt hook`, s", "First stop", "Nothing changed", "One file edited", "`git status`")
    for sizes in zip(CHANGED_FILES, UNCHANGED_FILES, strict=True):
        with project(*sizes) as shop:
            stop = partial(shop.seconds, "hook", stdin=b'{"session_id": "a"}')
            first, idle = stop(), stop()
            shop.edit_one_file()
            status = timed(["/usr/bin/env", "git", "status"], shop.repo.path, shop.env)
            row(shop.size, first, idle, stop(), f"{status.seconds:.2f}")


def mcp() -> None:
    table("`brunt mcp`, s", "Start", "First scan", "Nothing changed")
    client = {"name": "benchmark", "version": "1"}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    scan = {"method": "tools/call", "params": {"name": "scan", "arguments": {}}}
    requests = [{"method": "initialize", "params": hello}, scan, scan]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    for files in CHANGED_FILES:
        with project(files) as shop:
            settings = Path(shop.env["HOME"], "settings.yaml")
            settings.write_text("canaries: 0\n")
            command, seconds = [BRUNT, "mcp", "--config", settings], []
            with subprocess.Popen(command, cwd=shop.repo.path, env=shop.env, **pipes) as server:
                for number, request in enumerate(requests):
                    message = json.dumps({"jsonrpc": "2.0", "id": number, **request})
                    started = time.perf_counter()
                    print(message, file=server.stdin, flush=True)
                    assert not json.loads(server.stdout.readline())["result"].get("isError")
                    seconds.append(f"{time.perf_counter() - started:.2f}")
            row(shop.size, *seconds)


def memory() -> None:
    table("With an empty cache, s", "First scan", "One file edited, with `--previous`")
    for files in CHANGED_FILES:
        with project(files) as shop:
            first = shop.seconds("scan", "-o", "../last.json", env=_empty_cache(shop))
            shop.edit_one_file()
            later = shop.seconds("scan", "--previous", "../last.json", env=_empty_cache(shop))
            row(shop.size, first, later)


def forge(stand_in: type[FakeGitHub | FakeGitLab]) -> None:
    name = stand_in.__name__.removeprefix("Fake")
    table(f"{name}, s (requests)", "First push", "Second, with a thread on each finding", "Fixed")
    for files in CHANGED_FILES:
        with project(files) as shop, stand_in(shop.repo) as server:
            server.add_pull("change")
            _remember_patches(server)
            first = _push(shop, server)
            everything = [sys.executable, "-c", _WITH_NO_LIMIT_ON_THREADS, *_COMMENT, *_OPTIONS]
            finished(timed(everything, shop.repo.path, shop.env | server.env))
            shop.edit_one_file()
            second = _push(shop, server)
            shop.repo.commit({f"shop/part{n}.py": _module(n, "*") for n in range(files)})
            row(shop.size, first, second, _push(shop, server))


def _push(shop: Project, server: FakeGitHub | FakeGitLab) -> str:
    server.requests.clear()
    seconds = shop.seconds(*_COMMENT, env=server.env | _empty_cache(shop))
    return f"{seconds} ({len(server.requests)})"


def _remember_patches(server: FakeGitHub | FakeGitLab) -> None:
    """The stand-in runs git for each file, which is no time of brunt's."""
    patches = server.patches
    at_head = cache(lambda number, head: list(patches(number)))
    server.patches = lambda number: at_head(number, server.sha("change"))


def _empty_cache(shop: Project) -> dict[str, str]:
    return {"XDG_CACHE_HOME": tempfile.mkdtemp(dir=shop.env["HOME"])}


PARTS = {"hook": hook, "mcp": mcp, "memory": memory}
PARTS |= {"github": partial(forge, FakeGitHub), "gitlab": partial(forge, FakeGitLab)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    for part in parser.parse_args().parts or PARTS:
        PARTS[part]()
