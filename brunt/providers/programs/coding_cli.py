"""What the coding CLIs share. A CLI obeys the files in its folder, so it gets an empty one."""

import re
import tempfile
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar

import anyio

from brunt.errors import BruntError
from brunt.network import split_url, without_credentials
from brunt.processes import Finished, find_program
from brunt.providers.base import (
    Attempt,
    Bill,
    Fault,
    Provider,
    ProviderError,
    ProviderOptions,
    Reply,
    Request,
)
from brunt.providers.failures import ApiFailure, judge
from brunt.providers.programs.command import run_reviewer
from brunt.text import one_line

# How the CLIs say that a subscription or a quota is used up, for hours at the least.
_USED_UP = re.compile(r"hit your .{0,30}limit|usage limit reached|^quota exceeded\.")
_TOO_OLD = re.compile(r"unknown (option|argument|feature)|unexpected argument", re.IGNORECASE)
_BAD_VALUE = re.compile(r"^error: (option .* is invalid|invalid value|loading config)", re.I | re.M)
_STATUS_TIMEOUT = 10  # seconds


@dataclass(frozen=True)
class CliCall:
    arguments: list[str]
    variables: Mapping[str, str]


@dataclass(frozen=True)
class CliLogin:
    """How a CLI will sign in, as far as it knows without asking its server."""

    kind: str = "login not known"
    subscription: bool = False  # anything else is taken to be billed by use
    missing: bool = False
    personal: bool = True  # false for a key, or a company's gateway or cloud


class CodingCli(Provider):
    program: ClassVar[str]
    package: ClassVar[str]  # on npm
    base_url_variable: ClassVar[str]
    key_variable: ClassVar[str]
    login_command: ClassVar[str]
    timeout = 600

    def __init__(self, options: ProviderOptions) -> None:
        super().__init__(options)
        path = find_program(self.program, options.env)
        if path is None:
            raise BruntError(
                f"the {self.name} provider needs `{self.program}` on PATH; "
                f"install it with: npm install -g {self.package}"
            )
        self._path = self._destination = path
        if base_url := options.env.get(self.base_url_variable, "").strip():
            url = split_url(base_url, self.base_url_variable)
            self._destination += f" via {without_credentials(url)}"

    @abstractmethod
    def prepare(self, request: Request, scratch: Path) -> CliCall:
        """Write the CLI's files into `scratch`, the parent of the folder that it will run in."""

    @abstractmethod
    def read(self, done: Finished) -> Reply:
        """The answer in what the CLI printed. Raises ProviderError."""

    @abstractmethod
    def find_login(self) -> CliLogin: ...

    @cached_property
    def login(self) -> CliLogin:
        return self.find_login()

    @cached_property
    def metered(self) -> bool:  # type: ignore[override]
        return not self.login.subscription

    @property
    def destination(self) -> str:
        return self._destination

    async def complete(self, request: Request, attempt: Attempt) -> Reply:
        with call_folder() as scratch:
            done = await self.run(self.prepare(request, scratch), scratch, request.prompt)
        return self.read(done)

    async def describe(self) -> dict[str, str]:
        with call_folder() as scratch:
            done = await self.run(CliCall(["--version"], {}), scratch)
        if done.status != 0:
            raise self.crash(done)
        return {"version": one_line(done.stdout), "login": self.login.kind}

    async def run(self, call: CliCall, scratch: Path, stdin: str = "") -> Finished:
        folder = scratch / "empty"
        env = {**self.options.env, **call.variables, "PWD": str(folder)}
        return await run_reviewer([self._path, *call.arguments], env, stdin, folder)

    def ask_status(self, call: CliCall) -> Finished:
        """Run a quick command, in or out of an event loop. A hang gives empty output."""

        async def ask() -> Finished:
            with call_folder() as scratch, anyio.move_on_after(_STATUS_TIMEOUT):  # noqa: SIM117
                with suppress(ProviderError):  # the first request will report it
                    return await self.run(call, scratch)
            return Finished(1, "", "")

        with ThreadPoolExecutor(1) as thread:
            return thread.submit(anyio.run, ask).result()

    def crash(self, done: Finished) -> ProviderError:
        """The error for a run that printed no result."""
        cause = done.failure(self.program, self.options.env)
        if done.status in (126, 127) or _TOO_OLD.search(done.stderr):
            remedy = f"update it with: npm install -g {self.package}@latest"
            return ProviderError(Fault.FATAL, f"{cause}; {remedy}")
        if _BAD_VALUE.search(done.stderr):
            return ProviderError(Fault.FATAL, f"{cause}; check --effort and --model")
        return ProviderError(Fault.TRANSIENT, cause)

    def api_error(
        self, status: int, words: str, bill: Bill | None = None, retry_after: float | None = None
    ) -> ProviderError:
        """The error for what the CLI reports of its API. `status` is 0 where it names none."""
        clues = words[:2000].lower()
        key = f"{self.key_variable}, or log in with `{self.login_command}`"
        failure = ApiFailure(status or 500, words, clues, retry_after)
        fault, remedy = judge(failure, self, key, self.base_url_variable)
        if _USED_UP.search(clues):
            fault, remedy = Fault.FATAL, "wait for the limit to reset, or choose another --model"
        what = f"got HTTP {status}" if status else "failed"
        why = f"{self.program} {what} ({self.quote(words)})"
        return ProviderError(fault, f"{why}; {remedy}" if remedy else why, retry_after, bill)

    def not_logged_in(self, words: str) -> ProviderError:
        remedy = f"log in with `{self.login_command}`, or set {self.key_variable}"
        why = f"{self.program} has no login ({self.quote(words)}); {remedy}"
        return ProviderError(Fault.FATAL, why)


@contextmanager
def call_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="brunt-", ignore_cleanup_errors=True) as name:
        Path(name, "empty").mkdir()
        yield Path(name)


def write_text(path: Path, text: str) -> str:
    path.write_bytes(text.encode(errors="backslashreplace"))
    return str(path)
