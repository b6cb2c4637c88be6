"""Runs git so that neither the user's configuration nor the locale changes what it says."""

import os
import re
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from brunt.errors import BruntError
from brunt.text import decode, one_line

ENCRYPTING_FILTER = re.compile(r"crypt|sops|strongbox|vault|gpg|\bage\b")
_DROPPED_VARIABLES = ("GIT_DIFF_OPTS", "GIT_EXTERNAL_DIFF")
_FIXED_VARIABLES = {"LC_ALL": "C", "GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0"}
_COMMAND = ("git", "-c", "core.fsmonitor=false")
_READ_BYTES = 1 << 20
_PARTIAL_CLONE = r"^(remote\..*\.promisor|extensions\.partialclone)$"


class GitError(BruntError):
    """git refused a command."""


@dataclass(frozen=True)
class Git:
    root: Path
    env: Mapping[str, str]

    @classmethod
    def discover(cls, folder: Path, env: Mapping[str, str]) -> "Git":
        if not folder.is_dir():
            raise BruntError(f"{folder} is not a folder.")
        try:
            top = cls(folder, env).run("rev-parse", "--show-toplevel")
        except GitError as error:
            raise GitError(
                f"{str(error).rstrip('.')}. Run brunt inside a git checkout, "
                "or give it a diff with --patch."
            ) from None
        return cls(Path(os.fsdecode(top.removesuffix(b"\n"))), env)

    @classmethod
    def isolated(cls, folder: Path, env: Mapping[str, str]) -> "Git":
        """For work in a scratch folder, out of reach of the user's repository and settings."""
        plain = {name: value for name, value in env.items() if not name.startswith("GIT_")}
        return cls(folder, plain).with_variables(
            GIT_CEILING_DIRECTORIES=str(folder.resolve().parent),
            GIT_CONFIG_GLOBAL=os.devnull,
            GIT_CONFIG_NOSYSTEM="1",
            XDG_CONFIG_HOME=str(folder),
        )

    def with_variables(self, **variables: str) -> "Git":
        return Git(self.root, {**self.env, **variables})

    def with_settings(self, settings: Mapping[str, str]) -> "Git":
        """On top of those that the user's variables give."""
        first = int(self.env.get("GIT_CONFIG_COUNT") or 0)
        variables = {"GIT_CONFIG_COUNT": str(first + len(settings))}
        for number, (key, value) in enumerate(settings.items(), first):
            variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        return self.with_variables(**variables)

    def run(self, *args: str, stdin: bytes = b"", accept: Sequence[int] = (0,)) -> bytes:
        try:
            done = subprocess.run(
                [*_COMMAND, *args],
                cwd=self.root,
                env=self._environment(),
                input=stdin,
                capture_output=True,
            )
        except FileNotFoundError:
            raise BruntError("git is not on PATH. Install git and run brunt again.") from None
        if done.returncode not in accept:
            raise GitError(f"git {args[0]} failed: {one_line(decode(done.stderr), 600)}")
        return done.stdout

    def line(self, *args: str) -> str:
        """The answer to a question that git may answer with nothing and exit 1."""
        return os.fsdecode(self.run(*args, accept=(0, 1))).strip()

    def resolve(self, revision: str, kind: str = "commit") -> str | None:
        try:
            name = f"{revision}^{{{kind}}}"
            return self.line("rev-parse", "--verify", "--quiet", "--end-of-options", name) or None
        except GitError:
            return None

    def empty_tree(self) -> str:
        return self.line("hash-object", "-t", "tree", "--stdin")

    def attribute(self, name: str, paths: Sequence[str]) -> dict[str, str]:
        if not paths:
            return {}
        asked = "".join(f"{path}\0" for path in paths).encode()
        fields = decode(self.run("check-attr", "-z", "--stdin", name, stdin=asked)).split("\0")
        return dict(zip(fields[0::3], fields[2::3], strict=False))

    def encrypted(self, paths: Sequence[str]) -> list[str]:
        """Those that git-crypt or a like filter encrypts in git, and leaves readable on disk."""
        filters = self.attribute("filter", paths)
        return [path for path, name in filters.items() if ENCRYPTING_FILTER.search(name)]

    def fetch_missing(self, ids: Iterable[str]) -> set[str]:
        """Fetches the blobs that a partial clone lacks, and gives those that it still lacks.

        git would do that by itself, but with one request to the server for each blob.
        """
        missing = set(ids) if self._promisors else set()
        may_fetch = self.env.get("GIT_NO_LAZY_FETCH", "").lower() in ("", "0", "false")
        for remote in self._promisors if may_fetch else ():
            if missing := self._absent(missing):
                with suppress(GitError):
                    self.with_settings({"fetch.negotiationAlgorithm": "noop"}).run(
                        *("fetch", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--stdin"),
                        *("--recurse-submodules=no", "--filter=blob:none", "--", remote),
                        stdin=_lines(missing),
                    )
        return self._absent(missing)

    def _absent(self, ids: set[str]) -> set[str]:
        """Unlike `cat-file`, `rev-list --missing` fetches nothing."""
        if not ids:
            return ids
        command = ("rev-list", "--objects", "--ignore-missing", "--missing=allow-any", "--stdin")
        return ids.difference(self.run(*command, stdin=_lines(ids)).decode().split())

    @cached_property
    def _promisors(self) -> list[str]:
        """The remotes from which a partial clone gets the objects that it lacks."""
        settings = self.line("config", "--get-regexp", _PARTIAL_CLONE)
        found = re.findall(r"(?m)^remote\.(.*)\.promisor true$|^extensions\S+ (.*)", settings)
        return list(dict.fromkeys(map("".join, found)))

    def blobs(self, ids: Sequence[str], limit: int) -> Iterator[bytes]:
        """Each blob's first `limit` bytes, streamed from one process."""
        if not ids:
            return
        self.fetch_missing(ids)
        with tempfile.TemporaryFile() as wanted, tempfile.TemporaryFile() as errors:
            wanted.write(_lines(ids))
            wanted.seek(0)
            with subprocess.Popen(
                [*_COMMAND, "cat-file", "--batch", "--buffer"],
                cwd=self.root,
                env=self._environment(),
                stdin=wanted,
                stdout=subprocess.PIPE,
                stderr=errors,
                bufsize=_READ_BYTES,
            ) as process:
                assert process.stdout is not None
                for blob_id in ids:
                    header = process.stdout.readline().split()
                    if len(header) != 3:
                        errors.seek(0)
                        raise GitError(
                            f"git cannot read object {blob_id}: "
                            f"{one_line(decode(errors.read())) or 'it is missing'}. "
                            "Fetch it with `git fetch --refetch`, or check `git fsck`."
                        )
                    size = int(header[2])
                    data = process.stdout.read(min(size, limit))
                    for left in range(size + 1 - len(data), 0, -_READ_BYTES):
                        process.stdout.read(min(left, _READ_BYTES))
                    yield data

    def _environment(self) -> dict[str, str]:
        kept = {name: value for name, value in self.env.items() if name not in _DROPPED_VARIABLES}
        # A relative folder on PATH would let the repository bring its own git.
        path = os.pathsep.join(filter(os.path.isabs, os.get_exec_path(kept)))
        return kept | _FIXED_VARIABLES | {"PATH": path}


def _lines(ids: Iterable[str]) -> bytes:
    return "\n".join([*ids, ""]).encode()
