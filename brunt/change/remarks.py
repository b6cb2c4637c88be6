"""What a change does to a file that no line of it shows, in sentences for the reviewer."""

import os
from collections.abc import Iterator
from pathlib import Path

from brunt.change.listing import Delta
from brunt.repo import filetypes
from brunt.repo.git import Git
from brunt.repo.languages import extension, language_of
from brunt.repo.lines import encoding_of
from brunt.repo.snapshot import EXECUTABLE, SUBMODULE, SYMLINK, Version, read_versions
from brunt.text import decode, one_line

_ANY_LINE_ENDING = ("json", "xml", "html", "css", "scss", "vue", "svelte", "toml", "sql")


def file_remarks(delta: Delta, old: bytes, new: bytes, git: Git) -> Iterator[str]:
    """Remarks on the path, mode, line endings and encoding of a regular file."""
    if delta.new is None or (filetypes.is_prose(delta.path) and not new.startswith(b"#!")):
        return
    if delta.old_path and old == new and not delta.fragment:
        yield "Only its path changed. Check what finds or runs it by its path."
    if delta.old and (delta.old.mode == EXECUTABLE) != (delta.new.mode == EXECUTABLE):
        yield f"Its mode changed from {delta.old.mode[-3:]} to {delta.new.mode[-3:]}."
    remarks = list(_format_remarks(delta, old, new)) if new or delta.fragment else []
    if remarks and not (isinstance(delta.new.content, Path) and _git_converts(git, delta.path)):
        yield from remarks


def _format_remarks(delta: Delta, old: bytes, new: bytes) -> Iterator[str]:
    path = delta.path
    before, after = map(_line_endings, delta.patched_text or (old, new))
    is_script = language_of(path) == "bash" or decode(new[:16]).startswith("#!")
    if before and after and before != after:
        if is_script or not (language_of(path) or extension(path) in _ANY_LINE_ENDING):
            yield f"Its line endings changed from {before} to {after}."
    elif is_script and not before and after and after != "LF":
        yield f"Its line endings are {after}."
    before, after = _encoding(path, old), _encoding(path, new)
    if old and before != after:
        yield f"Its encoding changed from {before} to {after}."
    elif not old and (after.startswith(("UTF-16", "UTF-32")) or (is_script and after != "UTF-8")):
        yield f"Its encoding is {after}."


def _line_endings(data: bytes) -> str:
    data = data.replace(b"\0", b"")  # UTF-16 has a NUL between CR and LF
    pairs = data.count(b"\r\n")
    kinds = {"CRLF": pairs, "LF": data.count(b"\n") - pairs}
    return " and ".join(name for name, number in kinds.items() if number)


def _encoding(path: str, data: bytes) -> str:
    mark = " with a byte order mark" if data.startswith(b"\xef\xbb\xbf") else ""
    return encoding_of(path, data).upper() + mark


def _git_converts(git: Git, path: str) -> bool:
    """Whether git changes the line endings or the encoding of the file when it is committed."""
    names = ("text", "eol", "working-tree-encoding")
    values = decode(git.run("check-attr", "-z", *names, "--", path)).split("\0")[2::3]
    if set(values) - {"unspecified", "unset"}:
        return True
    return git.line("config", "core.autocrlf") in ("true", "input")


def link_remark(delta: Delta, git: Git) -> str | None:
    """For a path that is a link or a submodule on either side; None if it is the same as before."""
    before, after = (_describe(delta, side, git) for side in (delta.old, delta.new))
    if not before:
        return f"It is now {after}."
    if not after:
        return f"It was {before}, and is deleted."
    if before == after and not delta.old_path:
        return None
    return f"It was {before}, and is now {after}."


def _describe(delta: Delta, version: Version | None, git: Git) -> str:
    if version is None:
        return ""
    if version.is_regular:
        return "a regular file"
    kind = "a symbolic link to" if version.mode == SYMLINK else "a submodule at commit"
    return f"{kind} {one_line(target_of(delta, version, git), 4096) or 'unknown'}"


def target_of(delta: Delta, version: Version, git: Git) -> str:
    """A link's own text, or a submodule's commit. A link is never followed."""
    content, place = version.content, git.root / delta.path
    if delta.fragment:
        hidden = "+" if version is delta.old else "-"
        content = "".join(row.text for row in delta.fragment if row.mark != hidden).encode()
    on_disk = isinstance(content, Path) or (delta.untracked and version is delta.new)
    if version.mode == SUBMODULE and not isinstance(content, bytes):
        return content if isinstance(content, str) else Git(place, git.env).resolve("HEAD") or ""
    if on_disk and place.is_symlink():
        return decode(os.fsencode(place.readlink()))
    text = decode(next(read_versions(git, [version._replace(content=content)], 4096)))
    return text.removesuffix("\n").removeprefix("Subproject commit " * (version.mode == SUBMODULE))
