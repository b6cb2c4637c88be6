"""cargo test, with the crates that the user has already downloaded."""

import posixpath
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from brunt.proof.project import Project, with_contents
from brunt.proof.results import RunEvent, Unsupported
from brunt.proof.runners import base
from brunt.proof.runners.base import Invocation, Runner, RunPaths, Toolchain, quoted
from brunt.proof.scratch import Files, folders_above
from brunt.report.proof import ProofTest
from brunt.text import decode

_DOWNLOADS = ("registry/index", "registry/cache", "git/db")
_PASSED = re.compile(r"(?m)^test (.+?)(?: \(line \d+\))?(?: - should panic)? \.\.\. ok$")
_REPORT = re.compile(r"(?m)^---- .+ stdout ----\n")
_PANIC = re.compile(r"(?s)panicked at (.+?):\d+:\d+:\n(.*?)(?=\nstack backtrace:|\Z)")
_ACCIDENT = re.compile(r"index out of bounds|attempt to |not (yet )?implemented|.* out of range")


class CargoRunner(Runner):
    framework, test_files = "cargo test", r"^tests/.*\.rs$"

    def __init__(self, project: Project, path: str) -> None:
        super().__init__(project, path)
        if (folder := project.folder_with(path, "Cargo.toml")) is None:
            raise Unsupported("no Cargo.toml lies above it")
        self.folder, self._tests_folder = folder, posixpath.join(folder, "tests")
        self._home = Path(project.env.get("CARGO_HOME") or project.home / ".cargo")
        self._rustup = Path(project.env.get("RUSTUP_HOME") or project.home / ".rustup")
        self._downloads = [part for part in _DOWNLOADS if (self._home / part).is_dir()]

    def test_path(self, stem: str, code: str = "") -> str:
        """A child module of the source file sees private items, and suits binaries too."""
        is_child = not code or re.search(r"\b(super|crate)::", code)
        folder = posixpath.dirname(self.path) if is_child else self._tests_folder
        return posixpath.join(folder, f"{stem}.rs")

    def advice(self) -> str:
        return (
            "The file becomes a child module of the flagged file: begin it with `use super::*;` "
            "and write #[test] functions at its top level."
        )

    def import_test(self, test_path: str) -> str:
        return "#[test]\nfn loads() {}\n"

    def invocation(self, paths: RunPaths, files: Files, test: ProofTest | None) -> Invocation:
        files, chosen = self._select(paths, files, test) if test else (files, ["--no-fail-fast"])
        # Tests can tamper with CARGO_HOME, so its links are made inside the sandbox.
        link = 'mkdir -p "$CARGO_HOME/registry" "$CARGO_HOME/git"'
        link += "".join(f'; ln -sfn "$1/{part}" "$CARGO_HOME/{part}"' for part in self._downloads)
        cargo = [str(self.toolchain.program), "test", "--offline", *self._mirrors(), *chosen]
        return Invocation(
            command=["/bin/sh", "-c", f'{link}; shift; exec "$@"', "sh", self._home, *cargo],
            folder=self.folder,
            files={**self.project.ignored_files(folders_above(self.path), r"Cargo\.lock"), **files},
            env={
                "CARGO_HOME": paths.build / "cargo-home",
                "CARGO_TARGET_DIR": paths.build / "cargo",
                "RUSTUP_HOME": self._rustup,
                "RUSTUP_AUTO_INSTALL": "0",
                "RUST_BACKTRACE": "1",
            },
        )

    def events(self, written: str, output: str, test: ProofTest | None) -> Iterator[RunEvent]:
        reports = [each.partition("\nfailures:\n")[0] for each in _REPORT.split(output)[1:]]
        yield from (RunEvent("passed", name) for name in _PASSED.findall(output))
        yield from (_failure(report, test) for report in reports)
        if not re.search(r"(?m)^running \d+ tests?$", output):
            yield base.load_error(output)
        elif not reports and re.search(r"(?m)^error: .* failed", output):  # as by a stack overflow
            yield RunEvent("error", message=base.load_error(output).message, trace=output)

    def _select(self, paths: RunPaths, files: Files, test: ProofTest) -> tuple[Files, list[str]]:
        """The files with the test declared as a module, and the arguments that run only it."""
        name = posixpath.basename(test.path).removesuffix(".rs")
        if posixpath.dirname(test.path) == self._tests_folder:
            return files, ["--test", name]
        if self.path in files:
            where = quoted(paths.copy / test.path)
            declaration = f"\n#[cfg(test)] #[path = {where}] mod {name};\n".encode()
            source = self.project.read(files, self.path) + declaration
            # A test inside a `mod tests` of its own looks for the code one level up.
            module = test.code.encode() + b"\n#[allow(unused_imports)] use super::*;\n"
            files = with_contents(files, {self.path: source, test.path: module})
        manifest = self.project.text(posixpath.join(self.folder, "Cargo.toml"))
        has_library = posixpath.join(self.folder, "src/lib.rs") in files or "[lib]" in manifest
        return files, [*(["--lib"] if has_library else []), "--bins", name]

    @cached_property
    def toolchain(self) -> Toolchain:
        """rustup picks the project's toolchain inside the sandbox, as that can name any program."""
        cargo, rustc = self._on_path("cargo"), self._on_path("rustc")
        sysroot = self._ask_paths(rustc, "--print", "sysroot", RUSTUP_AUTO_INSTALL="0")[0]
        readable = [cargo, *(cargo.with_name(name) for name in ("rustc", "rustdoc", "rustup"))]
        readable += [self._rustup / "toolchains", self._rustup / "settings.toml"]
        readable += [*base.program_folders(sysroot), *(self._home / p for p in self._downloads)]
        return Toolchain(cargo, readable, hidden=[self._home])

    def _mirrors(self) -> Iterator[str]:
        """Downloads are filed under their registry's address. Tokens in the settings stay out."""
        with suppress(OSError, tomllib.TOMLDecodeError):
            settings = tomllib.loads(decode((self._home / "config.toml").read_bytes()))
            for table in ("source", "registries"):
                for name, entry in settings.get(table, {}).items():
                    for key in ("replace-with", "registry", "index"):
                        if isinstance(entry, dict) and "@" not in str(entry.get(key, "@")):
                            yield f"--config={table}.{quoted(name)}.{key}={quoted(entry[key])}"


def _failure(report: str, test: ProofTest | None) -> RunEvent:
    """In the test's own file, `unwrap` and `panic!` are assertions too."""
    if (panic := _PANIC.search(report)) is None:  # it returned an Err, or failed to panic
        return RunEvent("assertion", message=report.strip(), trace=report)
    in_test = test is not None and panic[1].endswith(posixpath.basename(test.path))
    is_assertion = in_test and not _ACCIDENT.match(panic[2])
    return RunEvent("assertion" if is_assertion else "error", message=panic[2], trace=report)
