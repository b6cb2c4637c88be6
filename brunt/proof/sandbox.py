"""Wraps a command so that it sees the system, the toolchain and its scratch folders, no more."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from brunt.errors import BruntError
from brunt.processes import find_program
from brunt.text import decode, one_line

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
class SandboxAccess:
    """What a command may see of the machine, besides the system's own folders."""

    readable: Sequence[Path] = ()
    writable: Sequence[Path] = ()
    hidden: Sequence[Path] = ()  # even inside a readable folder; its readable parts still show
    temporary: Path | None = None  # stands in for /tmp


# Gives the words to put before a command to run it in the sandbox.
Sandbox = Callable[[SandboxAccess], list[str]]


def find_sandbox(env: Mapping[str, str]) -> Sandbox:
    """A sandbox that has just been seen to work. Raises BruntError."""
    if sys.platform == "darwin":
        name, remedy = "sandbox-exec", "Run brunt outside any other sandbox"
        sandbox: Sandbox = seatbelt_command
    elif program := find_program("bwrap", env):
        name, sandbox = "bubblewrap", partial(bubblewrap_command, program)
        remedy = "Allow it unprivileged user namespaces, which Docker and Ubuntu 24.04 restrict"
    else:
        raise _refusal("bwrap is not on PATH. Install bubblewrap (apt install bubblewrap)")
    try:
        command = [*sandbox(SandboxAccess()), "/bin/sh", "-c", ":"]
        done = subprocess.run(command, env={}, cwd="/", capture_output=True, timeout=60)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise _refusal(f"{name} does not start ({type(error).__name__})") from None
    if done.returncode:
        raise _refusal(f"{name} fails here ({one_line(decode(done.stderr))}). {remedy}")
    return sandbox


def _refusal(why: str) -> BruntError:
    return BruntError(
        f"Tests are untrusted code and need a sandbox, but {why}. To run them without one, "
        "with all your files and your network in their reach, pass --unsafe-no-sandbox."
    )


def bubblewrap_command(program: str, access: SandboxAccess) -> list[str]:
    # No --new-session: the command already has no terminal, and it must stay in the process
    # group that is killed when brunt ends.
    options = [program, "--unshare-all", "--die-with-parent", "--cap-drop", "ALL"]
    options += ["--proc", "/proc", "--dev", "/dev"]
    for place in ("/tmp", "/dev/shm") if access.temporary else ():
        options += ["--bind", str(access.temporary), place]
    sealed = ["/dev", "/"]  # these live in memory, where no limit would count what is written
    for path, mode in _layers(_SYSTEM, access):
        if mode == "hidden":
            options += ["--tmpfs", str(path)]
            sealed.append(str(path))
        else:
            options += ["--bind" if mode == "write" else "--ro-bind", str(path), str(path)]
    return [*options, *(word for path in sealed for word in ("--remount-ro", path)), "--"]


def seatbelt_command(access: SandboxAccess) -> list[str]:
    """Later rules win. Paths go in as parameters, so that none can pose as a rule."""
    verbs = {
        "read": "allow file-read* file-map-executable",
        "write": "allow file-read* file-map-executable file-write*",
        "hidden": "deny file-read-data",
    }
    rules, options = [_MACOS_RULES], []
    for number, (path, mode) in enumerate(_layers(_MACOS_SYSTEM, access)):
        rules.append(f'({verbs[mode]} (subpath (param "P{number}")))')
        options += ["-D", f"P{number}={path.resolve()}"]
    return ["/usr/bin/sandbox-exec", *options, "-p", "\n".join(rules)]


def _layers(system: str, access: SandboxAccess) -> list[tuple[Path, str]]:
    """Outer folders first, each with its mode. A folder with its parent's mode is left out."""
    modes = dict.fromkeys(map(Path, system.split()), "read")
    modes |= dict.fromkeys(_with_links_followed(access.readable), "read")
    hidden = [path.resolve() for path in (*access.hidden, *_SYSTEM_SETTINGS)]
    modes = dict.fromkeys(hidden, "hidden") | {
        path: each for path, each in modes.items() if path not in hidden
    }
    modes |= dict.fromkeys(access.writable, "write")
    layers: dict[Path, str] = {}
    for path in sorted(filter(Path.exists, modes)):
        around = next((layers[folder] for folder in path.parents if folder in layers), "hidden")
        if modes[path] != around:
            layers[path] = modes[path]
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
