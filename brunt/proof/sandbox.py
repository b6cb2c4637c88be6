"""Wraps a command so that it sees the system, the toolchain and its scratch folders, no more."""

import os
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from brunt.errors import BruntError
from brunt.processes import find_program
from brunt.text import decode, one_line

NO_SANDBOX_FLAG = "--unsafe-no-sandbox"

_SYSTEM = (
    "/usr /bin /sbin /lib /lib32 /lib64 /nix/store /etc/alternatives /etc/ld.so.cache /etc/passwd "
    "/etc/group /etc/hosts /etc/localtime /etc/ssl/certs /etc/mime.types /etc/os-release"
)
_MACOS_SYSTEM = (
    "/usr /bin /sbin /System/Library /System/Cryptexes /System/Volumes/Preboot /Library/Apple "
    "/Library/Developer /Library/Frameworks /Applications/Xcode.app /opt/homebrew/Cellar "
    "/opt/homebrew/opt /opt/homebrew/lib /opt/homebrew/etc/openssl@3 /nix/store "
    "/private/var/select /private/var/db/dyld /private/var/db/timezone /private/etc/hosts "
    "/private/etc/passwd /private/etc/ssl /dev/random /dev/urandom /dev/zero"
)
_SYSTEM_SETTINGS = (Path("/usr/etc"), Path("/usr/local/etc"))  # npm keeps its login here
_MACOS_RULES = """(version 1)
(deny default)
(allow process-fork process-exec sysctl-read file-read-metadata ipc-posix-sem ipc-posix-shm)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read* (literal "/"))
(allow file-read* file-write* (literal "/dev/null") (subpath "/dev/fd"))"""


@dataclass(frozen=True)
class View:
    """What a command may see of the machine, besides the system's own folders."""

    readable: Sequence[Path] = ()
    writable: Sequence[Path] = ()
    private: Sequence[Path] = ()  # hidden even inside a readable folder, but for parts of it above
    temporary: Path | None = None  # stands in for /tmp


@dataclass(frozen=True)
class Sandbox:
    kind: Literal["bubblewrap", "sandbox-exec", "none"]
    program: str = ""

    def wrap(self, command: Sequence[str], view: View) -> list[str]:
        if self.kind == "bubblewrap":
            return [self.program, *_bubblewrap_options(view), "--", *command]
        if self.kind == "sandbox-exec":
            return [self.program, *_seatbelt_options(view), *command]
        return list(command)


def find_sandbox(env: Mapping[str, str]) -> Sandbox:
    """One that has just been seen to work. Raises BruntError."""
    if sys.platform == "darwin":
        sandbox = Sandbox("sandbox-exec", "/usr/bin/sandbox-exec")
    elif program := find_program("bwrap", env):
        sandbox = Sandbox("bubblewrap", program)
    else:
        raise _refusal("bwrap is not on PATH. Install bubblewrap (apt install bubblewrap)")
    try:
        trial = sandbox.wrap(["/bin/sh", "-c", ":"], View())
        done = subprocess.run(trial, env={}, cwd="/", capture_output=True, timeout=60)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise _refusal(f"{sandbox.program} does not start ({type(error).__name__})") from None
    if done.returncode:
        remedy = "Allow it unprivileged user namespaces, which Docker and Ubuntu 24.04 restrict"
        if sandbox.kind == "sandbox-exec":
            remedy = "Run brunt outside any other sandbox"
        raise _refusal(f"{sandbox.kind} fails here ({one_line(decode(done.stderr))}). {remedy}")
    return sandbox


def _refusal(why: str) -> BruntError:
    return BruntError(
        f"Tests are untrusted code and need a sandbox, but {why}. To run them without one, "
        f"with all your files and your network in their reach, pass {NO_SANDBOX_FLAG}."
    )


def _bubblewrap_options(view: View) -> list[str]:
    # No --new-session: the command already has no terminal, and it must stay in the process
    # group that is killed when brunt ends.
    options = ["--unshare-all", "--die-with-parent", "--cap-drop", "ALL"]
    options += ["--proc", "/proc", "--dev", "/dev"]
    for place in ("/tmp", "/dev/shm") if view.temporary else ():
        options += ["--bind", str(view.temporary), place]
    sealed = ["/dev", "/"]  # these live in memory, where no limit would count what is written
    for path, access in _layers(_SYSTEM, view):
        if access == "hidden":
            options += ["--tmpfs", str(path)]
            sealed.append(str(path))
        else:
            options += ["--bind" if access == "write" else "--ro-bind", str(path), str(path)]
    return options + [word for path in sealed for word in ("--remount-ro", path)]


def _seatbelt_options(view: View) -> list[str]:
    """Later rules win. Paths go in as parameters, so that none can pose as a rule."""
    verbs = {
        "read": "allow file-read* file-map-executable",
        "write": "allow file-read* file-map-executable file-write*",
        "hidden": "deny file-read-data",
    }
    rules, options = [_MACOS_RULES], []
    for number, (path, access) in enumerate(_layers(_MACOS_SYSTEM, view)):
        rules.append(f'({verbs[access]} (subpath (param "P{number}")))')
        options += ["-D", f"P{number}={path.resolve()}"]
    return [*options, "-p", "\n".join(rules)]


def _layers(system: str, view: View) -> list[tuple[Path, str]]:
    """Outer folders first, each with its access, and none that changes nothing."""
    access = dict.fromkeys(map(Path, system.split()), "read")
    access |= dict.fromkeys(_with_links_followed(view.readable), "read")
    private = [path.resolve() for path in (*view.private, *_SYSTEM_SETTINGS)]
    access = dict.fromkeys(private, "hidden") | {
        path: each for path, each in access.items() if path not in private
    }
    access |= dict.fromkeys(view.writable, "write")
    layers: dict[Path, str] = {}
    for path in sorted(filter(Path.exists, access)):
        around = next((layers[folder] for folder in path.parents if folder in layers), "hidden")
        if access[path] != around:
            layers[path] = access[path]
    return list(layers.items())


def _with_links_followed(paths: Iterable[Path]) -> Iterator[Path]:
    """A program is often reached through a chain of links, and needs every one of them."""
    for path in filter(Path.exists, paths):
        yield path.resolve()
        hop = path
        yield hop
        while hop.is_symlink():
            hop = Path(os.path.normpath(hop.parent.resolve() / hop.readlink()))
            yield hop
