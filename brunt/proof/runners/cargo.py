"""cargo test, with the crates that the user has already downloaded."""

import posixpath
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from brunt.proof.copy import Files
from brunt.proof.errors import Unsupported
from brunt.proof.outcome import Failure, Results
from brunt.proof.project import Project, folders_above, with_contents
from brunt.proof.runners.base import (
    Launch,
    Places,
    Runner,
    Test,
    Toolchain,
    gist,
    program_parts,
    quoted,
)
from brunt.text import decode

_DOWNLOADS = ("registry/index", "registry/cache", "git/db")
_PASSED = re.compile(r"^test (.+?)(?: \(line \d+\))?(?: - should panic)? \.\.\. ok$", re.MULTILINE)
_REPORT = re.compile(r"^---- .+ stdout ----\n", re.MULTILINE)
_PANIC = re.compile(r"panicked at (.+?):\d+:\d+:\n(.*?)(?=\nstack backtrace:|\Z)", re.DOTALL)
_SLIP = re.compile(r"index out of bounds|attempt to |not (yet )?implemented|.* out of range")


class CargoRunner(Runner):
    framework = "cargo test"

    def __init__(self, project: Project, path: str) -> None:
        super().__init__(project, path)
        folder = project.folder_with(path, "Cargo.toml")
        if folder is None:
            raise Unsupported("no Cargo.toml lies above it")
        self.folder = folder
        self._tests = posixpath.join(folder, "tests")
        own = (p for p in project.head if p.startswith(f"{self._tests}/") and p.endswith(".rs"))
        self.example = project.nearest(path, own)

    def test_path(self, name: str, code: str = "") -> str:
        """A child module of the source file sees private items, and suits binaries too."""
        is_child = not code or re.search(r"\b(super|crate)::", code)
        folder = posixpath.dirname(self.path) if is_child else self._tests
        return posixpath.join(folder, f"{name}.rs")

    def advice(self) -> str:
        return (
            "The file becomes a child module of the flagged file: begin it with `use super::*;` "
            "and write #[test] functions at its top level."
        )

    def loader(self, test_path: str) -> str:
        return "#[test]\nfn loads() {}\n"

    def launch(self, places: Places, files: Files, test: Test | None) -> Launch:
        chosen = ["--no-fail-fast"]
        if test:
            files, chosen = self._with_test(places, files, test)
        home = places.build / "cargo-home"
        # The sandbox makes the links: the folder is the tests' to tamper with.
        link = 'mkdir -p "$CARGO_HOME/registry" "$CARGO_HOME/git"'
        link += "".join(f'; ln -sfn "$1/{part}" "$CARGO_HOME/{part}"' for part in self._downloads)
        cargo = [str(self.toolchain.program), "test", "--offline", *self._mirrors(), *chosen]
        return Launch(
            command=["/bin/sh", "-c", f'{link}; shift; exec "$@"', "sh", str(self._home), *cargo],
            folder=self.folder,
            files={**self.project.ignored_files(folders_above(self.path), r"Cargo\.lock"), **files},
            toolchain=self.toolchain,
            env={
                "CARGO_HOME": str(home),
                "CARGO_TARGET_DIR": str(places.build / "cargo"),
                "RUSTUP_HOME": str(self._rustup),
                "RUSTUP_AUTO_INSTALL": "0",
                "RUST_BACKTRACE": "1",
            },
        )

    def read(self, written: str, output: str, test: Test | None) -> tuple[Results, str]:
        started = re.search(r"^running \d+ tests?$", output, re.MULTILINE)
        reports = _REPORT.split(output)[1:]
        failures = [_failure(report.partition("\nfailures:\n")[0], test) for report in reports]
        if started and not failures and re.search(r"^error: .* failed", output, re.MULTILINE):
            failures = [Failure(False, gist(output), output)]  # an abort, or a stack overflow
        error = None if started else gist(output)
        return Results(tuple(_PASSED.findall(output)), tuple(failures), error), output

    def _with_test(self, places: Places, files: Files, test: Test) -> tuple[Files, list[str]]:
        name = posixpath.basename(test.path).removesuffix(".rs")
        added = {test.path: test.code.encode()}
        if posixpath.dirname(test.path) == self._tests:
            return with_contents(files, added), ["--test", name]
        if self.path in files:
            where = quoted(places.copy / test.path)
            declaration = f"\n#[cfg(test)] #[path = {where}] mod {name};\n".encode()
            # A test inside a `mod tests` of its own looks for the code one level up.
            added[test.path] += b"\n#[allow(unused_imports)] use super::*;\n"
            added[self.path] = self.project.read(files, self.path) + declaration
        has_library = posixpath.join(self.folder, "src/lib.rs") in files or "[lib]" in (
            self.project.text(posixpath.join(self.folder, "Cargo.toml"))
        )
        return with_contents(files, added), [*(["--lib"] if has_library else []), "--bins", name]

    def _find_toolchain(self) -> Toolchain:
        """rustup picks the project's toolchain inside the sandbox, as that can name any program."""
        cargo = self._on_path("cargo")
        sysroot = self._ask(self._on_path("rustc"), "--print", "sysroot", RUSTUP_AUTO_INSTALL="0")
        readable = [cargo, *(cargo.with_name(name) for name in ("rustc", "rustdoc", "rustup"))]
        readable += [self._rustup / "toolchains", self._rustup / "settings.toml"]
        readable += [*program_parts(Path(sysroot[0])), *(self._home / p for p in self._downloads)]
        return Toolchain(cargo, readable, [cargo.parent], private=[self._home])

    def _mirrors(self) -> Iterator[str]:
        """Downloads are filed under their registry's address. Tokens in the settings stay out."""
        with suppress(OSError, tomllib.TOMLDecodeError):
            settings = tomllib.loads(decode((self._home / "config.toml").read_bytes()))
            for table in ("source", "registries"):
                for name, entry in settings.get(table, {}).items():
                    for key in entry.keys() & {"replace-with", "registry", "index"}:
                        if "@" not in entry[key]:
                            yield f"--config={table}.{quoted(name)}.{key}={quoted(entry[key])}"

    @cached_property
    def _downloads(self) -> list[str]:
        return [part for part in _DOWNLOADS if (self._home / part).is_dir()]

    @property
    def _home(self) -> Path:
        return Path(self.project.env.get("CARGO_HOME") or self.project.home / ".cargo")

    @property
    def _rustup(self) -> Path:
        return Path(self.project.env.get("RUSTUP_HOME") or self.project.home / ".rustup")


def _failure(report: str, test: Test | None) -> Failure:
    """In the test's own file, `unwrap` and `panic!` are assertions too."""
    panic = _PANIC.search(report)
    if panic is None:  # it returned an Err, or did not panic as it should
        return Failure(True, report.strip(), report)
    in_test = test is not None and panic[1].endswith(posixpath.basename(test.path))
    return Failure(in_test and not _SLIP.match(panic[2]), panic[2], report)
