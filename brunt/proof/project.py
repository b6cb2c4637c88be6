"""The project's files at the head and at the base, as they were scanned."""

import os
import posixpath
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path

from brunt.change.load import Change
from brunt.proof.scratch import Files, folders_above, inside, is_plain
from brunt.repo import filetypes
from brunt.repo.limits import MAX_FILE_BYTES
from brunt.repo.rows import ChangedFile
from brunt.repo.snapshot import FILE, SUBMODULE, SYMLINK, Version, disk_version, read_versions
from brunt.text import decode


def with_contents(files: Files, contents: Mapping[str, bytes]) -> Files:
    modes = {path: files[path].mode if path in files else FILE for path in contents}
    return {**files, **{path: Version(modes[path], data) for path, data in contents.items()}}


class Project:
    """Create it before the scan. It reads uncommitted files at once, as the user may edit them."""

    def __init__(self, change: Change, env: Mapping[str, str]) -> None:
        self.change, self.env = change, env
        self.git = change.listing.head.git
        self.root = self.git.root.resolve()
        self.home = Path(env.get("HOME") or Path.home())
        self.changed = {file.path: file for file in change.files if file.changed}
        self.base = self._copyable(change.listing.base.files)
        head = self._copyable(change.listing.head.files)
        scanned = (file.path for file in change.files if file.path in head)
        on_disk = [path for path in scanned if isinstance(head[path].content, Path)]
        self.head = with_contents(head, dict(self.read_all(head, on_disk)))

    def read(self, files: Files, path: str) -> bytes:
        """Empty if there is no such file."""
        return dict(self.read_all(files, [path])).get(path, b"")

    def read_all(
        self, files: Files, paths: Iterable[str], limit: int = sys.maxsize
    ) -> Iterator[tuple[str, bytes]]:
        found = [path for path in paths if path in files and files[path].is_regular]
        contents = read_versions(self.git, [files[path] for path in found], limit)
        return zip(found, contents, strict=True)

    def text(self, *paths: str) -> str:
        """The texts of these files at the head, joined for searching."""
        found = self.read_all(self.head, paths, MAX_FILE_BYTES)
        return "\n".join(decode(data) for _, data in found)

    def masked(self, files: Files, paths: Iterable[str]) -> list[ChangedFile]:
        """Those of these files that may be sent to the model, with their secrets masked."""
        return self.change.reader.read_edited({p: files[p] for p in paths if p in files})

    def may_send(self, path: str) -> bool:
        return path in self.head and not self.change.reader.withheld(path)

    @cached_property
    def private_paths(self) -> list[str]:
        """Files that tests may read, and whose text must not come back in their output."""
        return [
            path
            for path in {*self.head, *self.base}
            if self.change.reader.excluded(path) or filetypes.skip_reason(path) == filetypes.DATA
        ]

    def private_texts(self) -> Iterator[str]:
        private = self.private_paths
        changed = [path for path in private if self.base.get(path) != self.head.get(path)]
        for files, paths in ((self.head, private), (self.base, changed)):
            yield from (decode(data) for _, data in self.read_all(files, paths))

    def folder_with(self, path: str, *names: str) -> str | None:
        """The nearest folder above `path` that holds one of these files. "" is the root."""
        for folder in folders_above(path):
            if any(posixpath.join(folder, name) in self.head for name in names):
                return folder
        return None

    def installed(self, path: str) -> Path | None:
        """A folder of the checkout that the user made, such as a virtualenv.

        A committed folder does not count: it could name any program, or link to any folder.
        """
        parent = inside(self.root, posixpath.dirname(path))
        if parent is None or path.lower() in self._committed:
            return None
        place = parent / posixpath.basename(path)
        return place if place.is_dir() else None

    def ignored_files(self, folders: Iterable[str], pattern: str) -> Files:
        """Files that builds leave in the checkout, and that git does not know."""
        found = {}
        for folder in folders:
            place = inside(self.root, folder)
            for file in place.iterdir() if place and place.is_dir() else ():
                path = posixpath.join(folder, file.name)
                known = path.lower() in self._committed or path in self.change.listing.head.files
                version = not known and re.fullmatch(pattern, file.name) and disk_version(file)
                if version and version.is_regular:
                    found[path] = version
        return found

    @cached_property
    def _committed(self) -> set[str]:
        """Files that git or the change knows, and the folders above them, in lower case."""
        listing = self.change.listing
        paths = {*listing.base.files, *listing.head.files}
        paths -= {delta.path for delta in listing.deltas if delta.untracked}
        if listing.base.commit:
            paths.update(decode(self.git.run("ls-files", "-z")).split("\0"))
        return {each.lower() for path in paths for each in (path, *folders_above(path))}

    def _copyable(self, all_files: Files) -> Files:
        """Without credential files, submodules, and links that lead out of the project."""
        were_credentials = {
            delta.path
            for delta in self.change.listing.deltas
            if delta.old_path and filetypes.is_credential_file(delta.old_path)
        }
        files = {
            path: version
            for path, version in all_files.items()
            if is_plain(path)
            and version.mode != SUBMODULE
            and not filetypes.is_credential_file(path)
            and path not in were_credentials
        }
        links = {path: files.pop(path) for path in list(files) if files[path].mode == SYMLINK}
        for path, target in self._link_targets(links):
            if is_plain(posixpath.normpath(posixpath.join(posixpath.dirname(path), target))):
                files[path] = Version(SYMLINK, os.fsencode(target))
        return files

    def _link_targets(self, links: Files) -> Iterator[tuple[str, str]]:
        stored = {path: each for path, each in links.items() if isinstance(each.content, str)}
        contents = read_versions(self.git, list(stored.values()), 4096)
        yield from zip(stored, map(os.fsdecode, contents), strict=True)
        for path in links.keys() - stored:
            if (self.root / path).is_symlink():
                yield path, str((self.root / path).readlink())
