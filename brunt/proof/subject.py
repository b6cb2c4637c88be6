"""The code that a finding accuses, and the versions of the project that put it on trial."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from brunt.proof.copy import Files
from brunt.proof.errors import Unavailable, Unsupported
from brunt.proof.project import Project, with_contents
from brunt.proof.runners import has_runner, runner_for
from brunt.proof.tripwire import with_tripwires
from brunt.repo.languages import family, language_of
from brunt.repo.lines import encoding_of
from brunt.repo.rows import ChangedFile, unchanged_file
from brunt.repo.secrets import PLACEHOLDER
from brunt.repo.symbols.definitions import Definition
from brunt.report.model import Finding
from brunt.text import decode, split_lines


@dataclass(frozen=True)
class Spot:
    """A place that a finding names. `file` may hold secrets: it is not for prompts."""

    file: ChangedFile
    flagged: range  # row indexes, as are the others
    function: Definition | None  # the innermost one around it, at the head
    old_function: Definition | None  # its namesake at the base

    @property
    def rows(self) -> range:
        """The function in both versions, or else the flagged lines with the rest of their hunk."""
        if self.function:
            both = [self.function, self.old_function or self.function]
            return range(min(each.first for each in both), max(each.last for each in both) + 1)
        first, stop, rows = self.flagged.start, self.flagged.stop, self.file.rows
        while first and rows[first].mark != " " and rows[first - 1].mark != " ":
            first -= 1
        while stop < len(rows) and rows[stop - 1].mark != " " and rows[stop].mark != " ":
            stop += 1
        return range(first, stop)

    @property
    def lines(self) -> range | None:
        """The function's lines at the head."""
        if self.function is None:
            return None
        rows = self.file.rows
        return range(rows[self.function.first].number, rows[self.function.last].number + 1)

    @property
    def text(self) -> str:
        return "\n".join(self.file.rows[index].text for index in self.rows)


