"""The code that a finding points at: its lines, and the function around them."""

import posixpath
import re
from dataclasses import dataclass
from hashlib import sha256

from brunt.proof.project import Project
from brunt.proof.results import Unavailable, Unsupported
from brunt.proof.runners import RUNNERS
from brunt.proof.scratch import Files
from brunt.repo.languages import extension
from brunt.repo.lines import encoding_of
from brunt.repo.rows import ChangedFile, unchanged_file
from brunt.repo.secrets import PLACEHOLDER
from brunt.repo.symbols.definitions import Definition
from brunt.report.model import Finding
from brunt.text import decode, split_lines


def file_stem(finding: Finding) -> str:
    """Names the finding's test and patch. It is a valid module name in every language."""
    return "brunt_" + sha256(finding.fingerprint.encode()).hexdigest()[:8]


@dataclass(frozen=True)
class CodeRegion:
    """One place that a finding names. `file` may hold secrets, so it is not for prompts."""

    file: ChangedFile
    flagged: range  # row indexes
    function: Definition | None  # the innermost one around the flagged rows, at the head
    old_function: Definition | None  # the one with the same name at the base

    @property
    def hunk(self) -> range:
        """The flagged rows, with the changed rows that adjoin them."""
        first, stop, rows = self.flagged.start, self.flagged.stop, self.file.rows
        while first and rows[first].mark != " " and rows[first - 1].mark != " ":
            first -= 1
        while stop < len(rows) and rows[stop - 1].mark != " " and rows[stop].mark != " ":
            stop += 1
        return range(first, stop)

    @property
    def rows(self) -> range:
        """The function in both versions, or else the hunk."""
        if self.function is None:
            return self.hunk
        both = [self.function, self.old_function or self.function]
        return range(min(each.first for each in both), max(each.last for each in both) + 1)

    @property
    def function_lines(self) -> range | None:
        """Line numbers at the head."""
        rows, own = self.file.rows, self.function
        return range(rows[own.first].number, rows[own.last].number + 1) if own else None

    @property
    def text(self) -> str:
        return "\n".join(self.file.rows[index].text for index in self.rows)

    @property
    def is_new(self) -> bool:
        """The base has no such function, or no such file."""
        return self.file.status == "added" or bool(self.function and not self.old_function)

    @property
    def is_added(self) -> bool:
        """The flagged lines replace nothing."""
        return self.is_new or {self.file.rows[index].mark for index in self.hunk} == {"+"}


class FlaggedCode:
    def __init__(self, project: Project, finding: Finding) -> None:
        """Raises Unsupported or Unavailable if the finding cannot be tested."""
        self.project, self.finding = project, finding
        if finding.source.startswith("brunt:"):
            raise Unsupported("it is about the file's text, which no test can show")
        if any(not file.whole for file in project.change.files):
            raise Unsupported("the patch does not fit this checkout, so it cannot be run")
        places = [(finding.path, finding.line, finding.end_line, finding.on_removed_code)]
        places += [(at.path, at.line, at.line, False) for at in finding.related]
        # A finding on a deleted file is tested at its related places, which still use the file.
        if not (places := [place for place in places if project.may_send(place[0])]):
            raise Unsupported("its file is not at the head")
        if not (runner := RUNNERS.get(extension(places[0][0]))):
            languages = "Python, JavaScript, TypeScript, Go and Rust"
            raise Unsupported(f"brunt writes tests only for {languages}")
        self.runner = runner(project, places[0][0])
        regions = [self._region(*at) for at in places if RUNNERS.get(extension(at[0])) is runner]
        self.main = regions[0]
        self.language = self.main.file.language or ""
        self.paths = list(dict.fromkeys(region.file.path for region in regions))
        # New code has no base to pass on, so only a test that runs the new code itself counts.
        self.regions = [self.main] if self.main.is_new else regions

    def is_in(self, trace: str) -> bool:
        """Whether a stack trace passes through the flagged code."""
        for region in self.regions:
            own, lines = region.file.path, region.function_lines
            # cargo names a file from the workspace or the crate, so folders may be left off.
            name = re.escape(posixpath.basename(own))
            frame = rf'(?<![\w./-])(?:\./)?((?:[\w.-]+/)*{name})(?::|", line )(\d{{1,9}})'
            exact = rf'(?<![\w/-])({re.escape(own)})(?::|", line )(\d{{1,9}})'
            for path, line in [*re.findall(frame, trace), *re.findall(exact, trace)]:
                if f"/{own}".endswith(f"/{path}") and (lines is None or int(line) in lines):
                    return True
        return False

    def is_unchanged_in(self, files: Files) -> bool:
        """Whether the flagged code and the line after it are the same as at the head."""
        for region in self.regions:
            first, last = (region.file.rows[region.rows[end]].number for end in (0, -1))
            was, now = (
                self.project.read(each, region.file.path) + b"\0"  # marks the end of the file
                for each in (self.project.head, files)
            )
            if b"\n".join(was.split(b"\n")[first - 1 : last + 1]) not in now:
                return False
        return True

    def _region(self, path: str, first: int, last: int, removed: bool) -> CodeRegion:
        file = self._file(path)
        found = [
            index
            for index, row in enumerate(file.rows)
            if first <= row.number <= last and (row.mark == "-") == removed
        ] or [len(file.rows) - 1]
        around = [each for each in file.definitions_around(found[0]) if each.is_function]
        function = around[-1] if around else None
        if removed:
            function = _same_function(function, file.definitions)
        old_function = _same_function(function, file.base.definitions)
        return CodeRegion(file, range(found[0], found[-1] + 1), function, old_function)

    def _file(self, path: str) -> ChangedFile:
        data = self.project.read(self.project.head, path)
        text = decode(data, encoding_of(path, data))
        if (scanned := self.project.changed.get(path)) is None:
            return unchanged_file(path, text or "\n")
        was, now = [scanned.rows[index].text for index in scanned.head_indexes], split_lines(text)
        pairs = zip(was, now, strict=False)
        if len(was) != len(now) or any(a != b and PLACEHOLDER not in a for a, b in pairs):
            raise Unavailable("its file changed while the scan started; scan again")
        return scanned


def _same_function(function: Definition | None, among: tuple[Definition, ...]) -> Definition | None:
    if function is None:
        return None
    name = function.qualified_name
    named = [each for each in among if each.is_function and each.qualified_name == name]
    return min(named, key=lambda each: abs(each.first - function.first), default=None)