class Subject:
    """Raises Unsupported or Unavailable if the finding cannot be tried."""

    def __init__(self, project: Project, finding: Finding) -> None:
        self.project, self.finding = project, finding
        if finding.source.startswith("brunt:"):
            raise Unsupported("it is about the file's text, which no test can show")
        if any(not file.whole for file in project.change.files):
            raise Unsupported("the patch does not fit this checkout, so it cannot be run")
        places = [(finding.path, finding.line, finding.end_line, finding.on_removed_code)]
        places += [(at.path, at.line, at.line, False) for at in finding.related]
        # A finding on a deleted file is tried where that file is missed.
        places = [place for place in places if project.may_send(place[0])]
        if not places:
            raise Unsupported("its file is not at the head")
        self.runner = runner_for(project, places[0][0])
        kin = [place for place in places if family(place[0]) == family(places[0][0])]
        self.spots = [self._spot(*place) for place in kin if has_runner(place[0])]
        self.spot = self.spots[0]
        self.language = self.spot.file.language or ""
        self.paths = list(dict.fromkeys(spot.file.path for spot in self.spots))
        if self.is_new:  # with no base to pass on, only a test that runs the new code is a proof
            del self.spots[1:]

    @property
    def is_added(self) -> bool:
        """The flagged lines replace nothing."""
        rows, flagged = self.spot.file.rows, self.spot.flagged
        hunk = Spot(self.spot.file, flagged, None, None).rows
        return self.is_new or {rows[index].mark for index in hunk} == {"+"}

    @property
    def is_new(self) -> bool:
        """The base has no such function, or no such file."""
        spot = self.spot
        return spot.file.status == "added" or bool(spot.function and not spot.old_function)

    @property
    def can_trip(self) -> bool:
        """Constants and types in Go and Rust do not run, and a `const fn` takes no tripwire."""
        if function := self.spot.function:
            return not (
                self.language == "rust" and re.search(r"\bconst\b.*\bfn ", function.signature)
            )
        return self.language not in ("go", "rust")

    def is_in(self, trace: str) -> bool:
        """Whether a stack trace passes through the flagged code."""
        for spot in self.spots:
            # cargo names a file from the workspace or the crate, so folders may be left off.
            name = re.escape(posixpath.basename(spot.file.path))
            frame = rf'(?<![\w./-])(?:\./)?((?:[\w.-]+/)*{name})(?::|", line )(\d{{1,9}})'
            exact = rf'(?<![\w/-])({re.escape(spot.file.path)})(?::|", line )(\d{{1,9}})'
            for path, line in [*re.findall(frame, trace), *re.findall(exact, trace)]:
                is_file = f"/{spot.file.path}".endswith(f"/{path}")
                if is_file and (spot.lines is None or int(line) in spot.lines):
                    return True
        return False

    def is_unchanged_in(self, files: Files) -> bool:
        """Whether the flagged code stands there as at the head, with nothing added at its end."""
        for spot in self.spots:
            first, last = (spot.file.rows[spot.rows[end]].number for end in (0, -1))
            was, now = (
                self.project.read(each, spot.file.path) + b"\0"  # marks the end of the file
                for each in (self.project.head, files)
            )
            if b"\n".join(was.split(b"\n")[first - 1 : last + 1]) not in now:
                return False
        return True

    def wired_head(self, mark: Path) -> Files:
        head = self.project.head
        spots = {spot.file.path: spot for spot in reversed(self.spots)}
        return self._wired(head, {path: spot.lines for path, spot in spots.items()}, mark)

    def wired_base(self, mark: Path) -> Files:
        """Any code of these files will do: the change may have moved the work within them."""
        paths = (spot.file.old_path or spot.file.path for spot in self.spots)
        return self._wired(self.project.base, dict.fromkeys(paths), mark)

    def disguised(self, files: Files, other: Files) -> Files:
        """`files`, with the lines that only `other` has added as comments.

        The code behaves the same, but a test that searches its text sees both versions.
        """
        contents = {}
        for path, own in self.project.read_all(files, self.paths):
            known = set(own.splitlines())
            lines = [
                each for each in self.project.read(other, path).splitlines() if each not in known
            ]
            mark = b"\n# " if language_of(path) == "python" else b"\n// "
            comments = b"".join(mark + line for line in lines if line.isascii())
            contents[path] = own + comments + b"\n"
        return with_contents(files, contents)

    def undone(self) -> Files | None:
        """The head, but for the flagged code, which is as it was. None if that did not change."""
        contents = {}
        for file in {spot.file.path: spot.file for spot in self.spots}.values():
            rows = {
                index for spot in self.spots if spot.file.path == file.path for index in spot.rows
            }
            if rows.intersection(file.changed):
                contents[file.path] = b"\n".join(self._lines_undone(file, rows)) + b"\n"
        return with_contents(self.project.head, contents) if contents else None

    def _lines_undone(self, file: ChangedFile, undone: set[int]) -> Iterator[bytes]:
        project = self.project
        new = iter(project.read(project.head, file.path).split(b"\n"))
        old = iter(project.read(project.base, file.old_path or file.path).split(b"\n"))
        for index, row in enumerate(file.rows):
            before = next(old, b"") if row.mark != "+" else b""
            after = next(new, b"") if row.mark != "-" else b""
            if row.mark == "-" and index in undone:
                yield before
            elif row.mark == " " or (row.mark == "+" and index not in undone):
                yield after

    def _wired(self, files: Files, lines: dict[str, range | None], mark: Path) -> Files:
        contents = {
            path: with_tripwires(source, language_of(path) or "", lines[path], mark)
            for path, source in self.project.read_all(files, filter(has_runner, lines))
        }
        return with_contents(files, contents)

    def _spot(self, path: str, first: int, last: int, removed: bool) -> Spot:
        file = self._file(path)
        found = [
            index
            for index, row in enumerate(file.rows)
            if first <= row.number <= last and (row.mark == "-") == removed
        ] or [len(file.rows) - 1]
        around = [each for each in file.definitions_around(found[0]) if each.is_function]
        function = around[-1] if around else None
        if removed:
            function = _namesake(function, file.definitions)
        old_function = _namesake(function, file.base.definitions)
        return Spot(file, range(found[0], found[-1] + 1), function, old_function)

    def _file(self, path: str) -> ChangedFile:
        data = self.project.read(self.project.head, path)
        text = decode(data, encoding_of(path, data))
        files = self.project.change.files
        scanned = next((file for file in files if file.path == path and file.changed), None)
        if scanned is None:
            return unchanged_file(path, text or "\n")
        was, now = [scanned.rows[index].text for index in scanned.head_indexes], split_lines(text)
        pairs = zip(was, now, strict=False)
        if len(was) != len(now) or any(a != b and PLACEHOLDER not in a for a, b in pairs):
            raise Unavailable("its file changed while the scan started; scan again")
        return scanned


def _namesake(function: Definition | None, others: tuple[Definition, ...]) -> Definition | None:
    if function is None:
        return None
    name = function.qualified_name
    named = [each for each in others if each.is_function and each.qualified_name == name]
    return min(named, key=lambda each: abs(each.first - function.first), default=None)
